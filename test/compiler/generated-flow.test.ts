import { expect, test } from "vitest";
import { createActor, fromPromise, SimulatedClock } from "xstate";
import { checkModel } from "../../compiler/src/3-check/check.ts";
import { callerModel } from "../support/caller.ts";
import { loadPrinted } from "../support/printed.ts";

const { machine } = loadPrinted(callerModel());
const HOUR = 3_600_000;
const tick = () => new Promise((resolve) => setImmediate(resolve));

/** A machine at its call, whose actors end when the test says so. */
function building(tasks = [{ title: "one", level: "low" }]) {
  const asked = { call: [], guardModule: [], runtimeAction: [] };
  const waiting = (name) =>
    fromPromise(({ input, signal }) => new Promise((end) => asked[name].push({ input, signal, end })));
  const actors = Object.fromEntries(Object.keys(asked).map((name) => [name, waiting(name)]));
  const clock = new SimulatedClock();
  const actor = createActor(machine.provide({ actors }), { input: { depth: "full" }, clock }).start();
  actor.send({ type: "PLANNED", payload: { tasks } });
  const end = (name, output) => {
    asked[name].at(-1).end(output);
    return tick();
  };
  return { actor, asked, clock, end, isIn: (state) => actor.getSnapshot().matches(state) };
}

const children = (summary) => [{ run_id: "1", state: "DONE", output: { summary } }];

test("a call gets each child's input, and its result is recorded", async () => {
  const { actor, asked, end, isIn } = building();
  expect(asked.call.map(({ input }) => input)).toEqual([
    { skill: "task", inputs: [{ goal: "one" }], concurrency: 1, succeedsIn: ["DONE"] },
  ]);
  actor.send({ type: "BUILT" });
  expect(isIn("BUILD")).toBe(true);
  await end("call", { outcome: "success", children: children("ok") });
  expect([isIn("DONE"), actor.getSnapshot().context.built]).toEqual([true, children("ok")]);
});

test("no items are a success at once", () => {
  const { asked, isIn } = building([]);
  expect([isIn("DONE"), asked.call]).toEqual([true, []]);
});

test("a move to itself starts the call again only on an outcome, and leaving stops it", async () => {
  const { asked, clock, end } = building();
  clock.increment(HOUR);
  expect(asked.call).toHaveLength(1);
  await end("call", { outcome: "failure", children: [] });
  expect(asked.call.map(({ signal }) => signal.aborted)).toEqual([false, false]);
  for (let day = 0; day < 42; day++) clock.increment(24 * HOUR);
  expect(asked.call[1].signal.aborted).toBe(true);
});

test("a delay beyond setTimeout's range is waited out", () => {
  const { clock, isIn } = building();
  for (let hour = 1; hour < 40 * 24; hour++) clock.increment(HOUR);
  expect(isIn("BUILD")).toBe(true);
  clock.increment(2 * HOUR);
  expect(isIn("ABORTED")).toBe(true);
});

test("a call's outcome waits for a gate that is being decided", async () => {
  const { actor, end, isIn } = building();
  actor.send({ type: "ABANDON" });
  await end("call", { outcome: "success", children: children("ok") });
  expect(isIn("BUILD")).toBe(true);
  await end("guardModule", { passed: false });
  expect(isIn("DONE")).toBe(true);
});

test.each([
  ["success", "DONE"],
  ["failure", "ABORTED"],
])("a timer waits for the action, whose %s comes first", async (outcome, state) => {
  const { clock, end, isIn } = building();
  await end("call", { outcome: "success", children: children("so so") });
  clock.increment(HOUR);
  expect(isIn("CHECK")).toBe(true);
  await end("runtimeAction", { kind: "path_exists", outcome });
  expect(isIn(state)).toBe(true);
});

test("the checker finds a witness for each of those ways", () => {
  expect(checkModel(callerModel()).findings).toEqual([]);
});
