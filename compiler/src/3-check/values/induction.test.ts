import { expect, test } from "vitest";
import { stepsSoFar } from "../../machine/guards/closures.ts";
import { check, on } from "../fixtures/skills.ts";

const variables = {
  sum: { type: "number", initial: 0 },
  tries: { type: "integer", initial: 1 },
  limit: { type: "integer", input: true, initial: 2, min: 1 },
  ratio: { type: "number", input: true, initial: 1.5, min: 1 },
  votes: { type: "array", initial: [] },
  risk: { type: "string", enum: ["low", "high"], initial: "low" },
};
const isProved = (invariant, states) =>
  !check({ DONE: {}, ...states }, { variables, invariants: [invariant] }).findings.some(({ code }) =>
    code.includes("invariant"),
  );
const ADD = { sum: "context.sum + payload.cost" };
const TRY = { tries: "context.tries + 1" };

test.each([
  ["context.sum <= 100", "context.sum + payload.cost <= 100", ADD, true],
  ["context.sum <= 100", "context.sum + payload.cost <= 101", ADD, false],
  ["context.sum <= 100", "context.sum <= 100", ADD, false],
  ["context.sum >= 1", "context.sum + payload.cost >= 1", ADD, false],
  ["context.tries <= context.limit", "context.tries < context.limit", TRY, true],
  ["context.tries <= context.limit", "context.tries <= context.limit", TRY, false],
  ["context.tries <= context.limit", "context.tries < context.limit", { tries: "context.tries + 2" }, false],
  ["context.tries <= context.ratio", "context.tries < context.ratio", TRY, false],
  ["context.risk === 'low'", "payload.risk === 'low'", { risk: "payload.risk" }, true],
  ["context.risk === 'low'", "payload.other === 'low'", { risk: "payload.risk" }, false],
  ["context.votes.length <= 2", "payload.votes.length <= 2", { votes: "payload.votes" }, true],
])("%s behind the guard %s and %j is proved: %s", (always, guard, assign, proved) => {
  expect(isProved({ always }, { A: on({ GO: { target: "A", guard, assign }, END: "DONE" }) })).toBe(proved);
});

const rated = (B = {}, A = {}) => ({
  A: { ...A, ...on({ RATE: { target: "A", assign: ADD }, OK: { target: "B", guard: "context.sum >= 8" } }) },
  B: { ...on({ END: "DONE" }), ...B },
});
const LOWER = [{ assign: { sum: "context.sum - 1" } }];

test.each([
  ["nothing else", rated(), true],
  ["another way in", rated(on({ END: "DONE", AGAIN: { target: "B", assign: ADD } })), false],
  ["an entry hook", rated({ on_enter: LOWER }), false],
  ["an exit hook", rated({}, { on_exit: LOWER }), false],
])("what a guard has seen holds in later states, with %s: %#", (_, states, proved) => {
  expect(isProved({ state: "DONE", always: "context.sum >= 8" }, states)).toBe(proved);
});

test("a guard says nothing of context that a guard module can change before it is assigned", () => {
  const GO = { target: "DONE", guard: "context.n < 5", guardFunction: "gate.js", assign: { sum: "context.n" } };
  expect(isProved({ always: "context.sum < 5" }, { A: on({ GO }) })).toBe(false);
});

test("a guard that tells the two zeros apart says nothing of the stored one", () => {
  const GO = { target: "DONE", guard: "1 / payload.n < 0", assign: { sum: "payload.n" } };
  expect(isProved({ state: "DONE", always: "1 / context.sum < 0" }, { A: on({ GO }) })).toBe(false);
});

test("no payload is sought for counters that only feed each other", () => {
  const counters = { a: { type: "integer", initial: 0, max: 3 }, b: { type: "number", initial: 1, max: 2 } };
  const states = {
    A: on({
      UP: { target: "A", assign: { a: "context.a + 1" } },
      SWAP: { target: "A", assign: { a: "context.b", b: "context.a" } },
      END: { target: "DONE", guard: "context.a > context.b && context.b > 2" },
    }),
    DONE: {},
  };
  const before = stepsSoFar();
  expect(check(states, { variables: counters }).findings.map(({ code }) => code)).toContain("dead-transition");
  expect(stepsSoFar() - before).toBeLessThan(20_000);
});
