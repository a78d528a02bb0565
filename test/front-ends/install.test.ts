import "../support/package-files.ts";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { diagnose } from "../../interpreter/src/front-ends/hosts/doctor.ts";
import { HOST_NAMES } from "../../interpreter/src/front-ends/hosts/hosts.ts";
import { installSkill } from "../../interpreter/src/front-ends/hosts/install.ts";
import { checkProject } from "../../interpreter/src/front-ends/hosts/project/check-commands.ts";
import { uninstall } from "../../interpreter/src/front-ends/hosts/uninstall.ts";
import { RSA, repository, workspaceWith } from "../support/workspace.ts";

const STATES = "\n  A: { transitions: { GO: DONE } }\n  DONE:";
const BIOME = join(import.meta.dirname, "../../node_modules/.bin/biome");
const ALL = { host: HOST_NAMES, allow: true, enforce: true };
const USERS_HOOK = '{ "hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": "say done" }] }] } }\n';

afterEach(() => vi.unstubAllEnvs());

function project() {
  const w = workspaceWith(STATES, "", { "SKILL.md": "<!-- REACTIVE BOOTLOADER -->" });
  vi.stubEnv("HOME", join(w.dir, "home"));
  for (const name of ["CODEX_HOME", "CLAUDE_CONFIG_DIR", "CODEX_SANDBOX_NETWORK_DISABLED"]) vi.stubEnv(name, "");
  const files = () =>
    Object.fromEntries(
      readdirSync(w.dir, { recursive: true })
        .filter((name) => statSync(join(w.dir, name)).isFile())
        .map((name) => [name, readFileSync(join(w.dir, name), "utf8")]),
    );
  const problems = async (hosts?) =>
    (await diagnose(w.dir, hosts)).flatMap(({ status, message }) => (status === "problem" ? message : []));
  return { ...w, files, problems, install: (options, skill = "demo") => installSkill(w.dir, skill, options) };
}

describe("install", () => {
  test("grants and enforces nothing unasked, and takes nothing away later", async () => {
    const { install, files } = project();
    expect(await install({ host: HOST_NAMES })).toMatchObject({ grants: [] });
    expect(JSON.stringify(files())).not.toMatch(/mcp__rsa|approve|trust|sandbox|hook/);
    const { grants, steps } = await install(ALL);
    expect(grants).toHaveLength(3);
    expect(steps.join("\n")).toMatch(/Codex here once.*\/hooks.*--allow-tool=rsa/s);
    expect(await install({ host: HOST_NAMES })).toMatchObject({ changed: [] });
  });

  test("finds the hosts that the project or the user has", async () => {
    const { install, write } = project();
    vi.stubEnv("PATH", "");
    await expect(install({})).rejects.toThrow("Name one with --host");
    write(".gemini/x", "");
    write("home/.codex/x", "");
    expect((await install({})).hosts).toEqual(["codex", "gemini"]);
  });

  test("shared settings replace a machine's, hold no path, and stay shared", async () => {
    const { dir, install, files, write } = project();
    vi.stubEnv("PATH", "");
    await install(ALL);
    await expect(install({ ...ALL, shared: true })).rejects.toThrow("devDependencies");
    write("node_modules/rsa-statecharts/x", "");
    await install({ ...ALL, shared: true });
    for (const path of [dir, process.execPath, "bin/rsa.js"]) expect(JSON.stringify(files())).not.toContain(path);
    expect((await install(ALL)).changed).toEqual([]);
  });

  test.each([
    ["claude", ".mcp.json", '{"mcpServers": {"rsa": {"command": "rsa", "args": ["mcp"]}}}'],
    ["codex", ".codex/config.toml", '[mcp_servers."rsa"]\nurl = "http://localhost"'],
    ["codex", ".codex/config.toml", '[mcp_servers]\nrsa = { command = "rsa" }'],
  ])("leaves the user's own entry for %s in %s", async (host, file, text) => {
    const { dir, install, write, read } = project();
    write(file, text);
    expect((await install({ ...ALL, host: [host] })).notes).toEqual([expect.stringContaining("your own server")]);
    await uninstall(dir, undefined);
    expect(read(file)).toBe(text);
  });
});

