import { expect, test } from "vitest";
import { check, faultsOf, on } from "./fixtures/skills.ts";

const variables = { sum: { type: "number", initial: 0 } };
const adding = (guard, enough) => ({
  A: on({
    ADD: { target: "A", guard, assign: { sum: "context.sum + payload.cost" } },
    END: { target: "DONE", guard: enough },
    QUIT: "ABORTED",
  }),
  DONE: {},
  ABORTED: {},
});

test.each([
  [undefined, "context.sum >= 8", [8]],
  ["payload.cost > 0 && payload.cost <= 10", "context.sum >= 35", [5, 10, 10, 10]],
  ["payload.cost < 0 && payload.cost > -4", "context.sum <= -6", [-3, -3]],
])("a sum that grows under the guard %s gets to %s", (guard, enough, costs) => {
  const { findings, witnesses } = check(adding(guard, enough), { variables });
  const { steps } = witnesses.find(({ signal }) => signal === "END");
  expect([findings, steps.flatMap(({ payload }) => payload.cost ?? [])]).toEqual([[], costs]);
});

test("a row of counted loops is proved to end, unless one can count past its way out", () => {
  const names = Array.from({ length: 12 }, (_, index) => `n${index}`);
  const stateOf = (index) => (index === 0 ? "A" : index === names.length ? "DONE" : `S${index}`);
  const row = (faulty) =>
    Object.fromEntries(
      names.map((name, index) => {
        const guard = `context.${name} < ${index === faulty ? 2 : 3}`;
        const AGAIN = { target: stateOf(index), guard, assign: { [name]: `context.${name} + 1` } };
        const NEXT = { target: stateOf(index + 1), guard: index === faulty ? guard : `context.${name} >= 3` };
        return [stateOf(index), on({ AGAIN, NEXT })];
      }),
    );
  const counters = { variables: Object.fromEntries(names.map((name) => [name, { type: "integer", initial: 0 }])) };
  expect(faultsOf({ ...row(), DONE: {} }, counters)).toEqual([]);
  expect(faultsOf({ ...row(5), DONE: {} }, counters)).toEqual(["trap-state S5"]);
});
