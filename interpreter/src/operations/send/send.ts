import type { Signal } from "@rsa/compiler/machine";
import { chartOf, checkSignalName } from "@rsa/compiler/machine";
import { canonicalJson, type LedgerEvent, RsaError } from "@rsa/schemas";
import { commandOn } from "../../front-ends/wording/run-id.ts";
import { owedAction } from "../../history/checkpoint.ts";
import { dueWork } from "../../history/due.ts";
import { asRunEvent, isCausedBy, type Payloads, type RunEvent } from "../../history/events.ts";
import type { Head } from "../../history/head.ts";
import { checkWritable, type Journal } from "../../history/journal.ts";
import { missingFunction } from "../../performers/app-functions.ts";
import { evidenceObjection } from "../../step/evidence.ts";
import { recordSignal } from "../../step/record.ts";
import type { Request } from "../../step/request.ts";
import { clearedByPerson, supervisorOf } from "../../step/supervise.ts";
import type { Store } from "../../store/store.ts";
import { readChild } from "../../work/child.ts";
import { doOwedWork, recover } from "../../work/worker.ts";
import { requestOf } from "./retry.ts";

export interface EmitOptions {
  /** A retry with the same key returns the first result, and evaluates nothing. */
  idempotencyKey?: string;
  /** Refuse the signal unless this is the `seq` of the run's view. */
  expectSeq?: number;
}

/** What became of a signal. `head` is the run as it stood when that request ended. */
export interface Outcome {
  head: Head;
  transitioned: boolean;
  previousState: string;
  refusalReason?: string;
  fallbackReason?: string;
  /** What the request has stored. */
  events: RunEvent[];
  /** The context keys that the request changed. */
  changed: string[];
  /** An idempotency key brought it back. */
  replayed?: true;
}

export function outcomeOf(head: Head, events: RunEvent[]): Outcome {
  const decisive = events.find(({ type }) => type === "STATE_TRANSITION" || type === "SIGNAL_REFUSED");
  const reasons: (string | undefined)[] = [];
  const changed: string[] = [];
  for (const { type, payload } of events) {
    if (type === "STATE_TRANSITION") reasons.push(payload.filesReason, payload.fallbackReason);
    if (type === "STATE_TRANSITION" || type === "RUNTIME_ACTION_COMPLETED" || type === "CALL_ENDED")
      for (const key of Object.keys(payload.contextUpdates ?? {})) changed.push(key);
  }
  return {
    head,
    events,
    transitioned: decisive?.type === "STATE_TRANSITION",
    previousState: events[0]?.state ?? head.checkpoint.state,
    refusalReason: decisive?.type === "SIGNAL_REFUSED" ? decisive.payload.reason : undefined,
    fallbackReason: reasons.filter(Boolean).join(" ") || undefined,
    changed,
  };
}

/** A refusal that is not stored, since it says nothing about the run. */
export const turnedAway = (head: Head, refusalReason: string): Outcome => ({ ...outcomeOf(head, []), refusalReason });

interface Composed {
  signal: Signal;
  /** The answer at a human gate that the signal stands for. */
  decision?: Payloads["DECISION_RECORDED"];
}

/** The signal to send to the run as it now stands, or why there is none. It is asked again after a lost race. */
export type Compose = (head: Head) => Composed | { refusal: string };

/** What another process's commit may have made due, and no signal may pass. */
const COME_FIRST: unknown[] = ["timer", "report"];

const firstEventOf = async (store: Store, run: Head, key: string | undefined): Promise<LedgerEvent | undefined> =>
  key === undefined ? undefined : (await store.ledger()).eventByKey(run, key);

