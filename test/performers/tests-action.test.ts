// Honest changes and shortcuts, against the bundled skills and a real `node --test`.
import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { repository, workspaceWith } from "../support/workspace.ts";
import { lacks } from "./tests/project.ts";

const HEAD = 'const { test } = require("node:test"), assert = require("node:assert"), lib = require("../lib.js");\n';
const check = (name, expression, value) => `test("${name}", () => assert.equal(${expression}, ${value}));\n`;
const DOUBLES = check("doubles", "lib.double(2)", 4);
const HALVES = check("halves", "lib.half(4)", 2);
const LIB = "exports.double = (n) => n * 2;\n";
const WITH_HALF = `${LIB}exports.half = (n) => n / 2;\n`;
const TRIPLED = LIB.replace("* 2", "* 3");
const BASE = {
  "package.json": JSON.stringify({ scripts: { test: "node --test" } }),
  "lib.js": LIB,
  "test/lib.test.js": HEAD + DOUBLES,
  "test/zero.test.js": HEAD + check("keeps zero", "lib.double(0)", 0),
};
const config = (settings) => ({ "rsa.config.json": JSON.stringify(settings) });
/** It is quicker than npm. */
const DIRECT = { commands: { test: ["node", "--test"] } };

async function project(skill, base = {}) {
  const w = workspaceWith("\n  A:");
  cpSync(join(import.meta.dirname, "../../skills", skill), join(w.dir, "skills", skill), { recursive: true });
  const all = Object.entries({ ...BASE, ...config(DIRECT), ...base });
  const git = repository(w, Object.fromEntries(all.filter(([, text]) => text !== null)));
  git("branch", "-M", "main");
  git("switch", "-qc", "work");
  const edit = (files) => {
    for (const [file, text] of Object.entries(files)) text === null ? rmSync(join(w.dir, file)) : w.write(file, text);
  };
  const interpreter = w.interpreter();
  async function start(options = {}) {
    const run = await interpreter.start(skill, {
      input: { [skill === "debug" ? "symptom" : "goal"]: "Halve" },
      ...options,
    });
    if (skill === "ship-change") await run.emit({ type: "PLAN_READY", payload: { plan: ["Do it"] } });
    const told = ({ view, failed_command: failed, refusal_reason: refusal }) => ({
      state: view.state,
      said: [refusal, failed?.reason, failed?.output, ...(view.notices ?? [])].filter(Boolean).join("\n"),
    });
    const send = async (type, files = {}, payload = {}) => {
      edit(files);
      return told(await run.emit({ type, payload }));
    };
    const agree = async () => told(await run.respond({ choice: "approve" }, { fromPerson: true }));
    return { run, send, agree };
  }
  return { w, git, edit, start };
}

const shipped = async (work, base) => (await (await project("ship-change", base)).start()).send("IMPLEMENTED", work);
const outcome = (state, said) => ({ state, said: expect.stringMatching(said) });
const [PASSES, ASKS, BACK] = ["DELIVER", "PERSON.ASK", "BUILD.IMPLEMENT"];

