import { describe, expect, test } from "vitest";
import { linesOf, project, scripts } from "./project.ts";

const NODE = `const { test, describe, it, before } = require("node:test"); const assert = require("node:assert");\n`;
const passing = (name: string) => `${NODE}test("${name}", () => {});`;
const FAILING = `${NODE}test("fails", () => assert.equal(1, 2));`;

/** Each has fail-fast on, and a reporter of the project's own. */
const RUNNERS = {
  node: { script: "node --test --test-reporter=tap test/*.test.js", header: NODE, own: "TAP version" },
  vitest: {
    script: "vitest --bail 1 --reporter=tap test",
    header: `import { describe, it, beforeAll as before } from "vitest"; import assert from "node:assert";\n`,
    own: "TAP version",
  },
  // The script replaces NODE_OPTIONS, as many do for Jest.
  jest: {
    script: "NODE_OPTIONS=--no-warnings jest --bail -i --verbose test",
    header: `const assert = require("node:assert"); const before = beforeAll;\n`,
    own: "Tests:",
  },
  mocha: {
    script: "mocha --bail -R tap 'test/*.test.js'",
    header: `const assert = require("node:assert");\n`,
    own: "# pass",
  },
};

describe.each(Object.entries(RUNNERS))("%s", (runner, { script, header, own }) => {
  const files = {
    "package.json": scripts({ test: "npm run unit", unit: script }),
    "test/a.test.js": `${header}
      describe("cart", () => {
        it("is wrong", () => assert.equal(1, 2));
        it("throws", () => { throw new TypeError("no cart"); });
        it.skip("waits", () => {});
        describe("total", () => { it("adds", () => {}); it("adds", () => {}); });
      });
      describe("shop", () => { before(() => { throw new Error("closed"); }); it("opens", () => {}); });`,
    "test/b.test.js": `${header}require("./missing.js");`,
    "test/c.test.js": `${header}it("starts a runner", () => {
      const { NODE_TEST_CONTEXT, ...env } = process.env;
      const inner = require("node:child_process").spawnSync("node", ["--test", "--test-reporter=tap", "inner.js"], { env });
      assert.match(String(inner.stdout), /not ok 1 - fails/);
      assert.doesNotMatch(env.PATH + env.NODE_OPTIONS + env.PYTHONPATH + process.argv, /rsa-tests/);
    });`,
    "inner.js": FAILING,
  };
  const installed = runner === "node" ? undefined : runner;

  test("gives the result of every test, and none of a runner that a test starts", async () => {
    const run = await project(files, installed).run();
    expect(linesOf(run), run.output).toEqual([
      "test/a.test.js: cart > is wrong: assertion",
      "test/a.test.js: cart > throws: error",
      "test/a.test.js: cart > total > adds (2): passed",
      "test/a.test.js: cart > total > adds: passed",
      "test/a.test.js: cart > waits: skipped",
      "test/a.test.js: shop > opens: error",
      "test/b.test.js: (file): load",
      "test/c.test.js: starts a runner: passed",
    ]);
    expect(run).toMatchObject({ runners: [runner], unexplained: false, mayHaveStoppedEarly: false });
    expect(run.exitCode).toBeGreaterThan(0);
    expect(run.output).toContain(own);
    expect(run.tests.find(({ name }) => name === "cart > throws")?.failure?.message).toContain("no cart");
    expect(run.tests.find(({ isWholeFile }) => isWholeFile)?.failure).toMatchObject({
      files: ["test/b.test.js"],
      message: expect.stringContaining("missing.js"),
    });
  });

  test("runs only the wanted file, though the script names all", async () => {
    const run = await project(files, installed).run(["npm", "run", "unit"], { only: ["test/c.test.js"] });
    expect(linesOf(run), run.output).toEqual(["test/c.test.js: starts a runner: passed"]);
    expect(run.exitCode).toBe(0);
  });
});

test.each([
  ["vitest", `import { expect, test } from "vitest";`],
  ["jest", ""],
])("%s writes no snapshot, even if the script asks for it", async (runner, header) => {
  const p = project(
    { "package.json": "{}", "a.test.js": `${header}test("shows", () => expect(1).toMatchSnapshot());` },
    runner,
  );
  const run = await p.run([`node_modules/.bin/${runner}`, "-u", "--watch"]);
  expect(
    run.tests.map(({ status }) => status),
    run.output,
  ).toEqual(["failed"]);
  expect(p.has("__snapshots__")).toBe(false);
});

