import { isJsonObject, type JsonObject, type Model, type Transition } from "@rsa/schemas";
import { BYPASS, PREEMPT } from "../../3-lower/config.ts";
import { engineOf } from "../../engine/engine.ts";
import type { ActionResult, Move, Signal, Step, TraceEntry } from "../../engine/types.ts";
import { chartOf } from "../../model/chart.ts";
import { type Aim, actionResult, replyTo } from "./actors.ts";

export interface WitnessStep {
  signal: string;
  payload: JsonObject;
  /** What the step rests on that the checker cannot run. */
  assumes?: string;
}

/** What moves a run on: its start, a signal, or the end of a runtime action. */
export type Call = { input: JsonObject } | { signal: Signal } | { outcome: ActionResult["outcome"] };

/** A run as a witness shows it. Stories share their beginnings, and hold nothing of the machine. */
export interface Story {
  input: JsonObject;
  last?: { step: WitnessStep; before: Story };
  /** Some step, the last or an earlier one, assumes something. */
  assumed: boolean;
}

export function stepsOf(story: Story): WitnessStep[] {
  const steps: WitnessStep[] = [];
  for (let { last } = story; last; last = last.before.last) steps.push(last.step);
  return steps.reverse();
}

/** A run of the real machine, as its last call and the run before that. */
export interface Run {
  before?: Run;
  call: Call;
  aims: Aim[];
  /** At rest, waiting for a runtime action, or run away. */
  step: Step;
  /** What the last call did. */
  trace: TraceEntry[];
  story: Story;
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

function open(model: Model, before: Run | undefined, call: Call): Opening | undefined {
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
  const result = action && waitingFor && actionResult(action.task, call.outcome, position.context);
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
export function play(model: Model, before: Run | undefined, call: Call, aims: Aim[]): Run | undefined {
  const opening = open(model, before, call);
  if (!opening) return undefined;
  let { step, signal } = opening;
  const { assumes } = opening;
  const trace = [...step.trace];
  const asked: Transition[] = [];
  let hooksAssumed = false;
  while (step.waitingFor && step.waitingFor.actor !== "runtimeAction") {
    const { transition, input } = step.waitingFor;
    const aim = aims.findLast(({ leaf, choice }) => leaf === input.leaf && choice.signal === transition.signal);
    const isRepeat = step.waitingFor.actor === firstActor(transition) && asked.includes(transition);
    const reply = replyTo(step.waitingFor, aim?.choice, isRepeat);
    const current = trace.findLast((entry) => entry.kind === "signal")?.signal;
    if (reply.assumes !== undefined) {
      assumes.push(reply.assumes);
      hooksAssumed ||= current?.origin === "hook";
      signal ??= current;
    }
    asked.push(transition);
    step = engineOf(model).answer(step, reply.answer);
    trace.push(...step.trace);
  }
  if ("signal" in call && trace.find(({ kind }) => kind === "move" || kind === "refusal")?.kind !== "move")
    return undefined;

  for (const entry of trace) {
    if (entry.kind !== "move" || entry.transition?.invoke === undefined) continue;
    assumes.push(`the workspace holds the skill ${entry.transition.invoke}`);
    signal ??= { type: entry.signal };
  }
  const earlier = "input" in call ? { input: call.input, assumed: false } : (before as Run).story;
  // A start is no step, unless one of its hooks rests on an assumption.
  const story = signal ? extended(earlier, signal, assumes) : earlier;
  return { before, call, aims, step, trace, story, hooksAssumed };
}

function extended(before: Story, { type, payload = {} }: Signal, assumes: string[]): Story {
  const step: WitnessStep = { signal: type, payload };
  if (assumes.length > 0) step.assumes = [...new Set(assumes)].join("; ");
  return { input: before.input, last: { step, before }, assumed: before.assumed || assumes.length > 0 };
}

const firstActor = ({ guardModule, judgment }: Transition): string =>
  guardModule !== undefined ? "guardModule" : judgment ? "judge" : "effectBroker";

/** How many of the callers' last calls are asked to carry a patch, and how far back those may lie. */
const CARRIERS = 3;
const FARTHEST = 64;

function carrying(call: Call, patch: JsonObject): Call | undefined {
  if ("input" in call) return { input: { ...call.input, ...patch } };
  if (!("signal" in call) || Object.hasOwn(RUNTIME_EDGES, call.signal.type)) return undefined;
  const { payload = {} } = call.signal;
  const contextUpdates = { ...(isJsonObject(payload.contextUpdates) ? payload.contextUpdates : {}), ...patch };
  return { signal: { ...call.signal, payload: { ...payload, contextUpdates } } };
}

/** The same run, played again with one of its last calls setting this context, and its very last with these aims. */
export function* amended(model: Model, run: Run, patch: JsonObject, aims = run.aims): Generator<Run> {
  if (Object.keys(patch).length === 0) {
    const same = aims === run.aims ? run : play(model, run.before, run.call, aims);
    if (same) yield same;
    return;
  }
  const again = (before: Run | undefined, original: Run, call = original.call): Run | undefined =>
    play(model, before, call, original === run ? aims : original.aims);
  const later: Run[] = [];
  let carriers = 0;
  for (let at: Run | undefined = run; at && carriers < CARRIERS && later.length < FARTHEST; at = at.before) {
    const call = carrying(at.call, patch);
    if (call) {
      carriers++;
      const replayed = later.reduce((before, next) => before && again(before, next), again(at.before, at, call));
      if (replayed) yield replayed;
    }
    later.unshift(at);
  }
}

export const movesOf = (run: Run): Move[] => run.trace.filter((entry) => entry.kind === "move");

/** The run's calls, from its start. */
export function historyOf(run: Run): Run[] {
  const history: Run[] = [];
  for (let at: Run | undefined = run; at; at = at.before) history.push(at);
  return history.reverse();
}