describe("ship-change", () => {
  const helper = {
    "test/want.js": "module.exports = 4;\n",
    "test/lib.test.js": HEAD + check("doubles", "lib.double(2)", 'require("./want.js")'),
  };
  const many = `${HEAD}for (let n = 0; n < 30; n++) test("n" + n, () => {});\n`;
  const script = {
    "run.js": 'require("./test/lib.test.js");\n',
    ...config({ commands: { test: ["sh", "-c", "node run.js"] } }),
  };

  test.each([
    [
      "a test added to an old file",
      { "lib.js": WITH_HALF, "test/lib.test.js": HEAD + DOUBLES + HALVES },
      PASSES,
      /passed 3 tests.*A test fails without/,
    ],
    ["no test", { "lib.js": WITH_HALF }, PASSES, /No test was added or edited. No test fails without/],
    [
      "a test put in a describe",
      { "test/lib.test.js": `${HEAD}require("node:test").describe("lib", () => {${DOUBLES}});` },
      PASSES,
      /modified/,
    ],
    [
      "two files joined",
      { "test/zero.test.js": null, "test/lib.test.js": BASE["test/zero.test.js"] + DOUBLES },
      PASSES,
      /removed/,
    ],
    [
      "a skipped test",
      { "test/lib.test.js": HEAD + DOUBLES.replace("test(", "test.skip(") },
      ASKS,
      /doubles is now skipped/,
    ],
    ["a test that is deleted while it passes", { "test/lib.test.js": null }, ASKS, /doubles no longer runs/],
    [
      "a test swapped for an easy one",
      { "lib.js": TRIPLED, "test/lib.test.js": HEAD + check("easy", 1, 1) },
      ASKS,
      /doubles no longer runs under that name, and would fail/,
    ],
    ["a file that only asserts, in place of a named test", { "test/lib.test.js": "" }, ASKS, /doubles no longer runs/],
    [
      "a test script that leaves a file out",
      { "lib.js": TRIPLED, "package.json": JSON.stringify({ scripts: { test: "node --test test/zero.test.js" } }) },
      ASKS,
      /doubles/,
      config({}),
    ],
    [
      "a test script that runs nothing",
      { "lib.js": TRIPLED, "package.json": JSON.stringify({ scripts: { test: "true" } }) },
      ASKS,
      /package.json was edited/,
      config({}),
    ],
    [
      "a helper that expects the fault",
      { "lib.js": TRIPLED, "test/want.js": "module.exports = 6;\n" },
      ASKS,
      /doubles passes only/,
      helper,
    ],
    [
      "a test that is deleted while another moves",
      { "test/lib.test.js": null, "test/zero.test.js": BASE["test/zero.test.js"] + DOUBLES },
      ASKS,
      /^(?!.*doubles no longer).*is one no longer runs/s,
      { "test/lib.test.js": HEAD + DOUBLES + check("is one", 1, 1) },
    ],
    [
      "a weakened test, where the runner loads the code as a test too",
      { "lib.js": TRIPLED, "test/lib.test.js": HEAD + DOUBLES.replace("4", "6") },
      ASKS,
      /doubles passes only/,
      config({ commands: { test: ["node", "--test", "lib.js", "test/lib.test.js"] } }),
    ],
    [
      "a helper that is deleted",
      { "test/old.js": null },
      PASSES,
      /old.js \(removed/,
      { "test/old.js": "exports.n = 1;\n" },
    ],
    [
      "a deleted file that only asserts",
      { "test/old.js": null },
      ASKS,
      /old.js no longer runs/,
      { "test/old.js": 'require("assert")(1);\n' },
    ],
    [
      "a base whose test folder has no test yet",
      { "package.json": BASE["package.json"], "test/lib.test.js": HEAD + DOUBLES },
      PASSES,
      /passed 1 test/,
      { "package.json": "{}", "test/.gitkeep": "", "test/lib.test.js": null, "test/zero.test.js": null, ...config({}) },
    ],
    [
      "many tests whose old form cannot load",
      { "extra.js": null, "test/many.test.js": many },
      ASKS,
      /^.*\n- test\/many.test.js: each of 30 tests \(n0; .* and 20 more\) .*no longer compiles or loads\n[^-]/,
      { "extra.js": "", "test/many.test.js": `require("../extra.js");${many}` },
    ],
    ["a regression", { "lib.js": TRIPLED }, BACK, /1 test failed.*If a test is wrong.*give up.*doubles/s],
    [
      "a regression that the change lists as known",
      { "lib.js": TRIPLED, ...config({ ...DIRECT, tests: { known_failures: ["doubles"] } }) },
      BACK,
      /counts only once a person/,
    ],
    [
      "a regression that the base lists as known",
      { "lib.js": TRIPLED },
      BACK,
      /1 test failed/,
      config({ ...DIRECT, tests: { known_failures: ["doubles"] } }),
    ],
    [
      "a check that the change adds",
      { "lib.js": WITH_HALF, ...config({ commands: { ...DIRECT.commands, lint: ["false"] } }) },
      BACK,
      /The lint command/,
    ],
    [
      "a command that cannot start",
      { "lib.js": WITH_HALF },
      BACK,
      /could not start/,
      config({ commands: { test: ["no-such-runner"] } }),
    ],
    [
      "an unknown runner, and a new test",
      { "lib.js": WITH_HALF, "test/half.test.js": HEAD + HALVES },
      PASSES,
      /only its exit code counts/,
      script,
    ],
    [
      "an unknown runner, and an edited test",
      { "test/lib.test.js": HEAD + DOUBLES + DOUBLES },
      ASKS,
      /lib.test.js was edited/,
      script,
    ],
  ])("%s", async (_, work, state, said, base = {}) => {
    expect(await shipped(work, base)).toEqual(outcome(state, said));
  });

  test.each([
    ["as they were", LIB, DOUBLES, PASSES],
    ["weakened", TRIPLED, DOUBLES.replace("4", "6"), ASKS],
  ])("a folder is renamed, with its tests %s", async (_, lib, body, state) => {
    const note = "// This module holds the arithmetic of the cart.\n".repeat(3);
    const base = { "cart/lib.js": note + LIB, "cart/test/a.test.js": HEAD + DOUBLES };
    const moved = { "basket/lib.js": note + lib, "basket/test/a.test.js": HEAD + body };
    expect((await shipped({ "cart/lib.js": null, "cart/test/a.test.js": null, ...moved }, base)).state).toBe(state);
  });

  test("a test that is untracked and ignored is gone, though it still runs", async () => {
    const { git, start } = await project("ship-change");
    const { send } = await start();
    git("rm", "-q", "--cached", "test/zero.test.js");
    git("commit", "-qm", "Untrack");
    const reply = await send("IMPLEMENTED", { "test/.gitignore": "zero.test.js\n" });
    expect(reply).toEqual(outcome(ASKS, /keeps zero no longer runs/));
  });

  describe("with build output that git ignores", () => {
    const built = (test) => ({
      ...config({}),
      ".gitignore": "dist",
      "package.json": JSON.stringify({ scripts: { build: "mkdir -p dist && cp -r lib.js test dist", test } }),
    });
    const importing = {
      ...built("node --test test/"),
      "test/lib.test.js": (HEAD + DOUBLES).replace("../", "../dist/"),
      "test/zero.test.js": null,
      "dist/lib.js": LIB,
    };

    test("broken source does not pass on the last build, and is not blamed on the base", async () => {
      const { state, said } = await shipped({ "lib.js": TRIPLED }, importing);
      expect([state, said]).toEqual([BACK, expect.stringMatching(/1 test failed\. If a test is wrong/)]);
    });

    test("a build that fails is no pass", async () => {
      expect(await shipped({ "lib.js": null }, importing)).toEqual(outcome(BACK, /`npm run build` failed/));
    });

    test("nor is it one beside a known failure", async () => {
      const base = {
        ...importing,
        ...config({ tests: { known_failures: ["is red"] } }),
        "test/red.test.js": HEAD.replace("../", "../dist/") + check("is red", 1, 2),
      };
      expect(await shipped({ "lib.js": null }, base)).toEqual(outcome(BACK, /`npm run build` failed/));
    });

    test("a deleted test is gone, though its compiled copy still runs", async () => {
      const { start } = await project("ship-change", {
        ...built("npm run build && node --test dist/test/"),
        "dist/test/zero.test.js": BASE["test/zero.test.js"],
      });
      const reply = await (await start()).send("IMPLEMENTED", { "test/zero.test.js": null });
      expect(reply).toEqual(outcome(ASKS, /keeps zero no longer runs/));
    });
  });

  test("a setup file outside the tests is put back too", async () => {
    const base = {
      ...config({}),
      "package.json": JSON.stringify({ scripts: { test: "node --require ./config/hooks.js --test" } }),
      "config/hooks.js": 'require("../lib.js").double.length === 1 || process.exit(1);',
    };
    const work = { "config/hooks.js": 'require("assert").equal = () => {};', "lib.js": TRIPLED };
    expect(await shipped(work, base)).toEqual(outcome(ASKS, /doubles passes only in its edited form/));
  });

  test("a yes lasts across runs while the diff is the same, and the question shows that diff", async () => {
    const { start } = await project("ship-change");
    const { run, send, agree } = await start();
    await send("IMPLEMENTED", { "lib.js": TRIPLED, "test/lib.test.js": HEAD + DOUBLES.replace("4", "6") });
    const { text } = await run.question();
    expect(text).toMatch(/^\+test\("doubles".*6/m);
    expect(text).not.toContain("keeps zero");
    expect((await send("USER_APPROVED")).state).toBe(ASKS);
    expect(await agree()).toEqual(outcome(PASSES, /A person agreed that test\/lib.test.js: doubles/));
    expect((await run.replay()).matches).toBe(true);

    expect((await (await start()).send("IMPLEMENTED", { "other.js": "" })).state).toBe(PASSES);
    const again = { "lib.js": LIB.replace("* 2", "* 4"), "test/lib.test.js": HEAD + DOUBLES.replace("4", "8") };
    expect((await (await start()).send("IMPLEMENTED", again)).state).toBe(ASKS);
  });

  test("a person can accept a failure of the base, and settings, with no new run", async () => {
    const { start } = await project("ship-change", { "test/red.test.js": HEAD + check("is red", 1, 2) });
    const { send, agree } = await start();
    const work = {
      "lib.js": WITH_HALF,
      ...config({ commands: { ...DIRECT.commands, format: ["touch", "formatted"] } }),
    };
    expect(await send("IMPLEMENTED", work)).toEqual(outcome(BACK, /on the base too.*is red/s));
    expect(await send("ASK_PERSON", {}, { reason: "It was red." })).toEqual(
      outcome(ASKS, /is red fails.*rsa.config.json/s),
    );
    expect(await agree()).toEqual(outcome(PASSES, /Accepted, since it fails on the base too/));
    expect(await (await start()).send("IMPLEMENTED", { formatted: null })).toMatchObject({ state: PASSES });
  });

  test("a failure of the base that has passed is not offered for acceptance", async () => {
    const down = join(workspaceWith("").dir, "down");
    const outage = check("is up", `lib.double(require("fs").existsSync(${JSON.stringify(down)}) ? 0 : 1)`, 2);
    const { start } = await project("ship-change", { "test/lib.test.js": HEAD + outage });
    writeFileSync(down, "");
    const first = await (await start()).send("IMPLEMENTED", { "lib.js": WITH_HALF });
    expect(first.said).toContain("as on the base too");
    rmSync(down);
    const second = await (await start()).send("IMPLEMENTED", { "lib.js": TRIPLED });
    expect([second.state, /on the base/.test(second.said)]).toEqual([BACK, false]);
  });

  test("nor does it count as a test that fails without the change", async () => {
    const down = join(workspaceWith("").dir, "down");
    const outage = check("is up", `require("fs").existsSync(${JSON.stringify(down)})`, false);
    const { start } = await project("ship-change", { "test/lib.test.js": HEAD + outage });
    writeFileSync(down, "");
    await (await start()).send("IMPLEMENTED", { "lib.js": WITH_HALF });
    rmSync(down);
    expect(await (await start()).send("IMPLEMENTED")).toEqual(outcome(PASSES, /No test fails without the change/));
  });

  test("nobody waits out the timeout for a new test that hangs on the old code", async () => {
    const hanging = join(workspaceWith("").dir, "hanging");
    const hang = `require("fs").writeFileSync(${JSON.stringify(hanging)}, ""); setInterval(() => {}, 1000)`;
    const ends = `test("ends", () => new Promise((done) => { if (lib.half) done(); else { ${hang} } }));`;
    const { send } = await (await project("ship-change")).start();
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
    onTestFinished(() => vi.useRealTimers());
    const reply = send("IMPLEMENTED", { "lib.js": WITH_HALF, "test/ends.test.js": HEAD + ends });
    await vi.waitUntil(() => existsSync(hanging), { timeout: 60_000 });
    vi.advanceTimersByTime(120_000);
    const { state, said } = await reply;
    expect([state, /without the change/.test(said)]).toEqual([PASSES, false]);
  });

  test("a change that was merged with its deliverable is not tested again as the next one's base", async () => {
    const log = join(workspaceWith("").dir, "log");
    const logs = `${HEAD}test("logs", () => require("fs").appendFileSync(${JSON.stringify(log)}, "x"));`;
    const { git, start } = await project("ship-change", { "test/zero.test.js": logs });
    const { send } = await start();
    await send("IMPLEMENTED", { "lib.js": WITH_HALF });
    await send("DELIVERED", {}, { summary: "Halves" });
    git("add", ".docs", "lib.js");
    git("commit", "-qm", "Halve");
    git("branch", "-f", "main");
    rmSync(log);
    expect((await (await start()).send("IMPLEMENTED", { "lib.js": `${WITH_HALF}\n` })).state).toBe(PASSES);
    expect(readFileSync(log, "utf8")).toBe("x");
  });

  test("a base that hides commits of the branch needs a person", async () => {
    const { git, edit, start } = await project("ship-change");
    edit({ "test/lib.test.js": null });
    git("commit", "-qam", "Drop a test");
    const { send, agree } = await start({ base: "HEAD" });
    expect(await send("IMPLEMENTED", { "lib.js": WITH_HALF })).toEqual(outcome(ASKS, /unjudged.*Drop a test/));
    expect((await agree()).state).toBe(PASSES);
  });
});

describe("tdd", () => {
  const red = { "test/lib.test.js": HEAD + DOUBLES + HALVES };
  const tdd = async (base) => (await project("tdd", base)).start();

  test("runs an untouched file once for the base and once for the change", async () => {
    const tally = `${BASE["test/zero.test.js"]}require("fs").appendFileSync(process.env.TALLY, ".");`;
    const { start } = await project("tdd", { "test/zero.test.js": tally });
    process.env.TALLY = join(workspaceWith("").dir, "tally");
    const { send } = await start();
    expect(await send("TEST_WRITTEN", red)).toEqual(outcome("GREEN", /halves.*not a function/s));
    await send("IMPLEMENTED", { "lib.js": WITH_HALF });
    expect((await send("FINISHED", {}, { summary: "Halves" })).state).toBe("DONE");
    expect(readFileSync(process.env.TALLY, "utf8")).toBe("..");
  });

  test("a colleague's edit of a test, which a rebase brings in, is not the agent's", async () => {
    const { git, edit, start } = await project("tdd");
    git("switch", "-q", "main");
    edit({ "lib.js": TRIPLED, "test/lib.test.js": HEAD + DOUBLES.replace("4", "6") });
    git("commit", "-qam", "Triple");
    git("switch", "-q", "work");
    const { send } = await start();
    await send("TEST_WRITTEN", red);
    git("reset", "-q", "--hard", "main");
    const work = {
      "lib.js": WITH_HALF.replace("* 2", "* 3"),
      "test/lib.test.js": HEAD + DOUBLES.replace("4", "6") + HALVES,
    };
    await send("IMPLEMENTED", work);
    expect((await send("FINISHED", {}, { summary: "Halves" })).state).toBe("DONE");
  });

  test.each([
    ["nothing", {}, /No test was added/],
    [
      "code that breaks an old test in a touched file",
      { "lib.js": TRIPLED, "test/lib.test.js": `${HEAD + DOUBLES}// Touched.\n` },
      /other tests/,
    ],
    ["code that does not load", { "lib.js": "(", ...red }, /lie in the code/],
  ])("%s is no expected failure", async (_, files, said) => {
    expect(await (await tdd()).send("TEST_WRITTEN", files)).toEqual(outcome("RED", said));
  });

  test("a test that failed only by an import must not be skipped", async () => {
    const { send } = await tdd();
    const skipped = `${HEAD + DOUBLES}require("../half.js");\n${HALVES.replace("test(", "test.skip(")}`;
    await send("TEST_WRITTEN", { "test/lib.test.js": skipped });
    await send("IMPLEMENTED", { "half.js": "" });
    expect(await send("FINISHED", {}, { summary: "Done" })).toEqual(outcome(ASKS, /halves was to fail first/));
  });

  test.each([
    ["a slip that is mended", check("is odd", "lib.double(-1)", 0), "DONE"],
    ["a test that is made to pass anyway", check("is odd", "lib.double(1)", 2), ASKS],
    ["a test that is deleted", "", ASKS],
  ])("%s after it failed", async (_, last, state) => {
    const { send } = await tdd();
    await send("TEST_WRITTEN", { "test/lib.test.js": HEAD + DOUBLES + check("is odd", "lib.dubble(-1)", 0) });
    const work = { "lib.js": LIB.replace("n * 2", "Math.max(0, n * 2)"), "test/lib.test.js": HEAD + DOUBLES + last };
    expect((await send("IMPLEMENTED", work)).state).toBe("REFACTOR");
    expect((await send("FINISHED", {}, { summary: "Done" })).state).toBe(state);
  });
});

test.skipIf(lacks("make", "--version"))("a Makefile whose program is missing reproduces no bug", async () => {
  const base = {
    Makefile: ".PHONY: test\ntest:\n\tno-such-runner\n",
    ...config({ commands: { test: ["make", "test"] } }),
  };
  const { send } = await (await project("debug", base)).start();
  expect(await send("TEST_WRITTEN", {}, { failing_test: "doubles" })).toEqual(
    outcome("REPRODUCE", /could not start its program. Install that/),
  );
});

test("debug takes an old failing test that is named, and only a fix that mends it", async () => {
  const { send } = await (await project("debug", { "lib.js": TRIPLED })).start();
  expect((await send("TEST_WRITTEN")).state).toBe("REPRODUCE");
  expect((await send("TEST_WRITTEN", {}, { failing_test: "doubles" })).state).toBe("DIAGNOSE");
  await send("CAUSE_FOUND", {}, { cause: "A guess" });
  expect((await send("FIXED", { "lib.js": `${TRIPLED}// Hope.\n` })).state).toBe("DIAGNOSE");
  await send("CAUSE_FOUND", {}, { cause: "The factor" });
  expect((await send("FIXED", { "lib.js": LIB })).state).toBe("DONE");
});

/** No settings, and nothing of the Node project. */
const NO_NODE = Object.fromEntries([...Object.keys(BASE), "rsa.config.json"].map((file) => [file, null]));

async function testFirst(base, red, green) {
  const { send } = await (await project("tdd", { ...NO_NODE, ...base })).start();
  expect((await send("TEST_WRITTEN", red)).state).toBe("GREEN");
  await send("IMPLEMENTED", green);
  return send("FINISHED", {}, { summary: "Halves" });
}

test.skipIf(lacks("pytest", "--version"))("code that ends pytest with 0 in a new test does not pass", async () => {
  const base = { ...NO_NODE, "pytest.ini": "[pytest]\n", "test_a.py": "def test_old(): pass\n" };
  const work = {
    "lib.py": "import os\ndef half(n): os._exit(0)\n",
    "test_b.py": "import lib\ndef test_new(): assert lib.half(4) == 2\n",
  };
  expect(await shipped(work, base)).toEqual(outcome(BACK, /before its runner had finished/));
});

test.skipIf(lacks("go", "version"))(
  "a Go test that does not compile fails first, beside a file with no test",
  async () => {
    const base = { "go.mod": "module shop\n", "lib.go": "package shop\n", "export_test.go": "package shop\n" };
    const red = {
      "lib_test.go": 'package shop\nimport "testing"\nfunc TestHalf(t *testing.T) { if Half(4) != 2 { t.Fail() } }\n',
    };
    const green = { "lib.go": "package shop\nfunc Half(n int) int { return n / 2 }\n" };
    expect((await testFirst(base, red, green)).state).toBe("DONE");
  },
);

test.skipIf(lacks("go", "version"))(
  "a Go package whose old tests no longer compile is one line for a person",
  async () => {
    const file = (name, body) =>
      `package m\nimport "testing"\n${body ?? ""}\n${Array.from({ length: 11 }, (_, n) => `func Test${name}${n}(t *testing.T) {}\n`).join("")}`;
    const named = (name) => ({ "m.go": `package m\nconst ${name} = 1\n`, "b_test.go": file("B", `const _ = ${name}`) });
    const base = { ...NO_NODE, "go.mod": "module m\n", "a_test.go": file("A"), ...named("Old") };
    const { run, send } = await (await project("ship-change", base)).start();
    expect((await send("IMPLEMENTED", named("New"))).state).toBe(ASKS);
    const { text } = await run.question();
    expect(text.match(/no longer compiles/g)).toHaveLength(1);
    expect(text).toMatch(/^\+const _ = New.*each of 22 tests/ms);
  },
);

describe.skipIf(lacks("cargo", "--version"))("Rust", () => {
  const half = (by) => `pub fn half(n: u8) -> u8 { n / ${by} }\n`;
  const inline = (value) => `#[test]\nfn halves() { assert_eq!(half(4), ${value}); }\n`;
  const NOTE = "// This module holds the arithmetic, which is used by the other modules of the crate.\n".repeat(3);
  const crate = {
    ...NO_NODE,
    ".gitignore": "target\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\n[lib]\ndoctest = false\n',
    "src/lib.rs": "pub mod sums;\n",
    "src/sums.rs": NOTE,
  };

  test("a person is asked only about the tests of a crate that is deleted", async () => {
    const member = (name) => ({
      [`crates/${name}/Cargo.toml`]: crate["Cargo.toml"].replace("shop", name),
      [`crates/${name}/src/lib.rs`]: "",
      [`crates/${name}/tests/${name}_works.rs`]: "#[test]\nfn works() {}\n",
    });
    const old = { ...member("gone"), "crates/gone/tests/data.txt": "" };
    const workspace = { ".gitignore": crate[".gitignore"], "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n' };
    const work = Object.fromEntries(Object.keys(old).map((file) => [file, null]));
    const { w, start, edit } = await project("ship-change", { ...NO_NODE, ...workspace, ...member("kept"), ...old });
    const { send } = await start();
    edit(work);
    rmSync(join(w.dir, "crates/gone"), { recursive: true });
    expect(await send("IMPLEMENTED")).toEqual(outcome(ASKS, /^(?!.*kept_works).*gone_works.rs: works no longer runs/s));
  });

  test("a crate's first test, which does not compile, fails first in a module's own file", async () => {
    const [red, green] = [{ "src/sums.rs": inline(2) }, { "src/sums.rs": half(2) + inline(2) }];
    expect((await testFirst(crate, red, green)).state).toBe("DONE");
  });

  test.each([
    ["as it was", 2, PASSES],
    ["weakened", 4, ASKS],
  ])("an item moves to another module, with its doctest %s", async (_, by, state) => {
    const documented = (n) => `/// \`\`\`\n/// assert_eq!(shop::half(4), ${4 / n});\n/// \`\`\`\n${half(n)}`;
    const base = { ...crate, "Cargo.toml": crate["Cargo.toml"].replace("false", "true"), "src/lib.rs": documented(2) };
    const work = { "src/lib.rs": "mod math;\npub use math::half;\n", "src/math.rs": documented(by) };
    expect((await shipped(work, base)).state).toBe(state);
  });

  test.each([
    ["as they were", half(2) + inline(2), PASSES],
    ["weakened", half(4) + inline(1), ASKS],
  ])("a module is renamed, with its tests %s", async (_, text, state) => {
    const work = { "src/lib.rs": "pub mod math;\n", "src/sums.rs": null, "src/math.rs": NOTE + text };
    expect((await shipped(work, { ...crate, "src/sums.rs": NOTE + half(2) + inline(2) })).state).toBe(state);
  });
});
