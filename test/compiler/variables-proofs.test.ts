import fc from "fast-check";
import { expect, test } from "vitest";
import { createActor, fromPromise, SimulatedClock } from "xstate";
import { checkModel } from "../../compiler/src/3-check/check.ts";
import { engineOf } from "../../compiler/src/machine/engine/engine.ts";
import { evaluate } from "../../compiler/src/machine/guards/evaluate.ts";
import { chartOf, isWithin } from "../../compiler/src/machine/model/chart.ts";
import { countingManifests, MODES, SIGNALS } from "../support/counting-skills.ts";
import { atRest, loadPrinted, modelOf } from "../support/printed.ts";

const RUNS = Number(process.env.RSA_PROPERTY_RUNS ?? 40);
const modelFrom = (manifest) => modelOf(manifest, { "gate.js": "" });

/** Each way in which a step can come to rest, with all that it did. */
function settled(engine, step, trace = step.trace) {
  if (!step.waitingFor) return step.runaway ? [] : [{ step, moves: trace.filter(({ kind }) => kind === "move") }];
  if (trace.length > 40) return [];
  return [true, false].flatMap((passed) => {
    const next = engine.answer(step, { output: { passed } });
    return settled(engine, next, [...trace, ...next.trace]);
  });
}

/** The manual's words for an invariant, on the list of what a run has entered and taken. */
function isBroken({ state, onlyAfter, bySignal, since }, groups) {
  let met = false;
  for (const { signal, entered } of groups) {
    if (bySignal && signal === onlyAfter) met = true;
    const counts = (path) => !bySignal && path === onlyAfter;
    let due = false;
    const late = since !== undefined && isWithin(since, state);
    for (const path of entered) {
      if (path === since && !(late && entered.includes(state))) met = false;
      if (counts(path)) met = true;
      due ||= path === state;
    }
    if (due && !met) return true;
    if (due && entered.includes(since))
      met = (!bySignal && entered.slice(entered.indexOf(since)).includes(onlyAfter)) || (!late && met);
  }
  return false;
}

/** Tries every input, signal, answer and order of timers. */
function allRuns(model) {
  const [engine, chart] = [engineOf(model), chartOf(model)];
  const found = { taken: new Set(), entered: new Set(["A"]), broken: new Set() };
  const seen = new Set();
  const queue = [];
  const timersOf = (states) => states.flatMap(({ path, timers = [] }) => timers.map((timer) => ({ ...timer, path })));

  function visit(first, before) {
    for (const { step, moves } of settled(engine, first)) {
      let { groups, timers } = before;
      for (const { from, to, signal, transition } of moves) {
        const { entries } = chart.crossing(from, to);
        groups = [...groups, { signal, entered: entries.map(({ path }) => path) }];
        timers = [...timers.filter(({ path }) => isWithin(to, path)), ...timersOf(entries)];
        found.taken.add(transition.at);
        for (const { path } of entries) found.entered.add(path);
      }
      const { state, context } = step.position;
      for (const one of model.invariants) if (isBroken(one, groups)) found.broken.add(one.at);
      for (const one of model.assertions ?? [])
        if (isWithin(state, one.state ?? state) && !evaluate(one.always, { context }).value) found.broken.add(one.at);
      const owed = model.invariants.map((one) => isBroken(one, [...groups, { entered: [one.state] }]));
      const key = JSON.stringify([step.position, timers, owed]);
      if (!seen.has(key)) queue.push({ step, groups, timers });
      seen.add(key);
    }
  }

  for (const mode of MODES)
    visit(engine.start({ mode }), { groups: [{ entered: ["A"] }], timers: timersOf([chart.state("A")]) });
  for (const run of queue) {
    for (const type of SIGNALS)
      for (const mode of MODES) visit(engine.send(run.step, { type, payload: { mode } }), run);
    for (const [index, timer] of run.timers.entries()) {
      if (run.timers.slice(0, index).some(({ delayMs }) => delayMs <= timer.delayMs)) continue;
      visit(engine.send(run.step, { type: timer.signal, origin: "timer" }), {
        ...run,
        timers: run.timers.toSpliced(index, 1),
      });
    }
  }
  return found;
}

test("what the checker says of variables, history and timers holds in every run", () => {
  const verdicts = { proved: 0, violated: 0, unproven: 0, dead: 0 };
  fc.assert(
    fc.property(countingManifests, (manifest) => {
      const model = modelFrom(manifest);
      const { findings } = checkModel(model);
      const { taken, entered, broken } = allRuns(model);
      const placesOf = (...codes) => findings.filter(({ code }) => codes.includes(code)).map(({ at }) => at);
      for (const at of placesOf("dead-transition", "shadowed-transition")) {
        expect(taken).not.toContain(at.replace(/\/(guard|assign)$/, ""));
        verdicts.dead++;
      }
      for (const { path, at } of model.states)
        if (placesOf("unreachable-state").includes(at)) expect(entered).not.toContain(path);
      for (const { at } of [...model.invariants, ...(model.assertions ?? [])]) {
        const verdict = placesOf("invariant-violated").includes(at)
          ? "violated"
          : placesOf("unproven-invariant").includes(at)
            ? "unproven"
            : "proved";
        if (verdict !== "unproven") expect([at, broken.has(at)]).toEqual([at, verdict === "violated"]);
        verdicts[verdict]++;
      }
    }),
    { seed: 14, numRuns: RUNS, endOnFailure: RUNS > 100 },
  );
  expect(Math.min(verdicts.proved, verdicts.violated, verdicts.dead)).toBeGreaterThan(RUNS / 4);
  expect(verdicts.unproven).toBeLessThan(RUNS / 4);
});

test("a generated machine assigns, remembers and keeps time as the engine does", async () => {
  const steps = fc.array(fc.record({ type: fc.constantFrom(...SIGNALS), mode: fc.constantFrom(...MODES, "odd") }), {
    minLength: 10,
    maxLength: 10,
  });
  await fc.assert(
    fc.asyncProperty(countingManifests, steps, async (manifest, signals) => {
      const model = modelFrom(manifest);
      const engine = engineOf(model);
      const guardModule = fromPromise(async () => ({ passed: true }));
      const actor = createActor(loadPrinted(model).machine.provide({ actors: { guardModule } }), {
        input: { mode: "quick" },
        clock: new SimulatedClock(),
      }).start();
      let step = engine.start({ mode: "quick" });
      for (const { type, mode } of signals) {
        step = engine.send(engine.restore(step.position), { type, payload: { mode } });
        while (step.waitingFor) step = engine.answer(step, { output: { passed: true } });
        if (step.runaway) return;
        actor.send({ type, payload: { mode } });
        const snapshot = await atRest(actor);
        const { $pending: _, $history, ...context } = snapshot.context;
        expect(snapshot.matches(step.position.state)).toBe(true);
        expect([context, $history]).toEqual([step.position.context, step.position.history]);
      }
    }),
    { seed: 14, numRuns: Math.ceil(RUNS / 3), endOnFailure: RUNS > 100 },
  );
});
