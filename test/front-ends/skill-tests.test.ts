import { readdirSync } from "node:fs";
import { join } from "node:path";
import schema from "@rsa/schemas/skill-test.schema.json" with { type: "json" };
import { afterEach, describe, expect, test, vi } from "vitest";
import { ACTOR_NAMES, kindOf } from "../../compiler/src/machine/actors/kinds.ts";
import { readSkill } from "../../compiler/src/read.ts";
import { simulate } from "../../interpreter/src/front-ends/simulator/simulation.ts";
import { testFromEvents } from "../../interpreter/src/front-ends/skill-tests/from-events.ts";
import { testSkill } from "../../interpreter/src/front-ends/skill-tests/run-tests.ts";
import { RSA, workspaceWith } from "../support/workspace.ts";

const STATES = `
  A:
    transitions:
      GO: { target: RUN, guard: payload.ok === true, assign: { tries: context.tries + 1 } }
      ASK: { target: DONE, judgment: { type: predicate, criterion: Is it good?, adapter_hint: own, min_confidence: 0.8 } }
      CHECK: { target: GATE, guardFunction: check.js }
      SPLIT: CALL
      WAIT: WAITING
  RUN:
    runtime_action: { kind: function, name: work, timeout_ms: 9000, record_as: work, on_success: OK, on_failure: BAD }
    transitions:
      OK: { target: SURE, guard: context.work.value !== "odd" }
      BAD: A
  SURE:
    runtime_action: { kind: expression, expression: context.work.value === 7, on_success: SEVEN, on_failure: OTHER }
    transitions: { SEVEN: DONE, OTHER: A }
  GATE:
    human_gate: { type: approval, signals: { ship: USER_APPROVED, stop: USER_REJECTED }, require_person: true }
    transitions: { USER_APPROVED: DONE, USER_REJECTED: A }
  CALL:
    call: { skill: ../child, for_each: context.items, input: { n: item }, record_as: all, on_success: JOINED, on_failure: LOST }
    transitions: { JOINED: DONE, LOST: A }
  WAITING:
    initial_substate: EARLY
    after: { delay: 1h, signal: EXPIRED }
    transitions: { EXPIRED: A }
    substates:
      EARLY: { transitions: { NEXT: WAITING.LATE } }
      LATE: { after: { delay: 50m, signal: TICK }, transitions: { TICK: DONE } }
  DONE:`;

const CHILD = `name: child
initial_state: WORK
variables: { n: { type: integer, input: true, output: true } }
states: { WORK: { transitions: { END: DONE, QUIT: ABORTED } }, DONE: {}, ABORTED: {} }`;

function tested() {
  const w = workspaceWith(
    STATES,
    "variables: { tries: { type: integer, initial: 0 }, items: { type: array, input: true, initial: [1, 2] } }",
    { "check.js": 'export default () => { throw new Error("It ran."); };' },
  );
  w.write("skills/child/skill.yaml", CHILD);
  const dir = join(w.dir, "skills/demo");
  async function outcome(text) {
    w.write("skills/demo/skill.test.yaml", text);
    const { diagnostics, tests } = await testSkill(dir);
    return diagnostics[0] ?? tests[0].failure ?? "passed";
  }
  const steps = (list, input = "{}") =>
    outcome(`- name: t\n  input: ${input}\n  steps:\n${list.map((one) => `    - ${one}\n`).join("")}`);
  return { w, dir, outcome, steps };
}

const GO = "emit: GO, payload: {ok: true}";

afterEach(() => vi.useRealTimers());

