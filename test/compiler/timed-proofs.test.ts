import fc from "fast-check";
import { expect, test } from "vitest";
import { checkModel } from "../../compiler/src/3-check/check.ts";
import { engineOf } from "../../compiler/src/machine/engine/engine.ts";
import { chartOf, isWithin, timersAndDeadlinesOf } from "../../compiler/src/machine/model/chart.ts";
import { modelOf } from "../support/printed.ts";
import { timedManifests } from "../support/timed-skills.ts";

const SIGNALS = ["OK", "BAD", "STOP", "SLOW", "LATE", "DUE"];
const LEAVES = ["P.Y", "P.REST", "END.DONE"];

/** Each step at which the machine rests or runs an action after this one, with the moves that led there. */
function settled(engine, step, trace = step.trace) {
  if (!step.waitingFor?.transition) return [{ step, moves: trace.filter(({ kind }) => kind === "move") }];
  return ["passed", "failed"].flatMap((outcome) => {
    const next = engine.answer(step, { output: { outcome } });
    return settled(engine, next, [...trace, ...next.trace]);
  });
}

/** Tries every signal, outcome and order of timers. `without` has "LEAF SIGNAL" where a run got there without it. */
function allRuns(model) {
  const [engine, chart] = [engineOf(model), chartOf(model)];
  const found = { taken: new Set(), without: new Set() };
  const queue = new Map([["", { step: engine.start({}), timers: [], sent: [] }]]);
  for (const run of queue.values()) {
    const { step } = run;
    const free = run.timers.filter(({ signal }) => !step.waitingFor || chart.cancels(signal, step.position.state));
    const next = free.filter((timer, index) => !free.slice(0, index).some(({ delayMs }) => delayMs <= timer.delayMs));
    const causes = [
      ...["GO", "STOP"].map((type) => [engine.send(step, { type, payload: { ok: true } })]),
      ...(step.waitingFor ? ["success", "failure"] : []).map((outcome) => [
        engine.answer(step, { output: { outcome } }),
      ]),
      ...next.map((timer) => [engine.send(step, { type: timer.signal, origin: "timer" }), timer]),
    ];
    for (const [first, fired] of causes) {
      for (const { step: after, moves } of settled(engine, first)) {
        let [timers, sent] = [run.timers.filter((timer) => timer !== fired), run.sent];
        for (const { from, to, signal, transition } of moves) {
          const started = chart
            .crossing(from, to)
            .entries.flatMap((state) => timersAndDeadlinesOf(state).map((timer) => ({ ...timer, state })));
          timers = [...timers.filter(({ state }) => isWithin(to, state.path)), ...started];
          sent = SIGNALS.filter((one) => one === signal || sent.includes(one));
          found.taken.add(transition.at);
          for (const other of SIGNALS) if (!sent.includes(other)) found.without.add(`${to} ${other}`);
        }
        const key = JSON.stringify([after.position.state, timers.map(({ signal }) => signal), sent]);
        if (!queue.has(key)) queue.set(key, { step: after, timers, sent });
      }
    }
  }
  return found;
}

test("what the checker proves of cancellations, timers and deadlines holds in every run", () => {
  const invariants = LEAVES.flatMap((state) => SIGNALS.map((signal) => ({ state, only_after: { signal } })));
  const verdicts = { proved: 0, violated: 0, unproven: 0 };
  const property = fc.property(timedManifests, (manifest) => {
    const model = modelOf({ ...manifest, invariants });
    const { findings } = checkModel(model);
    const { taken, without } = allRuns(model);
    const placesOf = (...codes) => findings.filter(({ code }) => codes.includes(code)).map(({ at }) => at);
    for (const at of placesOf("dead-transition", "shadowed-transition"))
      expect(taken).not.toContain(at.replace(/\/(guard|assign)$/, ""));
    for (const { at, state, onlyAfter } of model.invariants) {
      const verdict = placesOf("invariant-violated").includes(at)
        ? "violated"
        : placesOf("unproven-invariant").includes(at)
          ? "unproven"
          : "proved";
      if (verdict !== "unproven")
        expect([at, without.has(`${state} ${onlyAfter}`)]).toEqual([at, verdict === "violated"]);
      verdicts[verdict]++;
    }
  });
  const { RSA_SEED = 20270103, RSA_SKILLS = 25 } = process.env;
  fc.assert(property, { seed: Number(RSA_SEED), numRuns: Number(RSA_SKILLS), endOnFailure: true });
  expect(Math.min(verdicts.proved, verdicts.violated)).toBeGreaterThan(10);
});
