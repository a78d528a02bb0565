import { isJsonObject, type JsonObject, type Model, type StatePath, type Transition } from "@rsa/schemas";
import { BYPASS, PREEMPT } from "../../3-lower/config.ts";
import { gateOf, gatesOf } from "../../actors/kinds.ts";
import { type ActionResult, assumedResult } from "../../actors/runtime-action.ts";
import { engineOf } from "../../engine/engine.ts";
import type { Move, Signal, Step, TraceEntry } from "../../engine/types.ts";
import { chartOf } from "../../model/chart.ts";
import type { Choice } from "../choices.ts";

/** What a run is meant to make of a signal at a leaf. */
export interface Aim {
  leaf: StatePath;
  choice: Choice;
}

export interface WitnessStep {
  signal: string;
  payload: JsonObject;
  /** What the step rests on that the checker cannot run. */
  assumes?: string;
}

/** What moves a run on: its start, a signal, or the end of a runtime action. */
export type Input = { input: JsonObject } | { signal: Signal } | { outcome: ActionResult["outcome"] };

/** A run as a witness shows it. Paths share their beginnings, and hold nothing of the machine. */
export interface WitnessPath {
  input: JsonObject;
  last?: { step: WitnessStep; before: WitnessPath };
  /** Some step, the last or an earlier one, assumes something. */
  assumed: boolean;
}

export function stepsOf(path: WitnessPath): WitnessStep[] {
  const steps: WitnessStep[] = [];
  for (let { last } = path; last; last = last.before.last) steps.push(last.step);
  return steps.reverse();
}

/** A run of the real machine, as its last call and the run before that. */
export interface Trial {
  before?: Trial;
  call: Input;
  aims: Aim[];
  /** At rest, waiting for a runtime action, or run away. */
  step: Step;
  /** What the last call did. */
  trace: TraceEntry[];
  path: WitnessPath;
  /** A hook's signal in the last call was decided by a made-up answer. */
  hooksAssumed: boolean;
}

const RUNTIME_EDGES: Record<string, string> = {
  [BYPASS]: "the agent idles until the runtime moves the run",
  [PREEMPT]: "the sensors preempt the run",
};

interface Opening {
  step: Step;
  signal?: Signal;
  assumes: string[];
}

function open(model: Model, before: Trial | undefined, call: Input): Opening | undefined {
  const engine = engineOf(model);
  if ("input" in call) return { step: engine.start(call.input), assumes: [] };
  if (!before || before.step.runaway) return undefined;
  const { waitingFor, position } = before.step;
  if ("signal" in call) {
    if (waitingFor) return undefined;
    const { signal } = call;
    const assumes = Object.hasOwn(RUNTIME_EDGES, signal.type)
      ? [RUNTIME_EDGES[signal.type] as string]
      : signal.origin === "person"
        ? ["a person sends it"]
        : model.supervision
          ? ["the sensors let the signal through"]
          : [];
    return { step: engine.send(before.step, signal), signal, assumes };
  }
  const { action } = chartOf(model).state(position.state);
  const result = action && waitingFor && assumedResult(action.task, call.outcome, position.context);
  if (!result) return undefined;
  return {
    step: engine.answer(before.step, { output: result }),
    signal: {
      type: call.outcome === "success" ? action.onSuccess : action.onFailure,
      payload: { runtime_result: result },
    },
    assumes: [`the runtime action of ${position.state} ends in ${call.outcome}, and the runtime sends this signal`],
  };
}

