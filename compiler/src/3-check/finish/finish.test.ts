import { expect, test } from "vitest";
import { check, faultsOf, on } from "../fixtures/skills.ts";

const variables = (declared) => ({ variables: declared });
const stored = (name, exits) => ({
  A: on({ SET: { target: "B", assign: { [name]: `payload.${name}` } } }),
  B: on(exits),
  DONE: {},
});
const score = variables({ score: { type: "integer", initial: 0 } });
const ship = { target: "DONE", guard: "context.score >= 50" };
const command = {
  kind: "command",
  command: "make",
  timeout_ms: 1,
  record_as: "got",
  on_success: "OK",
  on_failure: "NO",
};

test("a payload that shuts the only exit is a trap, with its run", () => {
  const [trap, ...others] = check(stored("score", { SHIP: ship }), score).findings;
  expect([trap.code, others, trap.run.steps[0].payload.score < 50]).toEqual(["trap-state", [], true]);
});

test.each([
  ["a way back", { SHIP: ship, BACK: "A" }],
  ["guards that leave no value out", { SHIP: ship, DROP: { target: "DONE", guard: "context.score < 50" } }],
  ["a payload that can repeat the value", { SHIP: { target: "DONE", guard: "payload.score === context.score" } }],
  ["a payload that can differ from it", { SHIP: { target: "DONE", guard: "payload.score !== context.score" } }],
])("%s is a way out", (_, exits) => expect(faultsOf(stored("score", exits), score)).toEqual([]));

test("a guard on the way in can keep the exit open", () => {
  const A = on({ SET: { target: "B", guard: "payload.score >= 60", assign: { score: "payload.score" } } });
  expect(faultsOf({ ...stored("score", { SHIP: ship }), A }, score)).toEqual([]);
});

test("other context that shuts the only exit is a warning", () => {
  const states = { A: on({ GO: "B" }), B: on({ GO: { target: "DONE", guard: "context.ready === true" } }), DONE: {} };
  expect(faultsOf(states)).toEqual(["unproven-finish B"]);
  expect(faultsOf(states, { context_keys: ["ready"] })).toEqual([]);
});

test("a loop over a list of any length can finish, unless it does not step on", () => {
  const top = variables({ at: { type: "integer", initial: 0 }, tasks: { type: "array", input: true } });
  const loop = (at) => ({
    A: on({ NEXT: [{ target: "B", guard: "context.at < context.tasks.length" }, "DONE"] }),
    B: on({ BUILT: { target: "A", assign: { at } } }),
    DONE: {},
  });
  expect(faultsOf(loop("context.at + 1"), top)).toEqual([]);
  expect(faultsOf(loop("context.at + 0"), top).join()).toMatch(/unproven-finish|trap-state/);
});

test("an assignment that is sure to fit holds no run up", () => {
  const top = variables({ log: { type: "array", items: { type: "string" }, initial: [] } });
  const GO = { target: "DONE", assign: { log: "[...context.log, payload.note]" } };
  expect(faultsOf({ A: on({ GO }), DONE: {} }, top)).toEqual([]);
});

test("a guard on a variable that a command's output sets has a witness", () => {
  const top = variables({ count: { type: "integer", initial: 0 } });
  const A = {
    runtime_action: command,
    ...on({ OK: { target: "B", assign: { count: "Number(context.got.output)" } }, NO: "DONE" }),
  };
  const B = on({ MANY: { target: "C", guard: "context.count > 3" }, FEW: "DONE" });
  expect(faultsOf({ A, B, C: on({ GO: "DONE" }), DONE: {} }, top)).toEqual([]);
});

test("what lies behind an unproven transition draws no warning of its own", () => {
  const A = on({ GO: { target: "B", guard: "Math.sin(payload.x) > 2" }, STOP: "DONE" });
  expect(faultsOf({ A, B: on({ GO: "C" }), C: on({ GO: "DONE" }), DONE: {} })).toEqual([
    "unproven-transition A/transitions/GO/guard",
  ]);
});
