// Retries, cancellation and deadlines in the checker, the diagram, `rsa test` and the simulator.
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkModel } from "../../compiler/src/3-check/check.ts";
import { compileManifest } from "../../compiler/src/index.ts";
import { controlsOf } from "../../interpreter/src/front-ends/simulator/controls.ts";
import { simulate } from "../../interpreter/src/front-ends/simulator/simulation.ts";
import { testFromEvents } from "../../interpreter/src/front-ends/skill-tests/from-events.ts";
import { testSkill } from "../../interpreter/src/front-ends/skill-tests/run-tests.ts";
import { modelOf } from "../support/printed.ts";
import { workspaceWith } from "../support/workspace.ts";

const TOP = "variables: { until: { type: string, input: true } }";
const STATES = `
  A: { transitions: { GO: CHARGE } }
  CHARGE:
    runtime_action:
      kind: function
      name: charge
      timeout_ms: 9000
      retry: { attempts: 3, delay: 1m, factor: 2, unless: error.status === 402 }
      cancel_on: [CANCEL, LATE]
      returns: { type: string }
      on_success: PAID
      on_failure: FAILED
    after: { at: context.until, signal: LATE }
    transitions: { PAID: DONE, FAILED: ABORTED, CANCEL: CANCELLED, LATE: EXPIRED }
  DONE:
  ABORTED:
  CANCELLED:
  EXPIRED:`;
const manifest = (states = STATES, top = TOP) => `name: demo\ninitial_state: A\n${top}\nstates:${states}`;
const model = modelOf(manifest());
const codesOf = (text: string) => checkModel(modelOf(text)).findings.map(({ code }) => code);

async function outcomeOf(yaml: string) {
  const w = workspaceWith(STATES, TOP, { "skill.test.yaml": yaml });
  const { diagnostics, tests } = await testSkill(join(w.dir, "skills/demo"));
  return (diagnostics[0] ?? tests[0].failure)?.message ?? "passed";
}

test.each([
  ["an input", manifest(), ["unproven-finish"]],
  [
    "a variable that an earlier step sets",
    manifest(
      STATES.replace(
        "A: { transitions: { GO",
        "A: { transitions: { SET: { target: B, assign: { until: payload.time } } } }\n  B: { transitions: { GO",
      ),
      "variables: { until: { type: string, initial: '' } }",
    ),
    ["unproven-finish"],
  ],
  ["a field of the payload", manifest(STATES, "context_keys: [until]"), []],
])("the checker witnesses every way, with a deadline from %s, and warns if that cannot be mended", (_, text, codes) => {
  expect(codesOf(text)).toEqual(codes);
});

test("no proof rests on an action's end, or on an order of timers that a run need not keep", () => {
  const timed = (after: string, cancels: string) =>
    manifest(
      `
  A:
    runtime_action: { kind: function, name: work, timeout_ms: 9000, cancel_on: [${cancels}], on_success: OK, on_failure: BAD }
    after: [{ delay: 1s, signal: FIRST }, { ${after}, signal: SECOND }]
    transitions: { OK: { target: ABORTED, guard: context.ok }, BAD: ABORTED, FIRST: ABORTED, SECOND: DONE }
  DONE:
  ABORTED:`,
      `${TOP}\ninvariants: [{ state: DONE, only_after: ABORTED }]`,
    );
  const isBroken = (text: string) => codesOf(text).some((code) => code.startsWith("invariant"));
  expect([timed("delay: 2s", ""), timed("delay: 2s", "SECOND"), timed("at: context.until", "")].map(isBroken)).toEqual([
    false,
    true,
    true,
  ]);
});

test.each([
  ["cancel_on: [CANCEL, LATE]", "cancel_on: [CANCLE]", "has no transition for `CANCLE`"],
  ["cancel_on: [CANCEL, LATE]", "cancel_on: [PAID]", "cannot cancel it"],
  ["delay: 1m", "delay: soon", "is not a delay"],
  ["error.status", "context.status", "context"],
  ["at: context.until", "at: 2030-01-01T00:00:00Z", "is an expression"],
  ["at: context.until", `at: "'2030-01-01'"`, "no ISO time with a zone"],
  ["at: context.until", "at: context.until, delay: 1s", "both"],
])("`%s` written as `%s` is an error", (from, to, message) => {
  const { diagnostics } = compileManifest(manifest(STATES.replace(from, to)));
  expect(diagnostics).toMatchObject([{ severity: "error", message: expect.stringContaining(message) }]);
});

test("the chart's page tells of each key", () => {
  const page = JSON.stringify(compileManifest(manifest()));
  for (const text of [
    "up to 3 attempts, and waits 1m",
    "is cancelled by `CANCEL`",
    "must return `string`",
    "At the time `context.until`",
  ])
    expect(page).toContain(text);
});

test.each([
  [
    "{emit: GO, given: {action: failure}, expect: CHARGE}, {given: {time: 1m, action: success}, expect: DONE}",
    "passed",
  ],
  ["{emit: GO, given: {action: failure}}, {given: {time: 59s, action: success}}", "Nothing in this step asks"],
  ["{emit: GO, given: {action: failure}}, {given: {time: 3m, action: [failure, failure]}, expect: ABORTED}", "passed"],
  ["{emit: GO, given: {action: {outcome: failure, error_status: 402}}, expect: ABORTED}", "passed"],
  ["{emit: GO, given: {action: {outcome: success, value: 7}}, expect: ABORTED}", "passed"],
  ["{emit: GO, expect: CHARGE}, {emit: CANCEL, expect: CANCELLED}", "passed"],
  [
    "{emit: GO}, {given: {time: 23h}, expect: CHARGE}, {given: {time: 2030-01-02T00:00:00Z}, expect: EXPIRED}",
    "passed",
  ],
])("a test plays %s", async (steps, outcome) => {
  const yaml = `- {name: t, starts_at: 2030-01-01T00:00:00Z, input: {until: 2030-01-02T00:00:00Z}, steps: [${steps}]}`;
  expect(await outcomeOf(yaml)).toMatch(outcome);
});

const GO = { signal: "GO", payload: "{}" };
const FAILS = { outcome: "Fails" };

test("the simulator offers a running action's ends, its cancellation and the wait", async () => {
  const controls = async (...plays) => controlsOf({ model, witnesses: [] }, await simulate("demo", model, { plays }));
  expect(await controls(GO)).toMatchObject({
    question: { outcomes: [{ consequence: "→ DONE" }, { consequence: "is tried again" }] },
    sendable: [{ signal: "CANCEL" }],
  });
  expect((await controls(GO, FAILS)).waits).toMatchObject([{ delay: "1m" }, { signal: "LATE" }]);
});

test.each([
  [[FAILS, { wait: "1m" }, FAILS, { wait: "2m" }, { outcome: "Succeeds" }], "DONE"],
  [[FAILS, { wait: "1m" }, { signal: "CANCEL", payload: "{}" }], "CANCELLED"],
  [[{ wait: "36000d" }], "EXPIRED"],
])("a simulation of %j is saved as a test that passes", async (plays, end) => {
  const { events } = await simulate("demo", model, { plays: [GO, ...plays] });
  const { yaml, cutShort } = await testFromEvents(model, events, "saved");
  expect([cutShort, await outcomeOf(yaml)]).toEqual([undefined, "passed"]);
  expect(yaml).toContain(`expect: ${end}`);
});