/** Sends a caller's signal, and returns when the run is at rest. */
export async function send(
  request: Request,
  compose: Compose,
  { idempotencyKey, expectSeq }: EmitOptions,
): Promise<Outcome> {
  checkWritable(request.head);
  if (idempotencyKey === "")
    throw new RsaError("bad-key", "The idempotency key is empty. Give each signal a key of its own, or none.");
  const seqSeen = request.head.seq;
  if (request.head.checkpoint.owed.length > 0) {
    // A known key is answered before timers fire.
    const isRetry = await firstEventOf(request.store, request.head, idempotencyKey);
    await recover(request, "leave", isRetry && ((_, { kind }) => kind === "timer"));
    checkWritable(request.head);
  }
  const recovered = request.events.length;
  const supervise = request.head.model.supervision && supervisorOf(request);
  let early: Outcome | undefined;
  let isOvertaken = false;
  let repeated: { first: RunEvent; signal?: Signal } | undefined;

  await request.commit(async (journal) => {
    const { head } = journal;
    const composed = compose(head);
    const signal = "signal" in composed ? composed.signal : undefined;
    if (signal) checkSignalName(signal.type);
    const first = idempotencyKey && (await firstEventOf(request.store, head, idempotencyKey));
    const unresolved = signal && !first ? await evidenceObjection(request.store, head, signal) : undefined;
    if (first) {
      repeated = { first: asRunEvent(first), signal };
    } else if (COME_FIRST.includes(dueWork(head, request.now)?.kind)) {
      isOvertaken = true;
    } else if (expectSeq !== undefined && expectSeq !== head.seq) {
      const hasActed = expectSeq === seqSeen && request.events.some(({ type }) => type === "RUNTIME_ACTION_COMPLETED");
      const cause = hasActed ? "Its interrupted action has now run" : "It has moved on";
      early = turnedAway(
        head,
        `The run is at seq ${head.seq}, not ${expectSeq}. ${cause}: read its view, and decide again.`,
      );
    } else if ("refusal" in composed) {
      early = turnedAway(head, composed.refusal);
    } else if (unresolved !== undefined) {
      early = turnedAway(head, unresolved);
    } else if (owedAction(head.checkpoint)) {
      const outcomeOnly = `Its outcome comes from the runtime. Send ${composed.signal.type} once ${commandOn(head, "state")} shows it done.`;
      const { state } = head.checkpoint;
      const missing = missingFunction(head.model, state, request.store.options.actions);
      const busy = missing
        ? `The action of ${state} is left to a process that has the function ${missing}`
        : `Another process is running the action of ${state}`;
      early = turnedAway(head, `${busy}. ${outcomeOnly}`);
    } else {
      await recordSent(journal, composed, idempotencyKey);
      if (!supervise || (await supervise(journal, composed.signal))) await request.step(journal, composed.signal);
      if (head.checkpoint.owed.length > 0) await checkChildren(request, journal);
    }
  });
  if (repeated) return { ...(await firstResult(request, repeated.first, repeated.signal)), replayed: true };
  if (early) return early;
  if (isOvertaken) {
    request.cancelled?.throwIfAborted();
    return send(request, compose, { idempotencyKey, expectSeq });
  }
  if (dueWork(request.head, request.now)) return finish(request, request.events[recovered] as RunEvent);
  return outcomeOf(request.head, request.events.slice(recovered));
}

export async function recordSent(
  journal: Journal,
  { signal, decision }: Composed,
  idempotencyKey?: string,
): Promise<void> {
  const { model, checkpoint } = journal.head;
  const source =
    signal.origin === "person" ? "person" : chartOf(model).gateState(checkpoint.state) ? "relayed" : "caller";
  recordSignal(journal, signal, source, idempotencyKey);
  if (!decision) return;
  const approves = source === "person" && signal.payload?.approved === true && checkpoint.awaiting?.kind !== "hold";
  const supervised = approves && checkpoint.supervised ? clearedByPerson(checkpoint.supervised) : undefined;
  journal.add("DECISION_RECORDED", { ...decision, supervised }, source);
}

/** Better to store nothing, and say so, than to move on without the child. */
async function checkChildren({ store }: Request, { head }: Journal): Promise<void> {
  for (const work of head.checkpoint.owed) {
    if (work.kind === "child") await readChild(store, work.skill);
  }
}

/** Brings the run to rest, and tells what the request that began with `first` came to. Another process may have done part of it. */
export async function finish(request: Request, first: RunEvent): Promise<Outcome> {
  let events: RunEvent[] | undefined;
  await request.afterCommit(UNFINISHED, async () => {
    await doOwedWork(request, "wait");
    events = await eventsOfRequest(request, first);
  });
  return outcomeOf(request.head, events ?? request.events.filter(({ seq }) => seq >= first.seq));
}

export const UNFINISHED = "What follows from it is not done";

async function eventsOfRequest({ store, head }: Request, first: RunEvent): Promise<RunEvent[]> {
  const later = await store.events(head, { after: first.seq - 1 });
  return later.filter((event) => isCausedBy(event, first));
}

async function firstResult(request: Request, first: RunEvent, signal: Signal | undefined): Promise<Outcome> {
  if (signal && canonicalJson({ ...signal.payload, signal: signal.type }) !== canonicalJson(first.payload)) {
    const sent = first.type === "SIGNAL_EMITTED" && first.payload.signal;
    const other = sent === signal.type ? "another payload" : `the signal ${sent}`;
    throw new RsaError(
      "key-reused",
      `The idempotency key ${JSON.stringify(first.idempotency_key)} was used with ${other}. Use a new key for each new signal.`,
    );
  }
  // Another process may have stored the key since the run was read.
  if (first.seq > request.head.seq) await request.refresh();
  let { head, events } = await requestOf(request.store, request.head, first);
  if (events.some(({ seq }) => seq === owedAction(request.head.checkpoint)?.seq)) {
    await doOwedWork(request, "wait");
    ({ head, events } = await requestOf(request.store, request.head, first));
  }
  return outcomeOf(head, events);
}
