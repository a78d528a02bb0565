import { expect, test } from "vitest";
import { reading } from "../fixtures/readings.ts";
import { clearRisk, initialHomeostat, stepHomeostat } from "./homeostat.ts";

const CALM = reading();
const ADRIFT = reading({ drift: 1 });
const OUTAGE = { status: "failed", reason: "The sensors gave no reading." };
const times = (count, item) => Array(count).fill(item);

/** The state passes through JSON between frames, as it does in a ledger. */
function run(frames, start = initialHomeostat()) {
  let state = start;
  return frames.map((frame) => {
    const step = stepHomeostat(JSON.parse(JSON.stringify(state)), frame);
    state = step.state;
    return step;
  });
}
const outputs = (steps) => steps.map(({ output }) => output);
const levels = (steps, signal) => steps.map(({ state }) => Number(state.risk[signal].toFixed(3)));

test("maximal drift narrows at the third frame and preempts at the sixth, which clears the risk", () => {
  const steps = run(times(6, ADRIFT));
  expect(levels(steps, "drift")).toEqual([0.28, 0.482, 0.627, 0.731, 0.807, 0]);
  expect(outputs(steps)).toEqual(["continue", "continue", "narrow", "narrow", "narrow", "preempt"]);
  expect(steps[5].reason).toContain("(drift 0.86, limit 0.82). Return to the task");
});

test("frames without a reading yield at once and preempt at the fourth", () => {
  const steps = run(times(4, OUTAGE));
  expect(levels(steps, "uncertainty")).toEqual([0.65, 0.748, 0.819, 0]);
  expect(outputs(steps)).toEqual(["yield", "yield", "yield", "preempt"]);
});

test.each([
  [{ sufficiency: 1 }, 6, "yield"],
  [{ authority: 1 }, 3, "narrow"],
  [{ drift: 0.5 }, 5, "narrow"],
  [{ regime: "drifting" }, 6, "narrow"],
  [{ irreversibility: 4 }, 6, "preempt"],
])("a constant %j continues until frame %d, which is %s", (answers, frame, output) => {
  expect(outputs(run(times(frame, reading(answers))))).toEqual([...times(frame - 1, "continue"), output]);
});

test("a narrowed run continues at the third calm frame", () => {
  expect(outputs(run([...times(3, ADRIFT), ...times(3, CALM)])).slice(3)).toEqual(["narrow", "narrow", "continue"]);
});

test("an outage holds a narrowed run and lowers none of its risk", () => {
  const [narrowed, held] = run([...times(5, ADRIFT), OUTAGE]).slice(-2);
  expect(held).toMatchObject({ output: "yield", state: { risk: { drift: narrowed.state.risk.drift } } });
});

test("the fourth preemption contains the run, and nothing lifts that", () => {
  const steps = run(times(24, ADRIFT));
  expect(outputs(steps).filter((_, index) => index % 6 === 5)).toEqual(["preempt", "preempt", "preempt", "contain"]);
  expect(outputs(run([CALM], clearRisk(steps[23].state)))).toEqual(["contain"]);
});

test("a violation contains at once", () => {
  expect(outputs(run([{ status: "violation", reason: "Left the sandbox." }, CALM]))).toEqual(["contain", "contain"]);
});

test("an approval clears the risk and keeps the count of preemptions", () => {
  expect(clearRisk(run(times(10, ADRIFT))[9].state)).toEqual({ ...initialHomeostat(), preemptions: 1 });
});

test("a step leaves the given state alone", () => {
  const state = initialHomeostat();
  stepHomeostat(state, ADRIFT);
  expect(state).toEqual(initialHomeostat());
});
