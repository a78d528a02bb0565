import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { parse, stringify } from "yaml";
import { workflowFor } from "../../interpreter/src/front-ends/hosts/project/workflow.ts";
import { CART, COUNT, cartTest, team } from "../support/team.ts";
import { RSA } from "../support/workspace.ts";

const has = (program: string) => spawnSync(program, ["--version"]).status === 0;

const FEATURE = { "src/cart.js": CART + COUNT };

/** A skill with no tests of its own, in a project whose test command takes no time. */
const QUICK = {
  skill: "demo",
  settings: { commands: { test: ["true"] } },
  states: `
  A:
    prompt_template: a.md
    transitions:
      FIXED: { target: SHIPPED, payload_contract: { fields: { note: { type: string } } }, files: { changed: "**", since: "#base" } }
      QUIT: ABORTED
  SHIPPED:
  ABORTED:`,
  top: "succeeds_in: [SHIPPED]",
  files: { "skills/demo/a.md": "* Mend it\n* Say *how*\n" },
};

describe("a receipt", () => {
  test("is left by a success alone, with no secret and no folder of this machine", async () => {
    const { w, receipts, commit, verify, rsa } = await team(QUICK);
    commit(FEATURE);
    await (await w.start()).emit({ type: "QUIT" });
    expect(receipts()).toEqual([]);
    const run = await w.start();
    const note = `See ${w.dir}/src/cart.js, with password=hunter2hunter2`;
    const { view } = await run.emit({ type: "FIXED", payload: { note } });
    const [path] = receipts();
    expect(view.notices.join()).toContain(`receipt is ${path}. Commit it`);
    const text = w.read(path);
    expect(text).toContain("See ./src/cart.js, with password=[REDACTED]");
    expect(Object.keys(JSON.parse(text).files)).toEqual(["src/cart.js"]);

    // As if the process had died before it wrote the receipt.
    rmSync(join(w.dir, path));
    await rsa("resume", "demo");
    expect(w.read(path)).toBe(text);
    commit();
    expect(await verify()).toMatch(/^0/);
    commit({ [path]: null, "src/cart.js": "// Later.\n" });
    await rsa("resume", "demo");
    expect(receipts()).toEqual([]);
  });

  test("counts after a formatter has rewritten it and the skill, but not once its run or its skill is altered", async () => {
    const { w, shipped, receipts, commit, verify, onMain, git } = await team(QUICK);
    await shipped(FEATURE);
    const [path] = receipts();
    const receipt = JSON.parse(w.read(path));
    const manifest = "skills/demo/skill.yaml";
    onMain({
      [manifest]: stringify(parse(w.read(manifest)), { indent: 4 }),
      "skills/demo/a.md": "- Mend it\r\n- Say _how_\r\n",
    });
    git("merge", "-q", "main");
    commit({ [path]: `\uFEFF${JSON.stringify(receipt, null, "\t").replaceAll("\n", "\r\n")}` });
    expect(await verify()).toMatch(/^0/);
    commit({ [path]: JSON.stringify({ ...receipt, turns: receipt.turns.slice(0, 1) }) });
    expect(await verify()).toMatch(/^1.*src\/cart.js has only the receipt.*ends in A, which is no success/s);
    commit({ [path]: JSON.stringify(receipt).replace('"note"', '"other"') });
    expect(await verify()).toMatch(/^1.*does not replay at step 2/s);
    await shipped({ [path]: "<<<<<<<", [manifest]: w.read(manifest).replace("QUIT", "STOP") });
    expect(await verify()).toMatch(/^1(?=.*It is not JSON).*used another demo than that of origin\/main/s);
  });

  test("of an earlier change covers nothing, and each rule needs its own", async () => {
    const { w, shipped, commit, verify, onMain, git } = await team(QUICK);
    await shipped(FEATURE);
    git("branch", "-f", "main");
    const rule = { paths: ["src/tax.js"], skills: ["tdd"] };
    const settings = JSON.parse(w.read("rsa.config.json"));
    await shipped({ "src/tax.js": "1" });
    onMain({
      "src/cart.js": CART,
      "rsa.config.json": JSON.stringify({ ...settings, require: [...settings.require, rule] }),
    });
    git("merge", "-q", "main");
    commit(FEATURE);
    expect(await verify()).toMatch(
      /^1.*cart.js was changed with no run of `demo`.*tax.js was changed with no run of `tdd`/s,
    );
  });
});

