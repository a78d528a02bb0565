// The action `kind: tests` through the built command, against plain runs of a suite of about 10 s in 20 files.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { atMost, node, ROOT, RSA, sideBySide } from "./measure.mjs";

const FILES = 20;
const SLEEP_MS = 450;
const ROUNDS = 3;
// One file at a time, so that the suite takes as long on any number of cores.
const SUITE = ["--test", "--test-concurrency=1"];
const HEAD = `const { test } = require("node:test"), assert = require("node:assert"), lib = require("../lib.js");
test("waits", () => require("node:timers/promises").setTimeout(${SLEEP_MS}));\n`;
const IDENTITY = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"];

export async function tests(cwd) {
  const git = (...args) => execFileSync("git", [...IDENTITY, ...args], { cwd });
  mkdirSync(join(cwd, "test"));
  for (let n = 0; n < FILES; n++) writeFileSync(join(cwd, `test/${n}.test.js`), HEAD);
  writeFileSync(join(cwd, "lib.js"), "");
  writeFileSync(join(cwd, ".gitignore"), ".docs\n");
  writeFileSync(join(cwd, "rsa.config.json"), JSON.stringify({ commands: { test: ["node", ...SUITE] } }));
  git("init", "-q");

  let count = 0;
  const addTest = () => appendFileSync(join(cwd, "test/0.test.js"), `test("${count}", () => assert(lib.n${count}));\n`);
  const addCode = () => appendFileSync(join(cwd, "lib.js"), `exports.n${count} = true;\n`);
  /** Commits the files, starts a run on them, and returns what sends it a signal and checks the next state. */
  function start(skill) {
    const job = `run-${++count}`;
    const rsa = (verb, ...args) =>
      JSON.parse(node([RSA, verb, join(ROOT, "skills", skill), ...args, "--job", job, "--json"], { cwd }).stdout);
    git("add", "-A", ".");
    git("commit", "-qm", job, "--allow-empty");
    rsa("invoke", '{"goal": "Add a flag"}');
    return (signal, state, payload = {}) =>
      assert.equal(rsa("emit", signal, JSON.stringify(payload)).view.state, state);
  }

  function change() {
    const send = start("ship-change");
    send("PLAN_READY", "BUILD.IMPLEMENT", { plan: ["Add it"] });
    addTest();
    addCode();
    send("IMPLEMENTED", "DELIVER");
    send("DELIVERED", "DONE", { summary: "Added" });
  }

  function tdd() {
    // No earlier run has tested this base.
    appendFileSync(join(cwd, "lib.js"), "\n");
    const send = start("tdd");
    addTest();
    send("TEST_WRITTEN", "GREEN");
    addCode();
    send("IMPLEMENTED", "REFACTOR");
    send("FINISHED", "DONE", { summary: "Added" });
  }

  // Each run leaves the results of the next one's base.
  change();
  const ms = await sideBySide({ change, tdd, plain: () => node(SUITE, { cwd }) }, { rounds: ROUNDS, warmUp: 0 });
  return [
    atMost(1.3, "A whole `ship-change` run that adds a test to one file of 20", ms.change, "a plain run", ms.plain),
    atMost(1.5, "A whole `tdd` run, on a base with no results", ms.tdd, "two plain runs", 2 * ms.plain),
  ];
}
