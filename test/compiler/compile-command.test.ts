import { spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import packageJson from "../../package.json" with { type: "json" };

const BIN = join(import.meta.dirname, "../../dist/bin/rsa-compile.js");
const manifest = (states, top = "") => `name: sample\ninitial_state: A\n${top}\nstates:${states}\n`;
const SOUND = manifest("\n  A: { transitions: { GO: { target: DONE, guard: payload.n === 3 } } }\n  DONE:");
const SKIPPABLE = manifest(
  "\n  A: { transitions: { GO: REVIEW, '50%': DONE } }\n  REVIEW: { transitions: { OK: DONE } }\n  DONE:",
  "invariants: [{ state: DONE, only_after: REVIEW }]",
);

function project(files) {
  const root = fs.mkdtempSync(join(tmpdir(), "my skills "));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  const at = (path) => join(root, path);
  const write = (path, text) => {
    fs.mkdirSync(dirname(at(path)), { recursive: true });
    fs.writeFileSync(at(path), text);
  };
  for (const [path, text] of Object.entries(files)) write(path, text);
  return {
    root,
    at,
    write,
    read: (path) => fs.readFileSync(at(path), "utf8"),
    list: (path) => fs.readdirSync(at(path)).sort(),
    run: (...args) => spawnSync(process.execPath, [BIN, ...args], { cwd: root, encoding: "utf8", maxBuffer: 2 ** 26 }),
  };
}

const skillsOf = ({ stdout }) => JSON.parse(stdout).skills;

describe("finding skills", () => {
  test("searches hidden folders but not node_modules, and takes each skill once despite links and loops", () => {
    const p = project({
      ".claude/skills/b/skill.yaml": SOUND,
      "skills/a/skill.yaml": SOUND,
      "node_modules/c/skill.yaml": SOUND,
    });
    fs.symlinkSync("..", p.at("skills/loop"));
    fs.symlinkSync("self", p.at("skills/self"));
    fs.symlinkSync("../../skills/a", p.at(".claude/skills/alias"));
    const paths = skillsOf(p.run("--check", "--format", "json", ".", "skills/a/skill.yaml")).map(({ path }) => path);
    expect(paths.sort()).toEqual([".claude/skills/b", "skills/a"]);
  });

  test("follows links to folders of skills, takes each skill once, and does not follow a loop out of the tree", () => {
    const p = project({
      "skills/own/skill.yaml": SOUND,
      "shared/team/a/skill.yaml": SOUND,
      "further/b/skill.yaml": SOUND,
      "beside/skill.yaml": SOUND,
    });
    const links = {
      "skills/all": "../shared",
      "skills/twice": "../shared/team",
      "skills/up": "..",
      "skills/broken": "gone",
      "shared/more": "../further",
      "further/back": "../shared",
      "further/home": "../skills",
    };
    for (const [link, target] of Object.entries(links)) fs.symlinkSync(target, p.at(link));
    const paths = skillsOf(p.run("--check", "--format", "json", "skills")).map(({ path }) => path);
    expect(paths).toEqual(["skills/all/more/b", "skills/all/team/a", "skills/own"]);
  });

  test.each([
    [["gone"], /gone does not exist/],
    [["a", "docs"], /no skill in docs/],
    [["docs/notes.md"], /neither a folder nor a skill\.yaml/],
    [["--format", "xml"], /pretty, json, github, sarif/],
    [["--chek"], /--check/],
    [["a", "--out", "docs/notes.md"], /cannot be (read|written)/],
  ])("%j is unusable, and says why without a stack", (args, reason) => {
    const { status, stderr } = project({ "a/skill.yaml": SOUND, "docs/notes.md": "" }).run(...args);
    expect(status).toBe(2);
    expect(stderr).toMatch(reason);
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  test("--version and --help need none", () => {
    const p = project({});
    expect(p.run("--version")).toMatchObject({ status: 0, stdout: `${packageJson.version}\n` });
    expect(p.run("--help")).toMatchObject({ status: 0, stdout: expect.stringContaining("--witnesses") });
  });
});

describe("generated files", () => {
  test("are written for the sound skills only, and left alone when current", () => {
    const p = project({ "good/skill.yaml": SOUND, "bad/skill.yaml": SKIPPABLE });
    expect(p.run().status).toBe(1);
    expect(p.list("bad")).toEqual(["skill.yaml"]);
    expect(p.list("good")).toEqual(["STATECHART.md", "skill.machine.ts", "skill.yaml"]);
    const { ino } = fs.statSync(p.at("good/skill.machine.ts"));
    expect(p.run("good")).toMatchObject({ status: 0, stderr: "" });
    expect(fs.statSync(p.at("good/skill.machine.ts")).ino).toBe(ino);
  });

  test("are not stale for CRLF or added prose, and are once the manifest changes", () => {
    const p = project({ "a/skill.yaml": SOUND });
    p.run("--svg");
    p.write("a/STATECHART.md", `${p.read("a/STATECHART.md")}\nMy notes\n`);
    for (const file of p.list("a")) p.write(`a/${file}`, p.read(`a/${file}`).replaceAll("\n", "\r\n"));
    expect(p.run("--check").status).toBe(0);
    expect(p.run("--svg").stderr).toBe("");

    p.write("a/skill.yaml", SOUND.replace("GO", "RUN"));
    const [{ diagnostics }] = skillsOf(p.run("--check", "--format", "json"));
    expect(diagnostics.map(({ code, file }) => `${code} ${file}`)).toEqual(
      ["skill.machine.ts", "STATECHART.md", "STATECHART.svg"].map((file) => `stale-output a/${file}`),
    );
    p.run();
    expect(p.read("a/STATECHART.md")).toContain("My notes");
  });

  test("go under --out, unless two folders share a name", () => {
    const p = project({ "one/a/skill.yaml": SOUND, "two/a/skill.yaml": SOUND });
    expect(p.run("--out", "built")).toMatchObject({ status: 2, stderr: expect.stringContaining("one/a and two/a") });
    expect(p.run("one", "--out", "built").status).toBe(0);
    expect(p.list("built/a")).toEqual(["STATECHART.md", "skill.machine.ts"]);
    expect(p.list("one/a")).toEqual(["skill.yaml"]);
  });

  test("are never written through a link that leaves the folder", () => {
    const p = project({ "a/skill.yaml": SOUND, "b/skill.yaml": SOUND, "notes.md": "Mine" });
    fs.symlinkSync("../notes.md", p.at("a/STATECHART.md"));
    expect(p.run()).toMatchObject({ status: 2, stderr: expect.stringContaining("a/STATECHART.md is a link") });
    expect(p.read("notes.md")).toBe("Mine");
    expect(p.list("b")).toContain("STATECHART.md");
  });

  test("never garble prose that is not UTF-8", () => {
    const prose = Buffer.from("Café", "latin1");
    const p = project({ "a/skill.yaml": SOUND, "a/STATECHART.md": prose });
    expect(p.run().status).toBe(2);
    expect(fs.readFileSync(p.at("a/STATECHART.md"))).toEqual(prose);
  });
});

describe("reports", () => {
  test("warnings fail only with --strict", () => {
    const p = project({ "skill.yaml": `${SOUND}author: me\n` });
    expect([p.run("--check").status, p.run("--check", "--strict").status]).toEqual([0, 1]);
  });

  test("the summary counts transitions, and no guard module is run", () => {
    const p = project({
      "skill.yaml": manifest(
        "\n  A: { transitions: { GO: DONE, ASK: { target: DONE, guardFunction: g.cjs } } }\n  DONE:",
      ),
      "g.cjs": "process.exit(9)",
    });
    expect(p.run("--check").stdout).toContain(
      "\nChecked 1 skill: 0 errors, 0 warnings, 1 note. Transitions: 1 witnessed, 1 assumed, 0 unproven.\n",
    );
  });

  test("witnesses come on request", () => {
    const p = project({ "skill.yaml": SOUND });
    expect(skillsOf(p.run("--check", "--format", "json"))[0]).not.toHaveProperty("witnesses");
    expect(skillsOf(p.run("--check", "--format", "json", "--witnesses"))[0].witnesses).toEqual([
      { from: "A", signal: "GO", to: "DONE", input: {}, steps: [{ signal: "GO", payload: { n: 3 } }] },
    ]);
    expect(p.run("--check", "--witnesses").stdout).toContain('1. GO {"n":3}');
  });

  test("a long report arrives whole through a pipe", () => {
    const chain = Array.from({ length: 200 }, (_, n) => `\n  S${n}: { transitions: { GO: S${n + 1} } }`).join("");
    const p = project({ "skill.yaml": manifest(`\n  A: { transitions: { GO: S0 } }${chain}\n  S200:`) });
    expect(skillsOf(p.run("--check", "--format", "json", "--witnesses"))[0].witnesses).toHaveLength(201);
  });

  test("a GitHub annotation is one escaped line", () => {
    const [line] = project({ "a, b/skill.yaml": SKIPPABLE }).run("--format", "github").stdout.split("\n");
    expect(line).toMatch(/^::error file=a%2C b\/skill\.yaml,line=3,col=14,title=invariant-violated::.*%0A.*50%25/);
  });

  test("SARIF and annotations name files from the repository's root, when run in a subfolder", () => {
    const p = project({ ".git/HEAD": "", "packages/app/skills/a/skill.yaml": SKIPPABLE });
    const inApp = { cwd: p.at("packages/app"), encoding: "utf8" } as const;
    const printed = (format) => spawnSync(process.execPath, [BIN, "--format", format], inApp).stdout;
    const uris = printed("sarif").match(/(?<="uri": ")[^"]*/g);
    expect(uris.length).toBeGreaterThan(1);
    expect(new Set(uris)).toEqual(new Set(["packages/app/skills/a/skill.yaml"]));
    expect(printed("github")).toContain("file=packages/app/skills/a/skill.yaml,");
  });

  test("SARIF names its rule and carries the path as a code flow", () => {
    const log = JSON.parse(project({ "a b/skill.yaml": SKIPPABLE }).run("--format", "sarif").stdout);
    const [{ tool, results }] = log.runs;
    const [{ ruleIndex, locations, codeFlows }] = results;
    const text = { text: expect.any(String) };
    expect(log.version).toBe("2.1.0");
    expect(tool.driver.rules[ruleIndex]).toMatchObject({
      id: "invariant-violated",
      shortDescription: text,
      fullDescription: text,
      help: text,
    });
    expect(locations[0].physicalLocation).toMatchObject({
      artifactLocation: { uri: "a%20b/skill.yaml" },
      region: { startLine: 3 },
    });
    expect(codeFlows[0].threadFlows[0].locations.at(-1).location).toMatchObject({
      message: text,
      physicalLocation: { region: { startLine: 5 } },
    });
  });
});

test("--watch follows renames, new and deleted files, new skills and a replaced tree", async () => {
  const p = project({ "skills/a/skill.yaml": SOUND });
  const child = spawn(process.execPath, [BIN, "skills", "--watch"], { cwd: p.root });
  onTestFinished(() => void child.kill());
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  const after = async (change, expected) => {
    output = "";
    change();
    await vi.waitFor(() => expect(output).toContain(expected), { timeout: 60_000 });
  };
  const saveByRename = (text) => {
    p.write("draft", text);
    fs.renameSync(p.at("draft"), p.at("skills/a/skill.yaml"));
  };

  await after(() => {}, "Watching");
  await after(() => saveByRename(SOUND.replace("GO", "RUN")), "Wrote skills/a/skill.machine.ts");
  await after(() => saveByRename(SOUND.replace("target: DONE", "target: LOST")), "unknown-target");
  await after(() => saveByRename(SOUND), "Wrote skills/a/skill.machine.ts");
  await after(() => p.write("skills/a/states/a.md", "{{#if"), "template-syntax");
  await after(() => fs.rmSync(p.at("skills/a/states/a.md")), "0 errors");
  await after(() => fs.rmSync(p.at("skills/a/skill.machine.ts")), "Wrote skills/a/skill.machine.ts");
  await after(() => p.write("skills/more/b/skill.yaml", SOUND), "Wrote skills/more/b/STATECHART.md");
  await after(() => fs.rmSync(p.at("skills"), { recursive: true }), "error:");
  await after(() => p.write("skills/c/skill.yaml", SOUND), "Wrote skills/c/STATECHART.md");
});