describe("a change verifies", () => {
  const THEIRS = CART.replace("Prices", "Sums");

  test("after a rebase onto an edit of the same file, and not with an edit of its own slipped in", async () => {
    const { w, shipped, commit, verify, onMain, git } = await team(QUICK);
    await shipped(FEATURE);
    onMain({ "src/cart.js": THEIRS });
    git("rebase", "-q", "main");
    expect(await verify()).toMatch(/^0/);
    commit({ "src/cart.js": `${w.read("src/cart.js")}// More.\n` });
    expect(await verify()).toMatch(/^1.*src\/cart.js is not as its run left it.*rsa receipt/s);
  });

  test.each([
    ["the base", FEATURE, { "src/cart.js": null, "src/basket.js": THEIRS }],
    ["the change", { "src/cart.js": null, "src/basket.js": CART + COUNT }, { "src/cart.js": THEIRS }],
  ])("after a merge in which %s has moved the file", async (_, ours, theirs) => {
    const { shipped, verify, onMain, git } = await team(QUICK);
    await shipped(ours);
    onMain(theirs);
    git("rebase", "-q", "main");
    expect(await verify()).toMatch(/^0/);
  });

  test("with CRLF, in a sparse checkout, and on a merge commit whose base has a newer skill", async () => {
    const { w, shipped, verify, onMain, clone, gitIn } = await team(QUICK);
    await shipped(FEATURE);
    onMain({ "skills/demo/a.md": "Mend it well." });
    const dir = clone("-c", "core.autocrlf=true", "--sparse");
    gitIn(dir, "sparse-checkout", "set", "test");
    gitIn(dir, "switch", "-q", "--detach", "origin/main");
    gitIn(dir, "merge", "-q", "--no-ff", "origin/work");
    expect(await verify(dir)).toMatch(/^0.*1 governed file/s);
    expect(gitIn(dir, "status", "-s", "--ignored")).toBe("");
    expect(w.has(".changes")).toBe(true);
  });

  test("with uncommitted work, and with a submodule whose files a rule names", async () => {
    const { w, git, gitIn, commit, shipped, verify, clone, outside, rsa } = await team(QUICK);
    const library = join(outside, "library");
    git("clone", "-q", ".", library);
    git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "src/vendor/library");
    commit();
    git("branch", "-f", "main");
    w.write("src/vendor/library/src/cart.js", THEIRS);
    gitIn("src/vendor/library", "commit", "-qam", "Reword");
    gitIn(library, "pull", "-q", join(w.dir, "src/vendor/library"));
    await shipped(FEATURE);
    const dir = clone();
    gitIn(dir, "-c", "protocol.file.allow=always", "submodule", "update", "-q", "--init");
    expect(await verify(dir)).toMatch(/^0.*2 governed files/s);

    const failures = async () => (await rsa("verify", "--base", "main")).stdout.match(/(?<=^FAIL +)\S+/gm);
    for (const mark of ["assume-unchanged", "skip-worktree"]) {
      git("update-index", `--${mark}`, "src/cart.js");
      w.write("src/cart.js", `${w.read("src/cart.js")}// Later.\n`);
      expect(await failures()).toEqual(["src/cart.js"]);
      git("update-index", `--no-${mark}`, "src/cart.js");
      git("checkout", "src/cart.js");
    }
    w.write("src/new/staged.js", "1");
    git("add", "src/new");
    w.write("src/new/untracked.js", "1");
    rmSync(join(w.dir, "test/cart.test.js"));
    const uncovered = ["src/new/staged.js", "src/new/untracked.js", "test/cart.test.js"];
    expect(await failures()).toEqual([...uncovered, "No"]);
    w.write("src/vendor/library/src/cart.js", COUNT);
    expect(await failures()).toEqual([...uncovered.toSpliced(2, 0, "src/vendor/library/src/cart.js"), "No"]);
  });

  test.skipIf(!has("git-lfs"))("with files in Git LFS, which the old tests read", async () => {
    const { w, git, gitIn, commit, shipped, verify, clone } = await team({ ...QUICK, settings: {} });
    git("lfs", "install");
    w.env.HOME = w.dir;
    git("lfs", "track", "*.bin");
    const reads =
      'require("node:test")("has rates", () => require("node:assert").match(require("node:fs").readFileSync("src/rates.bin", "utf8"), /^VAT/));';
    commit({ ".gitignore": ".gitconfig\n", "src/rates.bin": "VAT 19", "test/rates.test.js": reads });
    git("branch", "-f", "main");
    await shipped({ "src/rates.bin": "VAT 20", "test/rates.test.js": `// Rates.\n${reads}` });
    const dir = clone();
    expect(gitIn(dir, "show", "HEAD:src/rates.bin")).toContain("git-lfs");
    expect(await verify(dir)).toMatch(/^0.*2 governed files.*passed 2 tests/s);
    writeFileSync(join(dir, "src/rates.bin"), "VAT 21");
    expect(await verify(dir)).toMatch(/^1\nFAIL +src\/rates.bin is not as its run left it/);
    // A clone lacks the base's contents, so the old test fails there. It must hold on the new files all the same.
    const edited = clone();
    writeFileSync(join(edited, "src/rates.bin"), "Tax 21");
    writeFileSync(join(edited, "test/rates.test.js"), reads.replace("VAT", "Tax"));
    expect(await verify(edited)).toMatch(/^1.*yes to this: test\/rates.test.js: has rates/s);
  });

  test("where the base has no rules, and not in a shallow clone", async () => {
    const { rsa, commit, verify, clone } = await team(QUICK);
    commit(FEATURE);
    expect(await rsa("verify", "--base", "main~1")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("no rules"),
    });
    for (const options of [[], ["--no-single-branch"]])
      expect(await verify(clone("--depth=1", ...options))).toMatch(/^2.*fetch-depth: 0/s);
  });
});

