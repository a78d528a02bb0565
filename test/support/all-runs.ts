// Every run of a small skill on the real engine, with no help from the checker.
import { orNothing } from "@rsa/schemas";
import { assumedResult } from "../../compiler/src/machine/actors/runtime-action.ts";
import { engineOf } from "../../compiler/src/machine/engine/engine.ts";
import { isScripted, scriptRuling } from "../../compiler/src/machine/guards/script.ts";
import { chartOf, isWithin } from "../../compiler/src/machine/model/chart.ts";
import { SMALL_INPUT, SMALL_PAYLOAD, SMALL_SIGNALS } from "./random-skills.ts";

const OUTCOMES = ["success", "failure"] as const;

/** Every combination of the values of the fields that `isRead` names. The other fields get their first value. */
const combinations = (fields, isRead) =>
  Object.entries(fields).reduce(
    (all, [name, values]) =>
      all.flatMap((one) =>
        (isRead(name) ? values : values.slice(0, 1)).map((value) =>
          value === undefined ? one : { ...one, [name]: value },
        ),
      ),
    [{}],
  );

function answersTo({ actor, input }) {
  if (actor !== "judge") return [{ passed: true }, { passed: false }];
  if (isScripted(input.judgment)) return [scriptRuling(input)];
  return [
    { outcome: "passed", verdict: true },
    { outcome: "rejected", verdict: false },
  ];
}

/** Each way in which a step can come to rest or to an action, with all that it did. */
function settled(engine, step, trace = step.trace) {
  if (step.runaway || trace.length > 200) return [];
  if (!step.waitingFor?.transition) return [{ step, trace }];
  return answersTo(step.waitingFor).flatMap((output) => {
    const next = engine.answer(step, { output });
    return settled(engine, next, [...trace, ...next.trace]);
  });
}

/** The places at which a run can stand. Each has its `leaf`, and its `steps` as `{to, moves, trace}`. */
export function allRuns(model) {
  const [engine, chart] = [engineOf(model), chartOf(model)];
  const places = new Map();
  const reads = (part, path) => JSON.stringify(part).includes(path);
  const inputs = combinations(SMALL_INPUT, (name) => reads(model.states, `context.${name}`));
  const payloads = new Map(
    chart.leaves.map(({ path }) => [
      path,
      SMALL_SIGNALS.flatMap((type) => {
        const chain = chart.transitionsOn(type, path);
        const isRead = (name) => reads(chain, `payload.${name}`) || (name === "k" && reads(model.states, "context.k"));
        return chain.length > 0 ? combinations(SMALL_PAYLOAD, isRead).map((payload) => ({ type, payload })) : [];
      }),
    ]),
  );
  const timed = (states) => states.flatMap(({ path, timers, deadlines }) => (timers || deadlines ? path : []));

  function arrive(first, before) {
    return settled(engine, first).map(({ step, trace }) => {
      let { timers, kept } = before;
      const moves = trace.filter(({ kind }) => kind === "move");
      for (const move of moves) {
        timers = [
          ...timers.filter((path) => isWithin(move.to, path)),
          ...timed(chart.crossing(move.from, move.to).entries),
        ];
        if (move.from !== move.to || chart.startsCall(move)) kept = undefined;
      }
      const key = JSON.stringify([step.position, timers, kept]);
      if (!places.has(key)) places.set(key, { leaf: step.position.state, step, timers, kept, steps: [] });
      return { to: places.get(key), moves, trace };
    });
  }

  // No run starts if a deadline of its first state has no time.
  const firsts = inputs.flatMap((input) => orNothing(() => engine.start(input)) ?? []);
  const starts = firsts.flatMap((first) => arrive(first, { timers: timed([chart.state("A")]) }));
  for (const place of places.values()) {
    const { leaf, step, timers, kept, steps } = place;
    const { action, call, humanGate } = chart.state(leaf);
    if (step.waitingFor) {
      for (const output of OUTCOMES.flatMap(
        (outcome) => assumedResult(action.task, outcome, step.position.context) ?? [],
      ))
        steps.push(...arrive(engine.answer(step, { output }), place));
      continue;
    }
    if (action) steps.push(...arrive(engine.restore({ ...step.position, actionDue: true }), place));
    for (const outcome of call ? (kept ? [kept] : OUTCOMES) : [])
      steps.push(...arrive(engine.endCall(step, { outcome, children: [] }), { timers, kept: outcome }));
    for (const signal of payloads.get(leaf))
      steps.push(...arrive(engine.send(step, { ...signal, origin: humanGate && "person" }), place));
    if (timers.length > 0)
      steps.push(...arrive(engine.send(step, { type: "LATE", origin: "timer" }), { timers: timers.slice(1), kept }));
  }
  return { starts, places: [...places.values()] };
}

/** The places from which no run can finish. */
export function stuckPlaces(model, places) {
  const free = new Set(places.filter(({ leaf }) => chartOf(model).isFinished(leaf)));
  for (let size = -1; size < free.size; ) {
    size = free.size;
    for (const place of places) if (place.steps.some(({ to }) => free.has(to))) free.add(place);
  }
  return places.filter((place) => !free.has(place));
}
