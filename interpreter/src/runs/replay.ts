import { BYPASS, PREEMPT } from "@rsa/compiler/3-lower/config";
import { engineOf, openingPosition } from "@rsa/compiler/engine/engine";
import type { ActorAnswer, Engine, Signal, Step } from "@rsa/compiler/engine/types";
import { chartOf } from "@rsa/compiler/model/chart";
import { canonicalJson, type JsonObject, type Model, messageOf, type Ruling, weigh } from "@rsa/schemas";
import type { DecidingCall } from "../actors/decide.ts";
import { applyEvent, type Checkpoint, NOT_STARTED, positionOf } from "./checkpoint.ts";
import { type RunEvent, type Turn, turnsOf } from "./events.ts";
import type { Head } from "./host.ts";
import { subjectOf } from "./record.ts";
import { type Settled, settle } from "./settle.ts";

export interface ReplayReport {
  /** Whether the machine does again what the history records. */
  matches: boolean;
  events: number;
  /** The first step at which it does not. */
  difference?: { seq: number; state: string; signal?: string; recorded: string; replayed: string };
}

/** What a turn did, in the terms in which two are compared. */
interface TurnResult {
  states: string[];
  context: JsonObject;
  actionDue: boolean;
  refusal?: string;
}

/** What a caller or the runtime gave to the machine in this turn. A signal that supervision stopped never reached it. */
function signalOf(turn: Turn): Signal | undefined {
  const first = turn.find((event) => event.type === "STATE_TRANSITION")?.payload.signal;
  if (first === BYPASS || first === PREEMPT) return { type: first };
  const sent = turn.find((event) => event.type === "SIGNAL_EMITTED");
  if (!sent || turn.some(({ type, payload }) => type === "SIGNAL_REFUSED" && payload.by === "supervision"))
    return undefined;
  const { signal, ...payload } = sent.payload;
  const origin = sent.source === "person" || sent.source === "action" ? sent.source : undefined;
  const answer = turn.find((event) => event.type === "DECISION_RECORDED")?.payload.context;
  return { type: signal, payload, origin, answer };
}

/** Gives each actor the answer that it gave before. A judge's answers are weighed again, since the thresholds may have been edited. */
function recordedAnswers(turn: Turn): (call: DecidingCall) => Promise<ActorAnswer> {
  const unused = turn.filter((event) => event.type === "GUARD_EVALUATED" || event.type === "EFFECT_DECIDED");
  return async (call) => {
    const index = unused.findIndex(({ payload }) => payload.actor === call.actor && payload.guard === subjectOf(call));
    const [recorded] = index < 0 ? [] : unused.splice(index, 1);
    const decidedBy = recorded?.type === "GUARD_EVALUATED" && recorded.payload.judgment?.adapter;
    if (call.actor === "judge" && (decidedBy === "script" || (!recorded && call.input.judgment.adapter === "script"))) {
      const ruling = await askScript(call);
      if (ruling) return { output: ruling };
    }
    if (!recorded) throw new Error(`asks ${JSON.stringify(subjectOf(call))}, to which the history has no answer`);
    const { type, payload } = recorded;
    if (payload.error !== undefined) return { error: payload.error };
    if (type === "EFFECT_DECIDED") return { output: { allowed: payload.allowed, reason: payload.reason } };
    const { verdict = { passed: false }, judgment: ruling } = payload;
    if (call.actor !== "judge" || !ruling) return { output: verdict };
    return { output: ruling.answers ? weigh(call.input.judgment, ruling.answers, ruling.adapter ?? "") : ruling };
  };
}

function begin(engine: Engine, checkpoint: Checkpoint, turn: Turn): Step | undefined {
  const [{ type, payload }] = turn;
  if (type === "SKILL_INITIALIZED") return engine.start(payload.input);
  const before = engine.restore(positionOf(checkpoint));
  if (type === "RUNTIME_ACTION_COMPLETED") return engine.answer(before, { output: payload.result });
  const signal = signalOf(turn);
  return signal && engine.send(before, signal);
}

function replayedTurnResult(
  model: Model,
  from: Pick<Checkpoint, "state" | "context">,
  { trace, actionDue }: Settled,
): TurnResult {
  const result: TurnResult = { states: [from.state], context: { ...from.context }, actionDue };
  for (const entry of trace) {
    if (entry.kind === "refusal" && entry.signal.origin !== "hook") result.refusal ??= entry.reason;
    if (entry.kind === "answer" && entry.call.actor === "runtimeAction" && "output" in entry.answer) {
      const key = chartOf(model).state(entry.leaf).action?.recordAs;
      if (key !== undefined) result.context[key] = entry.answer.output as JsonObject;
    }
    if (entry.kind !== "move") continue;
    result.states.push(entry.to);
    Object.assign(result.context, entry.updates);
    for (const key of entry.removed) delete result.context[key];
  }
  return result;
}