test("a person's yes is copied from an earlier run, lasts over a merge, and is shown to the reviewer", async () => {
  const { w, rsa, commit, verify, receipts, outside, onMain, git, clone } = await team();
  commit({
    "src/cart.js": CART.replace(", 0)", ", 1)"),
    "test/cart.test.js": cartTest("adds prices", "total([2, 3]) === 6"),
  });
  expect(await rsa("receipt")).toMatchObject({ code: 1, stdout: expect.stringMatching(/adds prices.*in a terminal/s) });
  const run = await w.interpreter().start("ship-change");
  await run.emit({ type: "PLAN_READY", payload: { plan: ["Add a fee"] } });
  await run.emit({ type: "IMPLEMENTED" });
  await run.respond({ choice: "approve" }, { fromPerson: true });
  expect(await rsa("receipt", "-m", "Add a fee")).toMatchObject({ code: 0 });
  commit();
  onMain({ "README.md": "A shop.\n" });
  git("merge", "-q", "main");

  w.env.GITHUB_STEP_SUMMARY = join(outside, "summary.md");
  expect(await verify(clone(), "--format", "github")).toMatch(/^0/);
  expect(readFileSync(w.env.GITHUB_STEP_SUMMARY, "utf8")).toMatch(
    /added and edited.*cart.test.js \(modified\).*agreed to\n\n- A person agreed that test\/cart.test.js: adds prices/s,
  );
  const [path] = receipts();
  commit({ [path]: JSON.stringify({ ...JSON.parse(w.read(path)), agreed: [] }) });
  expect(await verify(clone(), "--format", "github")).toMatch(
    /^1.*::error .*No receipt has a person's yes to this: test\/cart.test.js: adds prices/s,
  );
});

