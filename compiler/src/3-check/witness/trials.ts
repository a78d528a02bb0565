import {
  type Call,
  type Json,
  type JsonObject,
  type Model,
  RsaError,
  type RuntimeAction,
  type StatePath,
  type Transition,
} from "@rsa/schemas";
import type { CallResult } from "../../machine/actors/call.ts";
import { gateOf, gatesOf } from "../../machine/actors/kinds.ts";
import { type ActionResult, assumedResult } from "../../machine/actors/runtime-action.ts";
import { engineOf } from "../../machine/engine/engine.ts";
import type { Move, Signal, Step, TraceEntry } from "../../machine/engine/types.ts";
import { BYPASS, PREEMPT } from "../../machine/lower/config.ts";
import { chartOf } from "../../machine/model/chart.ts";
import { reportProgress } from "../../node/progress.ts";
import type { Choice } from "../choices.ts";
import { assumedChildren, withDetails } from "./results.ts";
import { afterMoves, nextTimer, type PendingTimer, timersOf } from "./timers.ts";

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

/** What moves a run on: its start, a signal, or the end of a runtime action or a call. */
export type Input =
  | { start: JsonObject }
  | { signal: Signal }
  | { outcome: ActionResult["outcome"]; result?: Json; endsIn?: StatePath[] };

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

/** A run of the real machine, as its last step and the run before that. */
export interface Trial {
  before?: Trial;
  input: Input;
  aims: Aim[];
  /** At rest, waiting for a runtime action, or run away. */
  step: Step;
  /** What the last step did. */
  trace: TraceEntry[];
  path: WitnessPath;
  /** A hook's signal in the last step was decided by a made-up answer. */
  hooksAssumed: boolean;
  /** What the action or the call that the last step ended wrote to its `record_as`. */
  recorded?: JsonObject;
  timers: PendingTimer[];
  /** How the leaf's call has ended, if the run is paused because no transition took that outcome. */
  keptCall?: CallResult;
  /** How the last step ended a call. */
  ended?: CallResult;
  /** The timer that the last step fired. */
  fired?: PendingTimer;
  /** How many steps lie before the last. */
  depth: number;
}

const RUNTIME_EDGES: Record<string, string> = {
  [BYPASS]: "the agent idles until the runtime moves the run",
  [PREEMPT]: "the sensors preempt the run",
};

interface Opening {
  step: Step;
  signal?: Signal;
  assumes: string[];
  recorded?: Json;
  fired?: PendingTimer;
  ended?: CallResult;
}

function open(model: Model, before: Trial | undefined, input: Input): Opening | undefined {
  const engine = engineOf(model);
  if ("start" in input) {
    try {
      return { step: engine.start(input.start), assumes: [] };
    } catch (error) {
      if (error instanceof RsaError) return undefined;
      throw error;
    }
  }
  if (!before || before.step.runaway) return undefined;
  const { waitingFor, position } = before.step;
  const chart = chartOf(model);
  const { action, call } = chart.state(position.state);
  if ("signal" in input) {
    const { signal } = input;
    const isTaken = (type: string): boolean => !waitingFor || chart.cancels(type, position.state);
    if (!isTaken(signal.type)) return undefined;
    if (signal.origin === "timer") {
      const pending = chart.isFinished(position.state) ? [] : before.timers.filter((timer) => isTaken(timer.signal));
      const fired = nextTimer(pending, signal.type);
      const passed =
        fired && "at" in fired
          ? `the time \`${fired.at.source}\` comes before any other timer's`
          : `${fired?.delay} have passed since the run entered ${fired?.state}`;
      const assumes = [`${passed}, and the runtime sends this signal`];
      return fired && { step: engine.send(before.step, signal), signal, assumes, fired };
    }
    const assumes = Object.hasOwn(RUNTIME_EDGES, signal.type)
      ? [RUNTIME_EDGES[signal.type] as string]
      : signal.origin === "person"
        ? ["a person sends it"]
        : model.supervision
          ? ["the sensors let the signal through"]
          : [];
    const answers = Object.entries(signal.answer ?? {}).map(
      ([key, value]) => `the answer sets ${key} to ${JSON.stringify(value)}`,
    );
    return {
      step: engine.send(before.step, signal),
      signal,
      assumes: [
        ...assumes,
        ...answers,
        ...(call ? ["a child is still at work"] : []),
        ...(waitingFor ? ["the action has not ended"] : []),
      ],
    };
  }
  const signalOf = ({ onSuccess, onFailure }: RuntimeAction | Call): string =>
    input.outcome === "success" ? onSuccess : onFailure;
  if (call) {
    const ended = before.keptCall ?? assumedChildren(call, chart.childOf(call), position.context, input);
    if (ended?.outcome !== input.outcome) return undefined;
    return {
      ended,
      step: engine.endCall(before.step, ended),
      signal: { type: signalOf(call) },
      assumes: [`the call of ${position.state} ends in ${input.outcome}, and the runtime sends this signal`],
      recorded: call.forEach ? ended.children : (ended.children[0] ?? null),
    };
  }
  const plain = action && waitingFor && assumedResult(action.task, input.outcome, position.context);
  const result = plain && withDetails(action.task, plain, input.result ?? {});
  if (!result) return undefined;
  return {
    step: engine.answer(before.step, { output: result }),
    signal: {
      type: signalOf(action),
      payload: { runtime_result: result },
    },
    recorded: result,
    assumes: [`the runtime action of ${position.state} ends in ${input.outcome}, and the runtime sends this signal`],
  };
}

