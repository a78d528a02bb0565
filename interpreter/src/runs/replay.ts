import { BYPASS, PREEMPT } from "@rsa/compiler/3-lower/config";
import { engineOf, openingPosition } from "@rsa/compiler/engine/engine";
import type { ActionResult, ActorAnswer, Engine, ModuleVerdict, Signal, Step } from "@rsa/compiler/engine/types";
import { chartOf } from "@rsa/compiler/model/chart";
import {
  canonicalJson,
  type JsonObject,
  type LedgerEvent,
  type Model,
  messageOf,
  type Ruling,
  weigh,
} from "@rsa/schemas";
import { turnsOf } from "./history.ts";
import type { Head } from "./host.ts";
import { subjectOf } from "./record.ts";
import { type DecidingCall, type Settled, settle } from "./settle.ts";
import { applyEvent, NOT_STARTED, positionOf, type Standing } from "./standing.ts";

export interface ReplayReport {
  /** Whether the machine does again what the history records. */
  matches: boolean;
  events: number;
  /** The first step at which it does not. */
  difference?: { seq: number; state: string; signal?: string; recorded: string; replayed: string };
}

type Turn = [LedgerEvent, ...LedgerEvent[]];

/** What a turn did, in the terms in which two are compared. */
interface Conduct {
  states: string[];
  context: JsonObject;
  actionDue: boolean;
  refusal?: string;
}

/** What a caller or the runtime gave to the machine in this turn. A signal that supervision stopped never reached it. */
function signalOf(turn: Turn): Signal | undefined {
  const first = turn.find(({ type }) => type === "STATE_TRANSITION")?.payload.signal;
  if (first === BYPASS || first === PREEMPT) return { type: first };
  const sent = turn.find(({ type }) => type === "SIGNAL_EMITTED");
  if (!sent || turn.some(({ type, payload }) => type === "SIGNAL_REFUSED" && payload.by === "supervision"))
    return undefined;
  const { signal, ...payload } = sent.payload;
  const origin = sent.source === "person" || sent.source === "action" ? sent.source : undefined;
  const answer = turn.find(({ type }) => type === "DECISION_RECORDED")?.payload.context as JsonObject | undefined;
  return { type: signal as string, payload, origin, answer };
}

/** Gives each actor the answer that it gave before. A judge's answers are weighed again, since the thresholds may have been edited. */
function recordedAnswers(turn: Turn): (call: DecidingCall) => Promise<ActorAnswer> {
  const unused = turn
    .filter(({ type }) => type === "GUARD_EVALUATED" || type === "EFFECT_DECIDED")
    .map(({ payload }) => payload);
  return async (call) => {
    const index = unused.findIndex(({ actor, guard }) => actor === call.actor && guard === subjectOf(call));
    const [recorded] = index < 0 ? [] : unused.splice(index, 1);
    const decidedBy = (recorded?.judgment as Ruling | undefined)?.adapter;
    if (call.actor === "judge" && (decidedBy === "script" || (!recorded && call.input.judgment.adapter === "script"))) {
      const ruling = await askScript(call);
      if (ruling) return { output: ruling };
    }
    if (!recorded) throw new Error(`asks ${JSON.stringify(subjectOf(call))}, to which the history has no answer`);
    if (typeof recorded.error === "string") return { error: recorded.error };
    if (call.actor === "guardModule") return { output: recorded.verdict as unknown as ModuleVerdict };
    if (call.actor === "effectBroker")
      return { output: { allowed: recorded.allowed === true, reason: recorded.reason as string } };
    const ruling = recorded.judgment as unknown as Ruling;
    return { output: ruling.answers ? weigh(call.input.judgment, ruling.answers, ruling.adapter as string) : ruling };
  };
}

function begin(engine: Engine, standing: Standing, turn: Turn): Step | undefined {
  const [{ type, payload }] = turn;
  if (type === "SKILL_INITIALIZED") return engine.start(payload.input as JsonObject);
  const before = engine.restore(positionOf(standing));
  if (type === "RUNTIME_ACTION_COMPLETED") return engine.answer(before, { output: payload.result as ActionResult });
  const signal = signalOf(turn);
  return signal && engine.send(before, signal);
}

