import { expect, test } from "vitest";
import { check, faultsOf, on } from "../fixtures/skills.ts";

const TEXT = { type: "string", input: true };
const waiting = (at = "context.until", more = {}) => ({
  after: { at, signal: "LATE" },
  ...on({ OK: "DONE", LATE: "DONE", ...more }),
});
const behind = (GO, variables, at) => faultsOf({ A: on({ GO }), WAIT: waiting(at), DONE: {} }, { variables });

test.each([
  ["a text from the input", "WAIT", { until: TEXT }],
  ["a number without bounds", "WAIT", { until: { type: "number", input: true } }],
  ["a number without a `max`", "WAIT", { until: { type: "number", input: true, min: 0 } }],
  [
    "a listed value that is no time",
    "WAIT",
    { until: { ...TEXT, enum: ["2030-01-31T12:00:00Z", "2030-02-30T12:00:00Z"] } },
  ],
])("the only way on is not proved open if its deadline is %s", (_, GO, variables) => {
  expect(behind(GO, variables)).toEqual(["unproven-finish A"]);
});

test.each([
  ["a fixed time", "WAIT", undefined, "'2030-01-31T12:00:00Z'"],
  [
    "a number in range",
    "WAIT",
    { until: { type: "integer", input: true, min: 0, max: 4e12 } },
    "context.until + 60000",
  ],
  [
    "a text from the payload",
    { target: "WAIT", assign: { until: "payload.until" } },
    { until: { type: "string", initial: "" } },
  ],
  [
    "a number from the payload",
    { target: "WAIT", assign: { until: "payload.until" } },
    { until: { type: "number", initial: -1 } },
  ],
  ["context that the caller may set", "WAIT", undefined],
  ["one of some listed times", "WAIT", { until: { ...TEXT, enum: ["2030-01-31T12:00:00Z", "2031-01-31T12:00:00Z"] } }],
])("it is proved open if its deadline is %s", (_, GO, variables, at) => {
  expect(behind(GO, variables, at)).toEqual([]);
});

test("a value that has started a deadline is a time until it changes", () => {
  const states = (edit) => ({
    A: waiting(undefined, { FIX: { target: "B", ...edit } }),
    B: on({ BACK: "A" }),
    DONE: {},
  });
  const variables = { until: TEXT };
  expect(faultsOf(states({}), { variables })).toEqual([]);
  const [finding, ...others] = check(states({ assign: { until: "payload.until" } }), { variables }).findings;
  expect([finding, others]).toMatchObject([
    { code: "unproven-finish", at: "/states/B", help: expect.stringContaining("gives a time") },
    [],
  ]);
});

test("an action's outcome that is refused for its deadline leaves the run where it is", () => {
  const runtime_action = { kind: "expression", expression: "true", on_success: "OK", on_failure: "NO" };
  const states = { A: { runtime_action, ...on({ OK: "WAIT", NO: "WAIT" }) }, WAIT: waiting(), DONE: {} };
  expect(faultsOf(states, { variables: { until: TEXT } })).toContain("unproven-finish A");
});