describe("uninstall", () => {
  test("leaves each file as it was before", async () => {
    const { dir, install, files, write, read } = project();
    write(".codex/hooks.json", USERS_HOOK);
    write(".claude/settings.local.json", '{\r\n\t"permissions": { "allow": ["Edit"] } // mine\r\n}');
    write(".gemini/settings.json", '{\n  "theme": "dark"\n}\n');
    const before = files();
    await install(ALL);
    await install(ALL, "triage-issue");
    expect(JSON.parse(read(".codex/hooks.json")).hooks.Stop[0]).toEqual(JSON.parse(USERS_HOOK).hooks.Stop[0]);
    expect((await uninstall(dir, "demo")).changed).toEqual([".claude/skills/demo", ".agents/skills/demo"]);
    await uninstall(dir, "triage-issue");
    expect(files()).toEqual(before);
    expect(readdirSync(dir).sort()).toEqual([".claude", ".codex", ".gemini", ".git", "skills"]);
    await expect(uninstall(dir, "demo")).rejects.toThrow("not installed");
  });

  test("keeps an edited copy, and the skills that another host reads", async () => {
    const { dir, install, write, has } = project();
    await install({ host: ["claude", "codex", "gemini"] }, "triage-issue");
    write(".claude/skills/triage-issue/notes.md", "Mine");
    expect(await uninstall(dir, undefined, ["claude", "codex"])).toEqual({
      changed: [".mcp.json", ".codex/config.toml"],
      notes: [expect.stringContaining("Gemini CLI uses it too"), expect.stringContaining("work of yours")],
    });
    expect([".claude", ".agents"].map((home) => has(`${home}/skills/triage-issue/skill.yaml`))).toEqual([true, true]);
  });
});

test("doctor starts what is installed, and says how to mend each fault", async () => {
  const { install, problems, write, read, has } = project();
  expect(await problems()).toEqual([expect.stringContaining("No agent is set up")]);
  await install({ ...ALL, host: ["claude"] });
  expect(await problems()).toEqual([]);
  expect(has(".rsa")).toBe(false);

  for (const file of [".mcp.json", ".claude/settings.local.json"])
    write(file, read(file).replaceAll(process.execPath, "/gone/node"));
  expect(await problems()).toEqual(
    ["server fails", "hooks fail"].map((what) => expect.stringMatching(`${what}.*/gone/node.*\n.*rsa install demo`)),
  );
  await install({ host: ["claude"] });
  write(".claude/settings.json", '{"disableAllHooks": true}');
  expect(await problems()).toEqual([expect.stringContaining("disableAllHooks")]);

  await install({ ...ALL, host: ["codex"] });
  write(".codex/config.toml", read(".codex/config.toml").replace("= 3600", "= 300"));
  write("skills/demo/skill.yaml", "name: demo");
  expect((await problems(["codex"])).join("\n")).toMatch(/cannot be built.*after 300 s.*trust the project.*\/hooks/s);
});