/** Makes one call on the real machine. Undefined if the call does not fit, or a caller's signal is refused. */
export function play(model: Model, before: Trial | undefined, call: Input, aims: Aim[]): Trial | undefined {
  const opening = open(model, before, call);
  if (!opening) return undefined;
  let { step, signal } = opening;
  const { assumes } = opening;
  const trace = [...step.trace];
  const asked: Transition[] = [];
  let hooksAssumed = false;
  while (step.waitingFor?.transition) {
    const { actor, transition, input } = step.waitingFor;
    const aim = aims.findLast(({ leaf, choice }) => leaf === input.leaf && choice.signal === transition.signal)?.choice;
    // With no aim a gate passes only once, so a hook that asks again and again does not run away on made-up answers.
    const isRepeat = actor === gatesOf(transition)[0]?.src && asked.includes(transition);
    const wanted = { transition, passes: !isRepeat && (!aim || aim.transition === transition), ruling: aim?.ruling };
    const { assumes: assumed, ...answer } = {
      assumes: undefined,
      ...(gateOf(actor).compute?.(input) ?? gateOf(actor).assume(input, wanted)),
    };
    const current = trace.findLast((entry) => entry.kind === "signal")?.signal;
    if (assumed !== undefined) {
      assumes.push(assumed);
      hooksAssumed ||= current?.origin === "hook";
      signal ??= current;
    }
    asked.push(transition);
    step = engineOf(model).answer(step, answer);
    trace.push(...step.trace);
  }
  if ("signal" in call && trace.find(({ kind }) => kind === "move" || kind === "refusal")?.kind !== "move")
    return undefined;

  for (const entry of trace) {
    if (entry.kind !== "move" || entry.transition?.invoke === undefined) continue;
    assumes.push(`the workspace holds the skill ${entry.transition.invoke}`);
    signal ??= { type: entry.signal };
  }
  const earlier = "input" in call ? { input: call.input, assumed: false } : (before as Trial).path;
  // A start is no step, unless one of its hooks rests on an assumption.
  const path = signal ? extended(earlier, signal, assumes) : earlier;
  return { before, call, aims, step, trace, path, hooksAssumed };
}

function extended(before: WitnessPath, { type, payload = {} }: Signal, assumes: string[]): WitnessPath {
  const step: WitnessStep = { signal: type, payload };
  if (assumes.length > 0) step.assumes = [...new Set(assumes)].join("; ");
  return { input: before.input, last: { step, before }, assumed: before.assumed || assumes.length > 0 };
}

/** How many of the callers' last calls are asked to carry a patch, and how far back those may lie. */
const CARRIERS = 3;
const FARTHEST = 64;

function carrying(call: Input, patch: JsonObject): Input | undefined {
  if ("input" in call) return { input: { ...call.input, ...patch } };
  if (!("signal" in call) || Object.hasOwn(RUNTIME_EDGES, call.signal.type)) return undefined;
  const { payload = {} } = call.signal;
  const contextUpdates = { ...(isJsonObject(payload.contextUpdates) ? payload.contextUpdates : {}), ...patch };
  return { signal: { ...call.signal, payload: { ...payload, contextUpdates } } };
}

/** The same run, played again with one of its last calls setting this context, and its very last with these aims. */
export function* amended(model: Model, run: Trial, patch: JsonObject, aims = run.aims): Generator<Trial> {
  if (Object.keys(patch).length === 0) {
    const same = aims === run.aims ? run : play(model, run.before, run.call, aims);
    if (same) yield same;
    return;
  }
  const again = (before: Trial | undefined, original: Trial, call = original.call): Trial | undefined =>
    play(model, before, call, original === run ? aims : original.aims);
  const later: Trial[] = [];
  let carriers = 0;
  for (let at: Trial | undefined = run; at && carriers < CARRIERS && later.length < FARTHEST; at = at.before) {
    const call = carrying(at.call, patch);
    if (call) {
      carriers++;
      const replayed = later.reduce((before, next) => before && again(before, next), again(at.before, at, call));
      if (replayed) yield replayed;
    }
    later.unshift(at);
  }
}

export const movesOf = (run: Trial): Move[] => run.trace.filter((entry) => entry.kind === "move");

/** The run's calls, from its start. */
export function historyOf(run: Trial): Trial[] {
  const history: Trial[] = [];
  for (let at: Trial | undefined = run; at; at = at.before) history.push(at);
  return history.reverse();
}