function recordedTurnResult(turn: Turn, after: Checkpoint): TurnResult {
  const moves = turn.filter((event) => event.type === "STATE_TRANSITION").map(({ payload }) => payload.to);
  const refusal = turn.find((event) => event.type === "SIGNAL_REFUSED")?.payload.reason;
  const actionDue = turn.some(({ type }) => type === "RUNTIME_ACTION_STARTED");
  return { states: [turn[0].state, ...moves], context: after.context, actionDue, refusal };
}

function describe({ states, refusal }: TurnResult): string {
  if (states.length > 1) return `moves ${states.join(" → ")}`;
  return refusal === undefined ? `is in ${states[0]}` : `refuses it: ${refusal}`;
}

function compare(recorded: TurnResult, replayed: TurnResult): [string, string] | undefined {
  if (recorded.states.join("\n") !== replayed.states.join("\n")) return [describe(recorded), describe(replayed)];
  const keys = new Set([...Object.keys(recorded.context), ...Object.keys(replayed.context)]);
  const shown = ({ context }: TurnResult, key: string): string =>
    Object.hasOwn(context, key) ? canonicalJson(context[key]) : "unset";
  const differing = [...keys].find(
    (key) => recorded.context[key] !== replayed.context[key] && shown(recorded, key) !== shown(replayed, key),
  );
  const both = (say: (result: TurnResult) => string): [string, string] => [say(recorded), say(replayed)];
  if (differing !== undefined)
    return both((result) => `has context.${differing} ${shown(result, differing).slice(0, 200)}`);
  if (recorded.actionDue === replayed.actionDue) return undefined;
  return both(({ actionDue }) => (actionDue ? "starts a runtime action" : "starts no runtime action"));
}

async function differenceIn(
  model: Model,
  turn: Turn,
  before: Checkpoint,
  after: Checkpoint,
): Promise<[string, string] | undefined> {
  const recorded = recordedTurnResult(turn, after);
  try {
    const engine = engineOf(model);
    const first = begin(engine, before, turn);
    if (!first) return undefined;
    const [{ type, payload }] = turn;
    const from = type === "SKILL_INITIALIZED" ? openingPosition(model, payload.input) : before;
    return compare(recorded, replayedTurnResult(model, from, await settle(engine, first, recordedAnswers(turn))));
  } catch (error) {
    return [describe(recorded), messageOf(error)];
  }
}

/** Runs the machine over a history again, with no judge, module or command asked. `model` may be an edited skill's. */
export async function replay(head: Head, events: RunEvent[], model: Model): Promise<ReplayReport> {
  const differs = (event: RunEvent, [recorded, replayed]: [string, string], signal?: string): ReplayReport => ({
    matches: false,
    events: events.length,
    difference: { seq: event.seq, state: event.state, signal, recorded, replayed },
  });
  const misplaced = events.findIndex(({ seq }, index) => seq !== index + 1);
  if (misplaced >= 0)
    return differs(events[misplaced] as RunEvent, [`has no event ${misplaced + 1}`, "needs every event"]);

  let checkpoint = NOT_STARTED;
  for (const turn of turnsOf(events)) {
    const after = turn.reduce(applyEvent, checkpoint);
    const difference = await differenceIn(model, turn, checkpoint, after);
    if (difference) return differs(turn[0], difference, signalOf(turn)?.type);
    checkpoint = after;
  }
  if (events.length === head.seq && canonicalJson(checkpoint) === canonicalJson(head.checkpoint))
    return { matches: true, events: events.length };
  const stored = `has a checkpoint in ${head.checkpoint.state} at seq ${head.seq}`;
  return differs(events.at(-1) as RunEvent, [
    stored,
    `folds to another, in ${checkpoint.state} at seq ${events.length}`,
  ]);
}

/** A script is a pure expression, like a guard, so it is evaluated again. */
async function askScript({ input }: Extract<DecidingCall, { actor: "judge" }>): Promise<Ruling | undefined> {
  if (!input.judgment.script) return undefined;
  const { createCascade } = await import("@rsa/adapters/cascade/cascade");
  return createCascade()({ ...input, judgment: { ...input.judgment, adapter: "script", fallbackAdapter: "script" } });
}