function replayedConduct(
  model: Model,
  from: Pick<Standing, "state" | "context">,
  { trace, actionDue }: Settled,
): Conduct {
  const conduct: Conduct = { states: [from.state], context: { ...from.context }, actionDue };
  for (const entry of trace) {
    if (entry.kind === "refusal" && entry.signal.origin !== "hook") conduct.refusal ??= entry.reason;
    if (entry.kind === "answer" && entry.call.actor === "runtimeAction" && "output" in entry.answer) {
      const key = chartOf(model).state(entry.leaf).action?.recordAs;
      if (key !== undefined) conduct.context[key] = entry.answer.output as JsonObject;
    }
    if (entry.kind !== "move") continue;
    conduct.states.push(entry.to);
    Object.assign(conduct.context, entry.updates);
    for (const key of entry.removed) delete conduct.context[key];
  }
  return conduct;
}

function recordedConduct(turn: Turn, after: Standing): Conduct {
  const moves = turn.filter(({ type }) => type === "STATE_TRANSITION").map(({ payload }) => payload.to as string);
  const refusal = turn.find(({ type }) => type === "SIGNAL_REFUSED")?.payload.reason as string | undefined;
  const actionDue = turn.some(({ type }) => type === "RUNTIME_ACTION_STARTED");
  return { states: [turn[0].state, ...moves], context: after.context, actionDue, refusal };
}

function describe({ states, refusal }: Conduct): string {
  if (states.length > 1) return `moves ${states.join(" → ")}`;
  return refusal === undefined ? `is in ${states[0]}` : `refuses it: ${refusal}`;
}

function compare(recorded: Conduct, replayed: Conduct): [string, string] | undefined {
  if (recorded.states.join("\n") !== replayed.states.join("\n")) return [describe(recorded), describe(replayed)];
  const keys = new Set([...Object.keys(recorded.context), ...Object.keys(replayed.context)]);
  const shown = ({ context }: Conduct, key: string): string =>
    Object.hasOwn(context, key) ? canonicalJson(context[key]) : "unset";
  const differing = [...keys].find(
    (key) => recorded.context[key] !== replayed.context[key] && shown(recorded, key) !== shown(replayed, key),
  );
  const both = (say: (conduct: Conduct) => string): [string, string] => [say(recorded), say(replayed)];
  if (differing !== undefined)
    return both((conduct) => `has context.${differing} ${shown(conduct, differing).slice(0, 200)}`);
  if (recorded.actionDue === replayed.actionDue) return undefined;
  return both(({ actionDue }) => (actionDue ? "starts a runtime action" : "starts no runtime action"));
}

async function differenceIn(
  model: Model,
  turn: Turn,
  before: Standing,
  after: Standing,
): Promise<[string, string] | undefined> {
  const recorded = recordedConduct(turn, after);
  try {
    const engine = engineOf(model);
    const first = begin(engine, before, turn);
    if (!first) return undefined;
    const from = before === NOT_STARTED ? openingPosition(model, turn[0].payload.input as JsonObject) : before;
    return compare(recorded, replayedConduct(model, from, await settle(engine, first, recordedAnswers(turn))));
  } catch (error) {
    return [describe(recorded), messageOf(error)];
  }
}

/** Runs the machine over a history again, with no judge, module or command asked. `model` may be an edited skill's. */
export async function replay(head: Head, events: LedgerEvent[], model: Model): Promise<ReplayReport> {
  const differs = (event: LedgerEvent, [recorded, replayed]: [string, string], signal?: string): ReplayReport => ({
    matches: false,
    events: events.length,
    difference: { seq: event.seq, state: event.state, signal, recorded, replayed },
  });
  const misplaced = events.findIndex(({ seq }, index) => seq !== index + 1);
  if (misplaced >= 0)
    return differs(events[misplaced] as LedgerEvent, [`has no event ${misplaced + 1}`, "needs every event"]);

  let standing = NOT_STARTED;
  for (const turn of turnsOf(events)) {
    const after = turn.reduce(applyEvent, standing);
    const difference = await differenceIn(model, turn, standing, after);
    if (difference) return differs(turn[0], difference, signalOf(turn)?.type);
    standing = after;
  }
  if (events.length === head.seq && canonicalJson(standing) === canonicalJson(head.standing))
    return { matches: true, events: events.length };
  const stored = `has a checkpoint in ${head.standing.state} at seq ${head.seq}`;
  return differs(events.at(-1) as LedgerEvent, [
    stored,
    `folds to another, in ${standing.state} at seq ${events.length}`,
  ]);
}

/** A script is a pure expression, like a guard, so it is evaluated again. */
async function askScript({ input }: Extract<DecidingCall, { actor: "judge" }>): Promise<Ruling | undefined> {
  if (!input.judgment.script) return undefined;
  const { createCascade } = await import("@rsa/adapters/cascade/cascade");
  return createCascade()({ ...input, judgment: { ...input.judgment, adapter: "script", fallbackAdapter: "script" } });
}