test("a test belongs to the file that was started, and a file without tests is one test", async () => {
  const run = await project({
    "helper.js": `${NODE}module.exports = (name) => test(name, (t) => t.test("inner", () => assert.ok(name === "a")));`,
    "test/a.js": `require("../helper.js")("a");`,
    "test/b.js": `require("../helper.js")("b");`,
    "test/exits.js": `${NODE}process.exit(0); test("never", () => {});`,
    "test/plain.js": `require("node:assert").equal(1, 2);`,
  }).run(["node", "--test"]);
  expect(linesOf(run)).toEqual([
    "test/a.js: a > inner: passed",
    "test/a.js: a: passed",
    "test/b.js: b > inner: assertion",
    "test/b.js: b: passed",
    "test/exits.js: (file): passed",
    "test/plain.js: (file): assertion",
  ]);
});

test("workspaces are all read, also after one fails", async () => {
  const run = await project({
    "package.json": scripts({ test: "npm test --workspaces" }, { workspaces: ["packages/*"] }),
    "packages/a/package.json": scripts({ test: "node --test" }, { name: "a" }),
    "packages/a/a.test.js": FAILING,
    "packages/b/package.json": scripts({ test: "node --test" }, { name: "b" }),
    "packages/b/b.test.js": passing("works"),
  }).run();
  expect(linesOf(run)).toEqual(["packages/a/a.test.js: fails: assertion", "packages/b/b.test.js: works: passed"]);
  expect(run.mayHaveStoppedEarly).toBe(false);
});

test.each([
  ["node --test && true", FAILING, { unexplained: false, mayHaveStoppedEarly: true }],
  ["true && node --test", FAILING, { unexplained: false, mayHaveStoppedEarly: false }],
  ["glob() { $2; }; glob -c 'node --test'", FAILING, { unexplained: false, mayHaveStoppedEarly: false }],
  ["node --test && false", passing("works"), { unexplained: true, exitCode: 1 }],
  ["false && node --test", passing("works"), { unexplained: true, runners: ["node"], tests: [] }],
  ["node a.test.js", FAILING, { unexplained: true, runners: [], tests: [] }],
])("the script `%s` is told apart", async (line, text, expected) => {
  expect(await project({ "a.test.js": text }).run(["sh", "-c", line])).toMatchObject(expected);
});

test("a runner that the script names, and that never ran, has no tests", async () => {
  const p = project({ "package.json": scripts({ test: "c8 mocha" }), ".npmrc": "script-shell=/bin/true\n" });
  expect(await p.run()).toMatchObject({ runners: ["mocha"], tests: [], exitCode: 0 });
});

test("source that ends Mocha with 0 leaves no test", async () => {
  const p = project({ "test/a.js": `process.exit(0); it("never", () => {});` }, "mocha");
  expect(await p.run(["node_modules/.bin/mocha"])).toMatchObject({
    runners: ["mocha"],
    tests: [],
    mayHaveStoppedEarly: true,
  });
});

test("a command that cannot start is an error", async () => {
  const run = await project({ "a.js": "" }).run(["./no-such-program"]);
  expect(run).toMatchObject({ exitCode: null, error: expect.stringContaining("ENOENT"), unexplained: true });
});

test("all files run if the runner knows the wanted one by another name", async () => {
  const run = await project({ "dist/a.test.js": passing("works") }).run(["node", "--test"], {
    only: ["src/a.test.ts"],
  });
  expect(linesOf(run)).toEqual(["dist/a.test.js: works: passed"]);
});

describe("a report", () => {
  const suite = `${NODE}describe("cart", () => { it("a < b", () => {}); it("fails", () => assert.fail("wrong")); it.skip("waits"); });`;

  test.each([
    ["junit", "out.xml", "cart > test > "],
    ["tap", "out.tap", "cart > "],
  ])("in %s is read if this run wrote it", async (form, report, prefix) => {
    const p = project({ "a.test.js": suite });
    const run = await p.run(["node", "--test", `--test-reporter=${form}`, `--test-reporter-destination=${report}`], {
      report,
    });
    // Node 24 names each test's file in its XML, and earlier versions do not.
    expect(linesOf(run).map((line) => line.replace(/^a\.test\.js/, report))).toEqual(
      ["a < b: passed", "fails: assertion", "waits: skipped"].map((line) => `${report}: ${prefix}${line}`),
    );
    expect(run).toMatchObject({ runners: [form], unexplained: false, mayHaveStoppedEarly: false });
    expect(await p.run(["true"], { report })).toMatchObject({ runners: [form], tests: [] });
  });

  test("that is cut short is an error, or has stopped early", async () => {
    const p = project({ xml: '<testsuite><testcase name="a"/>', tap: "1..2\r\nok 1 - a\r\n" });
    expect((await p.run(["cp", "xml", "r.xml"], { report: "*.xml" })).error).toContain("r.xml cannot be read");
    expect(await p.run(["cp", "tap", "r.tap"], { report: "*.tap" })).toMatchObject({
      tests: [{ name: "a" }],
      mayHaveStoppedEarly: true,
    });
  });
});
