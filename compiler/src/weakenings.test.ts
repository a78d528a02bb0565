import { expect, test } from "vitest";
import { compile } from "./compile.ts";
import { readManifest } from "./read.ts";
import { weakeningsOf } from "./weakenings.ts";

const FILES = {
  "skill.yaml": `name: demo
initial_state: FIX
variables: { tries: { type: integer, initial: 0 } }
invariants:
  - { state: DONE, only_after: { signal: PASSED }, since: FIX }
  - { always: context.tries <= 3 }
states:
  FIX:
    transitions:
      FIXED:
        - { target: TEST, files: { unchanged: ["test/**", package.json] } }
        - { target: EXCUSE }
  EXCUSE:
    human_gate: { type: approval, require_person: true }
    transitions: { USER_APPROVED: TEST, USER_REJECTED: ABORTED }
  TEST:
    runtime_action: { kind: command, command: npm, args: [test], timeout_ms: 9000, on_success: PASSED, on_failure: FAILED }
    transitions:
      PASSED: REVIEW
      FAILED: [{ target: FIX, guard: context.tries < 3, assign: { tries: context.tries + 1 } }, ABORTED]
  REVIEW:
    transitions:
      REVIEWED:
        target: PART
        guardFunction: gate.cjs
        judgment: { type: predicate, criterion: Is it sound, min_confidence: 0.8 }
  PART:
    call: { skill: part, on_success: BUILT, on_failure: BROKEN }
    transitions: { BUILT: DONE, BROKEN: ABORTED }
  DONE:
  ABORTED:`,
  "gate.cjs": 'module.exports = require("./rule.cjs");',
  "rule.cjs": "module.exports = () => 1 > 2;",
  "part/skill.yaml": `name: part
initial_state: WRITE
states:
  WRITE: { transitions: { WRITTEN: { target: SUCCESS, files: { changed: "docs/**" } }, QUIT: ERROR } }
  SUCCESS:
  ERROR:`,
};

function read(...swaps) {
  const edit = (text) => swaps.reduce((edited, [from, to]) => edited.replaceAll(from, to), text);
  const files = Object.fromEntries(
    Object.entries(FILES).map(([path, text]) => [path.endsWith(".cjs") ? edit(path) : path, edit(text)]),
  );
  const result = readManifest(files["skill.yaml"], { files });
  expect(result.diagnostics).toEqual([]);
  return result;
}
const said = (before, after) => weakeningsOf(before, after, "main").map(({ message }) => message);

test.each([
  [/`expect_exit` was `zero`/, "timeout_ms: 9000", "timeout_ms: 9000, expect_exit: [0, 1]"],
  [/cannot tell.*`args`/, "args: [test]", "args: [run, lint]"],
  [/`FIXED` in `FIX` now lets more through/, ", package.json]", "]"],
  [/`require_person` was `true`/, "require_person: true", "require_person: false"],
  [/`min_confidence` was `0.8`/, "min_confidence: 0.8", "min_confidence: 0.6"],
  [/cannot tell.*Is it fine/, "Is it sound", "Is it fine"],
  [/The code that it runs differs/, "1 > 2", "true"],
  [/USER_REJECTED--> TEST/, "USER_REJECTED: ABORTED", "USER_REJECTED: TEST"],
  [/BROKEN--> DONE/, "BROKEN: ABORTED", "BROKEN: DONE"],
  [/ends in SUCCESS or ERROR/, "skill: part,", "skill: part, succeeds_in: [SUCCESS, ERROR],"],
  [/`SUCCESS` can now be reached.*QUIT/, "QUIT: ERROR", "QUIT: SUCCESS"],
  [/`ABORTED` can now be reached/, "initial_state: FIX", "initial_state: FIX\nsucceeds_in: [DONE, ABORTED]"],
  [/`context.tries <= 3` can be false/, "context.tries < 3", "context.tries < 9"],
])("one weakening is one error: %s", (message, from, to) => {
  expect(said(read(), read([from, to]))).toEqual([expect.stringMatching(message)]);
});

test.each([
  ["states", ["FIX", "MEND"], ["TEST", "CHECK"], ["DONE", "COMPLETED"], ["EXCUSE", "ASK"]],
  ["signals", ["PASSED", "GREEN"], ["REVIEWED", "READ"], ["BUILT", "MADE"]],
  ["a variable and a module", ["tries", "rounds"], ["gate.cjs", "check.cjs"]],
  ["stricter gates", ["0.8", "0.9"], ["package.json]", "package.json, .npmrc]"], ['"docs/**"', '"docs/api/**"']],
  ["a timeout and an invariant that still holds", ["9000", "20000"], ["  - { always: context.tries <= 3 }\n", ""]],
])("an edit of %s is no weakening", (_, ...swaps) => expect(said(read(), read(...swaps))).toEqual([]));

const THRESHOLD = [
  ["variables: {", "variables: { least: { type: integer, initial: 80 },"],
  [
    "PASSED: REVIEW",
    "PASSED: [{ target: REVIEW, guard: payload.runtime_result.duration_ms >= context.least }, ABORTED]",
  ],
];

test.each([
  [/reads `context.least`/, "initial: 80", "initial: 0"],
  [/reads `context.least`/, "initial: 80", "initial: 80, input: true"],
  [/reads `context.least`/, "{ target: EXCUSE }", "{ target: EXCUSE, assign: { least: 0 } }"],
  [undefined, "least", "floor"],
  [undefined, "initial: 80", "initial: 80, min: 1, description: The least"],
])("what fills a variable is a part of the gate that reads it: %s %s to %s", (message, from, to) => {
  const expected = message ? [expect.stringMatching(message)] : [];
  expect(said(read(...THRESHOLD), read(...THRESHOLD, [from, to]))).toEqual(expected);
});

test("a new way to take a file gate's baseline again is a weakening", () => {
  const away = ["  EXCUSE:", "      PAUSE: AWAY\n  AWAY: { transitions: { BACK: FIX } }\n  EXCUSE:"];
  expect(said(read(), read(away))).toEqual([expect.stringMatching(/entered again.*FIX --PAUSE--> AWAY --BACK--> FIX/)]);
  expect(said(read(away), read(away, ["9000", "20000"]))).toEqual([]);
});

test("a file that a guard module finds from its own folder is a part of it", () => {
  const beside = ['"./rule.cjs"', 'require("path").join(__dirname, "rule.cjs")'];
  expect(said(read(beside), read(beside, ["1 > 2", "true"]))).toEqual([expect.stringMatching(/code that it runs/)]);
});

test("only a new comment with a reason silences a weakening", () => {
  const weaker = ["BROKEN: ABORTED }", "BROKEN: DONE }"];
  const comment = (reason) => [
    "    transitions: { BUILT",
    `    # rsa-ignore weakened${reason}\n    transitions: { BUILT`,
  ];
  const meant = comment(": the part is optional now");
  expect(said(read(), read(weaker, meant))).toEqual([]);
  expect(said(read(), read(weaker, comment("")))).toHaveLength(1);
  expect(said(read(meant), read(weaker, meant))).toHaveLength(1);
  expect(compile(read(meant)).notes).toEqual([]);
});

test("the grounds of success are the gates that every way passes", () => {
  const [{ state, facts, judgments, people, claims_alone }] = compile(read()).restsOn;
  const signals = [facts, judgments, people].map((gates) => gates.map(({ at }) => at[0].signal));
  expect([state, signals, claims_alone]).toEqual(["DONE", [["PASSED", "REVIEWED", "BUILT"], ["REVIEWED"], []], false]);
});