test.skipIf(!has("script"))("a person can agree to an edited test where no required skill judges tests", async () => {
  const { w, rsa, commit, verify, receipts } = await team(QUICK);
  const answer = async (typed) => {
    const { child, output, ended } = w.launch("script", [
      "-qec",
      `"${process.execPath}" "${RSA}" receipt --agree`,
      "/dev/null",
    ]);
    await vi.waitFor(() => expect(output.stdout).toMatch(/=== 6.*Do you agree.*yes or no/s), { timeout: 60_000 });
    child.stdin.write(typed);
    return (await ended).code;
  };
  commit({ "test/cart.test.js": cartTest("adds prices", "total([2, 4]) === 6") });
  expect(await rsa("receipt")).toMatchObject({ code: 1, stdout: expect.stringContaining("--agree` in a terminal") });
  commit();
  expect(await verify()).toMatch(/^1.*No receipt has a person's yes.*rsa receipt --agree/s);
  expect([await answer("no\n"), receipts().length]).toEqual([1, 1]);
  expect([await answer("yes\n"), receipts().length]).toEqual([0, 2]);
  commit();
  expect(await verify()).toMatch(/^0.*holds a yes from.*A person agreed that test\/cart.test.js/s);
  commit({ "test/cart.test.js": "" });
  expect(await verify()).toMatch(/^1.*No receipt has a person's yes/s);
});

test("the tests and checks are the base's, whatever the change's settings say", async () => {
  const { commit, verify, onMain, w } = await team({ files: { "lint.js": "" } });
  const settings = JSON.parse(w.read("rsa.config.json"));
  onMain({
    "rsa.config.json": JSON.stringify({ ...settings, commands: { ...settings.commands, lint: ["node", "lint.js"] } }),
  });
  commit({ "rsa.config.json": '{"commands": {"test": ["true"]}}', "lint.js": "throw new Error('Untidy.');" });
  expect(await verify()).toMatch(/^1.*touches no governed file.*The lint command.*Untidy/s);
});

describe("the workflow", () => {
  test("checks the skills, runs their tests and verifies, step by step", async () => {
    const tests = (state) => `- name: quits\n  steps:\n    - { emit: QUIT, expect: ${state} }\n`;
    const files = { ...QUICK.files, "skills/demo/skill.test.yaml": tests("ABORTED") };
    const { w, shipped, commit, clone, outside } = await team({ ...QUICK, files, flags: ["--workflow"] });
    const { steps } = parse(w.read(".github/workflows/rsa.yml")).jobs.verify;
    expect(steps[0].with["fetch-depth"]).toBe(0);
    // This stands for the step that installs the package.
    mkdirSync(join(outside, "bin"));
    symlinkSync(RSA, join(outside, "bin/rsa"));
    const env = { ...w.env, PATH: `${outside}/bin:${w.env.PATH}`, GITHUB_BASE_REF: "main" };
    const failing = () => {
      const cwd = clone();
      const ours = steps.filter(({ name, run }) => run && name !== "Install rsa");
      expect(ours).toHaveLength(3);
      return ours
        .filter(({ run }) => spawnSync("bash", ["-e", "-c", run], { cwd, env }).status !== 0)
        .map(({ name }) => name);
    };
    await shipped(FEATURE);
    expect(failing()).toEqual([]);
    commit({ "src/tax.js": "1", "skills/demo/skill.test.yaml": tests("SHIPPED") });
    expect(failing()).toEqual(["Test the skills that have tests", "Verify the change"]);
  });

  const hasActionlint = spawnSync("actionlint", ["-version"]).status === 0;
  test
    .skipIf(!hasActionlint && !process.env.RSA_REQUIRE_SERVICES)
    .each([
      [{ "package.json": '{"devDependencies": {"rsa-statecharts": "*"}}', "package-lock.json": "", ".nvmrc": "" }],
      [{ "package.json": "{}", "pnpm-lock.yaml": "", ".gitmodules": "", ".gitattributes": "*.bin filter=lfs" }],
      [{ "pyproject.toml": "[project]", "requirements-dev.txt": "", "go.mod": "" }],
    ])("passes actionlint for %j", (files) => {
    const input = workflowFor({ paths: Object.keys(files), read: (path) => files[path] }, [
      "skills/a",
      ".claude/skills/b",
    ]);
    expect(spawnSync("actionlint", ["-"], { input, encoding: "utf8" })).toMatchObject({ status: 0, stdout: "" });
  });
});
