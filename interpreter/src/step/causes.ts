// The events that say what set the machine going. They are recorded before `advance` runs it.

import { clearRisk } from "@rsa/adapters/homeostat";
import type { ActorAnswer, CallResult, Signal } from "@rsa/compiler/machine";
import { chartOf, evaluateInputs, openingOf } from "@rsa/compiler/machine";
import type { EventSource, JsonObject, State } from "@rsa/schemas";
import { LIMITS } from "@rsa/schemas";
import { owedAction, owedCall } from "../history/checkpoint.ts";
import type { Payloads, Supervised } from "../history/events.ts";
import { proposalAt } from "../history/head.ts";
import type { Journal } from "../history/journal.ts";
import type { OwedTimer } from "../history/owed-work.ts";
import { recordCallStart, timersStarted } from "./waits.ts";

/** What sets the machine going. The journal already holds a start's opening events, or a signal's own. */
export type Cause =
  | { kind: "start"; input: JsonObject }
  | { kind: "signal"; signal: Signal }
  | { kind: "action"; answer: ActorAnswer }
  | { kind: "call"; result: CallResult };

export function recordSignal(
  journal: Journal,
  { type, payload, origin }: Signal,
  source?: EventSource,
  key?: string,
): void {
  const byOrigin = origin === undefined || origin === "timer" ? "runtime" : origin;
  journal.add("SIGNAL_EMITTED", { ...payload, signal: type }, source ?? byOrigin, key);
}

export function recordActionStart(journal: Journal): void {
  const { model, checkpoint } = journal.head;
  const owed = owedAction(checkpoint);
  journal.add("RUNTIME_ACTION_STARTED", {
    attempt: owed && (owed.attempt ?? 1),
    state: checkpoint.state,
    kind: chartOf(model).state(checkpoint.state).action?.task.kind,
  });
}

export function recordEntries(journal: Journal, states: State[]): void {
  for (const { path, onEnter, humanGate } of states) {
    for (const { emit, label } of onEnter)
      journal.add("STATE_ENTRY_HOOK", { state: path, signalEmitted: emit, action: label });
    if (humanGate)
      journal.add("HUMAN_GATE_ENTERED", {
        state: path,
        type: humanGate.type,
        prompt: humanGate.prompt,
        options: humanGate.options,
      });
  }
}

/** A signal that a caller sends. */
export interface Sent {
  signal: Signal;
  /** The answer at a human gate that the signal stands for. */
  decision?: Payloads["DECISION_RECORDED"];
}

export function recordSent(journal: Journal, { signal, decision }: Sent, idempotencyKey?: string): Cause {
  const { model, checkpoint } = journal.head;
  const source =
    signal.origin === "person" ? "person" : chartOf(model).gateState(checkpoint.state) ? "relayed" : "caller";
  recordSignal(journal, signal, source, idempotencyKey);
  if (decision) {
    const approves = source === "person" && signal.payload?.approved === true && checkpoint.awaiting?.kind !== "hold";
    const agreed = approves ? proposalAt(journal.head)?.digests : undefined;
    const supervised = approves && checkpoint.supervised ? clearedByPerson(checkpoint.supervised) : undefined;
    journal.add("DECISION_RECORDED", { ...decision, supervised, agreed }, source);
  }
  return { kind: "signal", signal };
}

export function recordTimer(journal: Journal, { kind: _, ...fired }: OwedTimer): Cause {
  const signal: Signal = { type: fired.signal, origin: "timer" };
  journal.add("TIMER_FIRED", fired);
  recordSignal(journal, signal);
  return { kind: "signal", signal };
}

/** Records a run's first event and the entry into its first state. `facts` are what only a stored run has. */
export function recordOpening(
  journal: Journal,
  input: JsonObject,
  facts?: Partial<Payloads["SKILL_INITIALIZED"]>,
): Cause {
  const { model } = journal.head;
  const {
    position: { state, context },
    deadlines,
  } = openingOf(model, input);
  const entered = chartOf(model).lineage(state).toReversed();
  const opening = { skill: model.name, initial_state: state, context, input, ...facts };
  journal.add("SKILL_INITIALIZED", { ...opening, timers: timersStarted(journal, entered, deadlines) }, "caller");
  recordEntries(journal, entered);
  return { kind: "start", input };
}

/** Makes a paused action or call owed again. A call goes on where it was, so that no child runs twice. */
export function recordResumption(journal: Journal, context: JsonObject): void {
  const { model, checkpoint } = journal.head;
  const { call } = chartOf(model).state(checkpoint.state);
  if (!call) recordActionStart(journal);
  else if (owedCall(checkpoint)) journal.add("CALL_RESUMED", { state: checkpoint.state });
  else recordCallStart(journal, { call, inputs: evaluateInputs(call, context) });
}

/** Records that the run is paused, since it goes from one action to the next without end. */
export function recordLoopPause(journal: Journal): void {
  const { checkpoint } = journal.head;
  const what = owedCall(checkpoint) ? "calls or runtime actions" : "runtime actions";
  const reason = `${LIMITS.actionsInARow} ${what} ran in a row without coming to rest.`;
  journal.add("RUNTIME_ACTION_PAUSED", { state: checkpoint.state, reason });
}

/** Returns the state of supervision once a person has let the run go on. */
export function clearedByPerson(supervised: Supervised): Supervised {
  if (supervised.output === "contain") return supervised;
  const homeostat = clearRisk(supervised.homeostat);
  return { ...supervised, homeostat, output: "continue", reason: "A person let the run go on." };
}