test.each([
  ["an action", [`{${GO}, given: {action: failure}, expect: A, context: {tries: 1, work.outcome: failure}}`]],
  [
    "its result, and an expression that reads it",
    [`{${GO}, given: {action: {outcome: success, value: 7}}, expect: DONE}`],
  ],
  [
    "a paused action",
    [
      `{${GO}, given: {action: {outcome: success, value: odd}}, paused: odd, expect: RUN}`,
      "{resume: true, given: {action: failure}, expect: A}",
    ],
  ],
  [
    "a judge",
    [
      "{emit: ASK, given: {judge: no}, refused: answered no}",
      "{emit: ASK, given: {judge: {verdict: true, probability: 0.89}}, refused: ≥ 0.9}",
      "{emit: ASK, given: {judge: {error: It broke.}}, refused: It broke.}",
      "{emit: ASK, given: {judge: true}, expect: DONE}",
    ],
  ],
  [
    "a module and a person",
    [
      "{emit: CHECK, given: {module: {passed: false, reason: Too big.}}, refused: Too big}",
      "{emit: CHECK, given: {module: {passed: true, updates: {size: 3}}}, expect: GATE, context: {size: 3}}",
      "{given: {person: {choice: ship, relayed: true}}, refused: needs a person}",
      "{given: {person: {choice: ship, feedback: Fine.}}, expect: DONE, context: {user_feedback: Fine.}}",
    ],
  ],
  [
    "children",
    [
      "{emit: SPLIT, expect: CALL}",
      "{given: {children: failure}, expect: A, context: {all.0.state: ABORTED}}",
      "{emit: SPLIT, given: {children: success}, expect: DONE, context: {all.1.output: {n: 2}}}",
    ],
  ],
  [
    "time, in the order of the deadlines",
    [
      "{emit: WAIT}",
      "{given: {time: 20m}, emit: NEXT, expect: WAITING}",
      "{given: {time: 39m}, expect: WAITING.LATE}",
      "{given: {time: 1d}, emit: NEXT, refused: A does not take}",
      "{emit: WAIT}",
      "{emit: NEXT}",
      "{given: {time: 50m}, expect: DONE}",
    ],
  ],
])("a test gives %s", async (_, list) => {
  expect(await tested().steps(list)).toBe("passed");
});

test("a call that the skill itself settles asks for no children", async () => {
  const { steps } = tested();
  expect(await steps(["{emit: SPLIT, expect: DONE}"], "{items: []}")).toBe("passed");
  expect(await steps(["{emit: SPLIT, expect: A}"], "{items: [one]}")).toBe("passed");
  expect(await steps(["{emit: SPLIT, given: {children: success}, expect: A}"], "{items: [1, two]}")).toBe("passed");
});

test.each([
  ["{emit: GO, expect: A}", "The signal was refused"],
  ["{emit: WAIT, expect: DONE}", "The run is in WAITING.EARLY, not DONE"],
  ["{emit: WAIT, expect: EARLY}", "no state `EARLY`"],
  ["{emit: WAIT, refused: anything}", "Nothing was refused"],
  ["{emit: GO, refused: something else}", "but not for `something else`"],
  ["{emit: WAIT, context: {tries: 1}}", "context.tries is 0, not 1"],
  [`{${GO}, expect: RUN}`, "RUN needs an answer for `action`"],
  ["{emit: CHECK, refused: It ran}", "A needs an answer for `module`"],
  [`{${GO}, given: {action: {outcome: success, value: odd}}}`, "The run is paused in RUN"],
  [`{${GO}, given: {action: [failure, success]}}`, "Nothing in this step asks for `action: success`"],
  ["{emit: GO, given: {action: failure}, refused: ok}", "Nothing in this step asks for `action: failure`"],
  ["{emit: WAIT, given: {children: success}}", "Nothing in this step asks for `children: success`"],
  ["{emit: WAIT, given: {time: 1h}}", "No timer runs in A"],
  ["{emit: WAIT, given: {person: true}}", "A is no human gate"],
  ["{emit: ASK, given: {judge: maybe}}", "is no answer in A"],
  ["{emit: SPLIT, given: {children: {ends: [{state: DONE}]}}}", "the call starts 2"],
  ["{emit: SPLIT, given: {children: {ends: [{state: ABORTED, output: {n: x}}]}}}", "output.n"],
  ["{interrupt: preempt}", "There is no preempt from A"],
  ["{emit: WAIT, expcet: DONE}", "Did you mean `expect`"],
  ["{emit: WAIT, then: DONE}", "Unknown key `then`"],
  ["{emit: WAIT, expect: }", "`expect` is empty"],
  ["{emit: GO, given: {action: failed}}", "must be `success`, `failure`"],
  ["{payload: {ok: true}}", "a payload, and no signal"],
  ["{given: {time: 5}}", "is not a time"],
])("the step %s fails on its line", async (step, message) => {
  const found = await tested().steps(["{expect: A}", step]);
  expect(found).toMatchObject({ line: 5, severity: "error", message: expect.stringContaining(message) });
});

test("a file that holds no list of tests, or an input that the skill refuses, does not pass", async () => {
  const { w, dir, outcome, steps } = tested();
  expect((await outcome("# Nothing yet.\n")).message).toBe("The file holds no test.");
  expect((await outcome("name: t\nsteps: []")).message).toContain("a list of tests");
  expect(await steps(["{expect: A}"], "{tries: 3}")).toMatchObject({
    line: 2,
    message: expect.stringContaining("tries"),
  });
  w.write("skills/demo/skill.tests.yml", "");
  expect((await testSkill(dir)).diagnostics[0].message).toBe("`skill.tests.yml` is not read.");
});