describe("in a repository, install", () => {
  const MANIFEST = JSON.stringify({ scripts: { test: "node --test", lint: "eslint ." } }, null, "\t");
  const FILES = { "package.json": MANIFEST, "src/a.js": "", "main.go": "", "docs/b.js": "", "vite.config.js": "" };
  const inRepository = (files = {}) => {
    const w = project();
    return { ...w, git: repository(w, { ...FILES, ...files }) };
  };

  test("has git ignore the personal settings, until they are shared or removed", async () => {
    const { dir, install, git, read, write } = inRepository({ ".gitignore": "node_modules\n", "opencode.json": "{}" });
    const excluded = read(".git/info/exclude");
    const { notes } = await install(ALL);
    expect(git("status", "-suall")).toBe(" M opencode.json\n?? .agents/skills/demo\n?? .claude/skills/demo\n");
    expect(notes.join("\n")).toMatch(/lists your personal .mcp.json.*Git tracks opencode.json/s);
    write("node_modules/rsa-statecharts/x", "");
    await install({ ...ALL, shared: true });
    expect(git("status", "-suall")).toMatch(/\.claude\/settings\.json.*\.codex\/hooks\.json.*\.mcp\.json/s);
    await uninstall(dir, undefined);
    expect(read(".git/info/exclude")).toBe(excluded);
  });

  test("copies only what a run needs, and keeps that and the deliverables from each formatter", async () => {
    const settings = {
      ".prettierignore": "dist\r\n",
      "biome.jsonc": '{\n  // Ours.\n  "$schema": "https://biomejs.dev/schemas/1.9.4/schema.json"\n}\n',
      "dprint.json": '{\n  "excludes": [\n    "dist" // Built.\n  ]\n}\n',
      ".markdownlint.json": "{}",
      ".pre-commit-config.yaml": "repos: [{ hooks: [{ id: markdownlint-cli2 }, { id: ruff }] }]",
      "eslint.config.js": "export default [];",
    };
    const { dir, install, read, has } = inRepository(settings);
    const { steps } = await install({ host: ["claude", "opencode"], enforce: true }, "ship-change");
    expect(readdirSync(join(dir, ".claude/skills/ship-change")).join(" ")).toBe(
      ".rsa-installed SKILL.md skill.yaml states templates",
    );
    expect(read(".prettierignore").split("\r\n")).toEqual(
      expect.arrayContaining(["dist", "/.mcp.json", "/.claude/skills/ship-change", "/.docs/jobs/*/ship-change.md"]),
    );
    for (const name of ["biome.jsonc", "dprint.json", ".markdownlint-cli2.jsonc", ".markdownlintignore"])
      expect(read(name)).toContain(".docs/ship-change.md");
    expect(read("biome.jsonc")).toMatch(/"include": .*"organizeImports"/s);
    expect(steps).toContain('Add [".opencode/plugins/rsa-statecharts.js"] to "ignores" in eslint.config.js.');
    expect(await install({ host: ["claude"] }, "ship-change")).toMatchObject({ changed: [] });
    await uninstall(dir, undefined);
    for (const [name, text] of Object.entries(settings)) expect(read(name)).toBe(text);
    expect([".markdownlint-cli2.jsonc", ".markdownlintignore", ".ignore"].filter(has)).toEqual([]);
  });

  test("leaves Biome nothing to report, also of a copy that uninstall keeps", async () => {
    const settings = '{\n\t"files": {\n\t\t"includes": ["**", "!*.js*", "!src", "!skills", "biome.json"]\n\t}\n}\n';
    const { dir, install, read, write, launch } = inRepository({ "biome.json": settings, "docs/b.js": "export {};\n" });
    const check = () => launch(BIOME, ["ci", "--error-on-warnings", "."]).ended;
    await install({ ...ALL, require: true, workflow: true }, "security-review");
    await install(ALL, "tdd");
    write(".docs/security-review.md", "* Untidy\n\n\n");
    write(".claude/skills/security-review/states/scope.md", "* Edited\n\n\n");
    expect(await check()).toMatchObject({ code: 0 });
    await uninstall(dir, undefined);
    expect(JSON.parse(read("biome.json")).overrides[0].includes.slice(1, -1)).toEqual([
      ".claude/skills/security-review/**",
      ".docs/security-review.md",
      ".docs/jobs/*/security-review.md",
      "biome.json",
    ]);
    expect(await check()).toMatchObject({ code: 0 });
    write("biome.json", settings);
    expect(await check()).toMatchObject({ code: 1 });
  });

  test.each([
    ['\uFEFF{\r\n\t"overrides": [{ "includes": ["a"] },],\r\n}\r\n', []],
    ['{ "linter": {} }', []],
    ['{\n  "overrides": [ // None yet.\n  ]\n}\n', []],
    ['{\r\n  "overrides": [\r\n    { "includes": ["a"] }, // Built.\r\n  ],\r\n}\r\n', []],
    ["{\n}\n", []],
    ["{ oops", [expect.stringMatching(/^biome.json got no rules.*not valid JSON/)]],
  ])("gives a formatter's settings back as they were saved: %j", async (text, said) => {
    const { dir, install, read } = inRepository({ "biome.json": text });
    const { steps } = await install({ host: ["claude"] });
    expect(steps.filter((step) => step.includes("biome"))).toEqual(said);
    expect(read("biome.json").includes(".mcp.json")).toBe(said.length === 0);
    await uninstall(dir, undefined);
    expect(read("biome.json")).toBe(text);
  });

  test("says how to name several hosts", async () => {
    const { launch } = project();
    const stderrOf = async (...args) => (await launch(process.execPath, [RSA, "install", ...args]).ended).stderr;
    expect(await stderrOf("--host", "claude", "gemini")).toContain("--host claude,gemini");
    expect(await stderrOf("demo", "--host", "claude", "gemini")).toMatch(/"gemini" is left over.*with commas/);
  });

  test("names the project's commands, and requires a run for its code", async () => {
    const { install, read, has } = inRepository();
    const host = ["claude"];
    expect((await install({ host }, "tdd")).found.join(" ")).toMatch(/`npm test`.*lint `npm run lint`.*--checks/);
    await expect(install({ host, require: ["../src"] })).rejects.toThrow("require[0].paths");
    expect(has("rsa.config.json")).toBe(false);
    await install({ host, require: true, checks: true }, "tdd");
    await install({ host, require: true }, "debug");
    await install({ host, require: ["db/**"] });
    expect(read(".claude/settings.local.json")).toContain("hook claude");
    expect(read("rsa.config.json")).toContain('\t\t\t"skills": ["tdd", "debug"]\n');
    expect(JSON.parse(read("rsa.config.json"))).toEqual({
      commands: { lint: ["npm", "run", "lint"] },
      require: [
        { paths: ["*.go", "src/**"], skills: ["tdd", "debug"] },
        { paths: ["db/**"], skills: ["demo"] },
      ],
    });
  });
});

test("doctor tries the test command, and names what no skill uses or nobody installed", async () => {
  const w = project();
  const rules = [{ paths: ["src"], skills: ["debug"] }];
  const configure = (test) =>
    w.write("rsa.config.json", JSON.stringify({ commands: { test, lnt: ["x"] }, require: rules }));
  repository(w, { "a.test.js": 'require("node:test")("works", () => {});' });
  await w.install({ host: ["claude"] }, "tdd");
  const said = async () => (await checkProject(w.dir)).map(({ status, message }) => `${status} ${message}`).join("\n");
  configure(["node", "--test"]);
  expect(await said()).toMatch(
    /^ok .* passes 1 test.\nnote No skill uses commands.lnt.*\nproblem "require" names debug/,
  );
  configure(["no-such-program"]);
  expect(await said()).toMatch(/^problem .*no-such-program/);
});