/** Takes one step on the real machine. Undefined if the input does not fit, or a caller's signal is refused. */
export function play(model: Model, before: Trial | undefined, input: Input, aims: Aim[]): Trial | undefined {
  reportProgress("looking for runs");
  const opening = open(model, before, input);
  if (!opening) return undefined;
  let { step, signal } = opening;
  const { assumes } = opening;
  const trace = [...step.trace];
  const asked: Transition[] = [];
  let hooksAssumed = false;
  while (step.waitingFor?.transition) {
    const { actor, transition, input: request } = step.waitingFor;
    const aim = aims.findLast(
      ({ leaf, choice }) => leaf === request.leaf && choice.signal === transition.signal,
    )?.choice;
    // A gate that the run does not aim at passes only once, so assumed answers cannot make hooks loop for ever.
    const isRepeat = actor === gatesOf(transition)[0]?.src && asked.includes(transition);
    const wanted = { transition, passes: !isRepeat && (!aim || aim.transition === transition), ruling: aim?.ruling };
    const { assumes: assumed, ...answer } = {
      assumes: undefined,
      ...(gateOf(actor).compute?.(request) ?? gateOf(actor).assume(request, wanted)),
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
  if (
    "signal" in input &&
    !opening.fired &&
    trace.find(({ kind }) => kind === "move" || kind === "refusal")?.kind !== "move"
  )
    return undefined;

  for (const entry of trace) {
    if (entry.kind !== "move" || entry.transition?.invoke === undefined) continue;
    assumes.push(`the workspace holds the skill ${entry.transition.invoke}`);
    signal ??= { type: entry.signal };
  }
  const earlier = "start" in input ? { input: input.start, assumed: false } : (before as Trial).path;
  // The start is listed as a step only if one of its hooks depends on an assumption.
  const path = signal ? extended(earlier, signal, assumes) : earlier;
  const chart = chartOf(model);
  const key = before && opening.recorded !== undefined ? chart.workOf(before.step.position.state)?.recordAs : undefined;
  const recorded = key === undefined ? undefined : { [key]: opening.recorded as Json };
  const depth = before ? before.depth + 1 : 0;
  const pending = before?.timers.filter((timer) => timer !== opening.fired) ?? timersOf(chart.firstStates(), 0);
  const timers = chart.hasTimers ? afterMoves(chart, pending, movesOf({ trace }), depth) : pending;
  const staysInCall = movesOf({ trace }).every((move) => move.from === move.to && !chart.startsCall(move));
  const keptCall = staysInCall ? (opening.ended ?? before?.keptCall) : undefined;
  return {
    before,
    input,
    aims,
    step,
    trace,
    path,
    hooksAssumed,
    recorded,
    timers,
    keptCall,
    ended: opening.ended,
    fired: opening.fired,
    depth,
  };
}

function extended(before: WitnessPath, { type, payload = {} }: Signal, assumes: string[]): WitnessPath {
  const step: WitnessStep = { signal: type, payload };
  if (assumes.length > 0) step.assumes = [...new Set(assumes)].join("; ");
  return { input: before.input, last: { step, before }, assumed: before.assumed || assumes.length > 0 };
}

export const movesOf = (run: Pick<Trial, "trace">): Move[] => run.trace.filter((entry) => entry.kind === "move");

/** The run's steps, from its start. */
export function historyOf(run: Trial): Trial[] {
  const history: Trial[] = [];
  for (let at: Trial | undefined = run; at; at = at.before) history.push(at);
  return history.reverse();
}