test("the schema knows each kind of actor", () => {
  const keys = [...ACTOR_NAMES.map((name) => kindOf(name).given.key), "person", "time"];
  expect(Object.keys(schema.definitions.given.properties).sort()).toEqual(keys.sort());
});

test.each(readdirSync("skills"))("the tests of %s pass", async (name) => {
  const { diagnostics, tests, transitions, untested } = await testSkill(join("skills", name));
  expect([...diagnostics, ...tests.flatMap(({ failure }) => failure ?? [])]).toEqual([]);
  expect(untested.length).toBeLessThanOrEqual(transitions / 4);
});

test("rsa test names the line that fails and the transitions that no test takes, and writes no ledger", async () => {
  const { w, steps } = tested();
  const rsa = (...args) => w.launch(process.execPath, [RSA, "test", ...args]).ended;
  expect(await rsa()).toMatchObject({ code: 2, stderr: expect.stringContaining("There is no skill.test.yaml") });
  await steps(["{emit: WAIT}"]);
  const passing = await rsa();
  expect(passing).toMatchObject({ code: 0, stdout: expect.stringContaining("1 of 1 test passed, and took 1 of 16") });
  expect(passing.stdout).toContain("skills/demo/skill.yaml:7 untested: GO from A to RUN");
  await steps(["{emit: WAIT, expect: DONE}"]);
  expect(await rsa("demo")).toMatchObject({ code: 1, stdout: expect.stringContaining("skill.test.yaml:4:") });
  expect((await rsa("skills", "--format", "github")).stdout).toMatch(
    /^::error file=skills\/demo\/skill.test.yaml,line=4,/,
  );
  expect(w.has(".rsa")).toBe(false);
});

describe("saving", () => {
  test("a stored run, with each kind of answer, as a test that passes and that an edit then fails", async () => {
    const { w, dir } = tested();
    w.write("skills/demo/check.js", "export default () => true;");
    const results = ["odd", 3, 7];
    const own = { name: "own", judge: async () => ({ answers: { verdict: { verdict: true, confidence: 0.5 } } }) };
    const interpreter = w.interpreter({ adapters: [own], actions: { work: () => results.shift() } });
    vi.useFakeTimers({ toFake: ["Date"] });
    const run = await interpreter.start("demo", { input: { items: [5] } });
    const send = (type, payload) => run.emit({ type, payload });
    await send("GO", { ok: "yes: no\n# two lines" });
    await send("ASK");
    await send("CHECK");
    await run.respond({ choice: "stop", feedback: "Not yet." }, { fromPerson: true });
    const [child] = (await send("SPLIT")).view.children;
    await (await interpreter.open(child.skill, { job: child.run_id })).emit({ type: "QUIT" });
    await send("WAIT");
    vi.advanceTimersByTime(20 * 60_000);
    await send("NEXT");
    vi.advanceTimersByTime(45 * 60_000);
    await send("GO", { ok: true });
    await run.resume();
    expect((await send("GO", { ok: true })).view.state).toBe("DONE");
    vi.useRealTimers();

    const mine = "# Mine.\r\n  - {name: first, steps: [{emit: WAIT}]}";
    w.write("skills/demo/skill.test.yaml", mine);
    const saved = await w.rsa("test", "--save", "It: goes on", "--json");
    expect(saved.json()).toEqual({ file: join(dir, "skill.test.yaml"), steps: 11 });
    expect(w.read("skills/demo/skill.test.yaml").startsWith(mine)).toBe(true);
    expect((await testSkill(dir)).tests).toEqual(["first", "It: goes on"].map((name) => ({ name, passed: true })));
    expect(await w.rsa("test", "--save", "first")).toMatchObject({ code: 2, stderr: expect.stringContaining("named") });

    w.write("skills/demo/skill.yaml", w.read("skills/demo/skill.yaml").replace("0.8", "0.4"));
    expect((await testSkill(dir)).tests[1].failure.message).toContain("Nothing was refused");
  });

  test("a simulation, up to the question that is still open", async () => {
    const { model } = readSkill(tested().dir);
    const go = { signal: "GO", payload: '{"ok": true}' };
    const { events } = await simulate("demo", model, { input: "{}", plays: [go, { outcome: "Fails" }, go] });
    expect(await testFromEvents(model, events, "Retry")).toEqual({
      steps: 1,
      cutShort: expect.stringContaining("no answer to: calls work"),
      yaml: expect.stringMatching(/^- name: Retry\n {2}steps:\n.*emit: GO.*action: failure.*expect: A.*tries: 1/s),
    });
  });
});
