import { expect, test } from "vitest";
import { compileManifest } from "../../index.ts";
import { check, faultsOf, on } from "../fixtures/skills.ts";

const NEVER = "payload.n > 5 && payload.n < 3";

test("a dead guard on the only way on is no trap, and only the first state behind it is an error", () => {
  const states = { A: on({ GO: "B" }), B: on({ GO: { target: "C", guard: NEVER }, BACK: "A" }), C: on({ GO: "D" }) };
  const { findings } = check({ ...states, D: on({ GO: "DONE", BACK: "C" }), DONE: {} });
  expect(findings.map(({ message }) => message)).toEqual([
    "The guard of `GO` in `B` can never be true.",
    "No run can enter `C`: `GO` in `B` leads to it, but is never taken. That also cuts off `D`, `DONE`.",
  ]);
});

test("each island is reported once, at the state where it begins", () => {
  const islands = {
    X: on({ GO: "Y" }),
    Y: on({ GO: "X" }),
    W: on({ GO: "Y" }),
    P: on({ GO: "Q" }),
    Q: on({ GO: "P" }),
  };
  expect(faultsOf({ A: on({ GO: "DONE" }), DONE: {}, ...islands })).toEqual([
    "unreachable-state W",
    "unreachable-state P",
  ]);
});

test("each loop without a way out is reported once, and what leads to it is not", () => {
  const loops = { B: on({ L: "X", R: "Z" }), X: on({ GO: "Y" }), Y: on({ GO: "X" }), Z: on({ GO: "Z" }) };
  expect(faultsOf({ A: on({ GO: "B", END: "DONE" }), DONE: {}, ...loops })).toEqual(["trap-state X", "trap-state Z"]);
});

test("a child that cannot succeed is not blamed on its caller", () => {
  const skill = (name, states) =>
    JSON.stringify({ name, initial_state: "A", states: { ...states, DONE: {}, ERROR: {} } });
  const call = { skill: "child", on_success: "OK", on_failure: "NO" };
  const { diagnostics } = compileManifest(skill("parent", { A: { call, ...on({ OK: "DONE", NO: "ERROR" }) } }), {
    files: { "child/skill.yaml": skill("child", { A: on({ GO: { target: "DONE", guard: NEVER }, QUIT: "ERROR" }) }) },
  });
  expect(new Set(diagnostics.map(({ file }) => file))).toEqual(new Set(["child/skill.yaml"]));
});

test("a skill that cannot start gets one warning, which says why", () => {
  const A = { after: { at: "context.until", signal: "LATE" }, ...on({ GO: "DONE", QUIT: "DONE", LATE: "DONE" }) };
  const { findings } = check({ A, DONE: {} }, { variables: { until: { type: "string", initial: "soon" } } });
  expect(findings).toMatchObject([{ at: "/initial_state", message: expect.stringContaining('is "soon"') }]);
});
