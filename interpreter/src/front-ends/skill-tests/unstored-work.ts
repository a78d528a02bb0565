// The timers and calls of a run that no ledger holds. Its clock is its own, and it starts no child.

import type { Signal, Step } from "@rsa/compiler/machine";
import { type CallResult, chartOf, engineOf, openingPosition, recordedBy } from "@rsa/compiler/machine";
import { type Call, type JsonObject, messageOf } from "@rsa/schemas";
import { owedCall, positionOf } from "../../history/checkpoint.ts";
import type { RunEvent } from "../../history/events.ts";
import type { Head } from "../../history/head.ts";
import { Journal } from "../../history/journal.ts";
import type { OwedTimer } from "../../history/owed-work.ts";
import { recordSignal } from "../../step/record.ts";

/** A run that takes more turns than this by itself does not come to rest. */
export const MOST_TURNS_IN_A_STEP = 2000;

export class TimedJournal extends Journal {
  readonly #now: number;

  constructor(head: Head, now: number) {
    super(head);
    this.#now = now;
  }

  override get enteredAt(): number {
    return this.#now;
  }
}

/** Gives the signal that the timer sends. */
export function recordTimer(journal: Journal, { kind: _, ...fired }: OwedTimer): Signal {
  const signal: Signal = { type: fired.signal, origin: "timer" };
  journal.add("TIMER_FIRED", fired);
  recordSignal(journal, signal);
  return signal;
}

/** No child run is started, so none is owed a start or a stop. */
export function withoutChildren(head: Head): Head {
  const owed = head.checkpoint.owed.filter(({ kind }) => kind !== "child" && kind !== "stop");
  return { ...head, checkpoint: { ...head.checkpoint, owed } };
}

/** Undefined unless these events start a call. */
export function callInputsIn(events: RunEvent[]): JsonObject[] | undefined {
  if (!events.some(({ type }) => type === "CALL_STARTED")) return undefined;
  return events.flatMap(({ type, payload }) => (type === "CALL_INPUT" ? [payload.input] : []));
}

/** The call that the run waits at, the inputs of the children that get to run, and why it then fails, if the skill itself settles that. */
export interface WaitingCall {
  call: Call;
  inputs: JsonObject[];
  error?: string;
}

export function waitingCall({ model, checkpoint }: Head, all: JsonObject[]): WaitingCall {
  const call = chartOf(model).state(checkpoint.state).call as Call;
  const child = chartOf(model).childOf(call);
  for (const [index, input] of all.entries()) {
    try {
      openingPosition(child, input);
    } catch (error) {
      const inputs = index < call.concurrency ? [] : all.slice(0, index);
      return { call, inputs, error: `${child.name} did not start for item ${index + 1}. ${messageOf(error)}` };
    }
  }
  return { call, inputs: all, error: owedCall(checkpoint)?.failure };
}

/** `ended` is what became of the children, if any ran. Gives the step that the outcome begins. */
export function recordCallEnd(journal: Journal, { call, error }: WaitingCall, ended?: CallResult): Step {
  const { model, checkpoint } = journal.head;
  const own = ended ?? { outcome: "success", children: [] };
  const result: CallResult = error === undefined ? own : { error, ...own, outcome: "failure" };
  const engine = engineOf(model);
  const first = engine.endCall(engine.restore(positionOf(checkpoint)), result);
  journal.add("CALL_ENDED", { state: checkpoint.state, result, contextUpdates: recordedBy(call, result) }, "action");
  return first;
}
