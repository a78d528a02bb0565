import type { Signal } from "@rsa/compiler/engine/types";
import { chartOf } from "@rsa/compiler/model/chart";
import { canonicalJson, type JsonObject, type LedgerEvent, RsaError } from "@rsa/schemas";
import type { Call } from "./call.ts";
import { drain, owesWork } from "./drain.ts";
import type { Head } from "./host.ts";
import type { Journal } from "./journal.ts";
import { unresolvedEvidence } from "./payload.ts";
import { recordSignal } from "./record.ts";
import { commandOn } from "./run-id.ts";
import { fold } from "./standing.ts";

export interface EmitOptions {
  /** A retry with the same key returns the first result, and evaluates nothing. */
  idempotencyKey?: string;
  /** Refuse the signal unless this is the `seq` of the run's view. */
  expectSeq?: number;
}

/** What became of a signal. `head` is the run as it stood when that call ended. */
export interface Outcome {
  head: Head;
  transitioned: boolean;
  previousState: string;
  refusalReason?: string;
  fallbackReason?: string;
  /** The context keys that the call changed. */
  changed: string[];
}

export function outcomeOf(head: Head, events: LedgerEvent[]): Outcome {
  const decisive = events.find(({ type }) => type === "STATE_TRANSITION" || type === "SIGNAL_REFUSED");
  const reasons = events.flatMap(({ type, payload }) => (type === "STATE_TRANSITION" && payload.fallbackReason) || []);
  const patches = events.filter(({ type }) => type === "STATE_TRANSITION" || type === "RUNTIME_ACTION_COMPLETED");
  return {
    head,
    transitioned: decisive?.type === "STATE_TRANSITION",
    previousState: events[0]?.state ?? head.standing.state,
    refusalReason: decisive?.type === "SIGNAL_REFUSED" ? (decisive.payload.reason as string) : undefined,
    fallbackReason: reasons.length > 0 ? reasons.join(" ") : undefined,
    changed: patches.flatMap(({ payload }) => Object.keys(payload.contextUpdates ?? {})),
  };
}

/** A refusal that is not stored, since it says nothing about the run. */
export const turnedAway = (head: Head, refusalReason: string): Outcome => ({ ...outcomeOf(head, []), refusalReason });

export function checkWritable({ archived, skill, runId }: Head): void {
  if (archived)
    throw new RsaError(
      "archived",
      `The run ${runId} is archived. Bring it back with \`rsa jobs ${skill} switch ${runId}\`.`,
    );
}

function checkSignalName(name: unknown): void {
  if (typeof name === "string" && name !== "" && name.length <= 1024 && !/^(#|xstate\.)|\*/.test(name)) return;
  const shown = JSON.stringify(name)?.slice(0, 80);
  throw new RsaError(
    "bad-signal",
    `${shown} is not a signal. A signal's name is not empty, holds no "*", and starts with neither "#" nor "xstate.".`,
  );
}

interface Composed {
  signal: Signal;
  /** The answer at a human gate that the signal stands for. */
  decision?: JsonObject;
}

/** The signal to send to the run as it now stands, or why there is none. It is asked again after a lost race. */
export type Compose = (head: Head) => Composed | { refusal: string };

/** Sends a caller's signal, and returns when the run is at rest. */
export async function send(call: Call, compose: Compose, { idempotencyKey, expectSeq }: EmitOptions): Promise<Outcome> {
  checkWritable(call.head);
  if (idempotencyKey === "")
    throw new RsaError("bad-key", "The idempotency key is empty. Give each signal a key of its own, or none.");
  const seqSeen = call.head.seq;
  if (owesWork(call.head.standing)) await drain(call, "leave");
  const recovered = call.events.length;
  const supervise = call.head.model.supervision && (await import("./supervise.ts")).supervisorOf(call);
  let early: Outcome | undefined;
  let repeated: { first: LedgerEvent; signal?: Signal } | undefined;

  await call.commit(async (journal) => {
    const { head } = journal;
    const composed = compose(head);
    const signal = "signal" in composed ? composed.signal : undefined;
    if (signal) checkSignalName(signal.type);
    const first =
      idempotencyKey === undefined ? undefined : await (await call.host.ledger()).eventByKey(head, idempotencyKey);
    const unresolved = unresolvedEvidence(signal?.payload);
    if (first) {
      repeated = { first, signal };
    } else if (expectSeq !== undefined && expectSeq !== head.seq) {
      const cause = expectSeq === seqSeen && recovered > 0 ? "Its interrupted action has now run" : "It has moved on";
      early = turnedAway(
        head,
        `The run is at seq ${head.seq}, not ${expectSeq}. ${cause}: read its view, and decide again.`,
      );
    } else if ("refusal" in composed) {
      early = turnedAway(head, composed.refusal);
    } else if (unresolved !== undefined) {
      early = turnedAway(head, unresolved);
    } else if (head.standing.actionDue !== undefined) {
      const outcomeOnly = `Its outcome comes from the runtime. Send ${composed.signal.type} once ${commandOn(head, "state")} shows it done.`;
      early = turnedAway(head, `Another process is running the action of ${head.standing.state}. ${outcomeOnly}`);
    } else {
      await recordSent(journal, composed, idempotencyKey);
      if (!supervise || (await supervise(journal, composed.signal))) await call.step(journal, composed.signal);
      await checkChildren(call, journal);
    }
  });
  if (repeated) return firstResult(call, repeated.first, repeated.signal);
  if (early) return early;
  if (owesWork(call.head.standing)) return finish(call, call.events[recovered] as LedgerEvent);
  return outcomeOf(call.head, call.events.slice(recovered));
}

async function recordSent(journal: Journal, { signal, decision }: Composed, idempotencyKey?: string): Promise<void> {
  const { model, standing } = journal.head;
  const source =
    signal.origin === "person" ? "person" : chartOf(model).gateState(standing.state) ? "relayed" : "caller";
  recordSignal(journal, signal, source, idempotencyKey);
  if (!decision) return;
  const approves = source === "person" && signal.payload?.approved === true && standing.awaiting?.kind !== "hold";
  const supervised =
    approves && standing.supervised ? (await import("./supervise.ts")).clearedByPerson(standing.supervised) : undefined;
  journal.add("DECISION_RECORDED", { ...decision, supervised }, source);
}

/** Better to store nothing, and say so, than to move on without the child. */
async function checkChildren({ host }: Call, { head }: Journal): Promise<void> {
  for (const { skill } of head.standing.childrenDue ?? []) await (await import("./children.ts")).readChild(host, skill);
}

/** Brings the run to rest, and tells what the call that began with `first` came to. Another process may have done part of it. */
export async function finish(call: Call, first: LedgerEvent): Promise<Outcome> {
  await drain(call, "wait");
  return outcomeOf(call.head, await eventsOfCall(call, first));
}

async function eventsOfCall({ host, head }: Call, first: LedgerEvent): Promise<LedgerEvent[]> {
  const later = await (await host.ledger()).events(head, { after: first.seq - 1 });
  return later.filter(({ id, causation_id }) => id === first.id || causation_id === first.id);
}

async function firstResult(call: Call, first: LedgerEvent, signal: Signal | undefined): Promise<Outcome> {
  if (signal && canonicalJson({ ...signal.payload, signal: signal.type }) !== canonicalJson(first.payload)) {
    const other = first.payload.signal === signal.type ? "another payload" : `the signal ${first.payload.signal}`;
    throw new RsaError(
      "key-reused",
      `The idempotency key ${JSON.stringify(first.idempotency_key)} was used with ${other}. Use a new key for each new signal.`,
    );
  }
  let events = await eventsOfCall(call, first);
  if (events.some(({ seq }) => seq === call.head.standing.actionDue)) {
    await drain(call, "wait");
    events = await eventsOfCall(call, first);
  }
  const { seq } = events.at(-1) as LedgerEvent;
  if (seq === call.head.seq) return outcomeOf(call.head, events);
  const standing = fold(await (await call.host.ledger()).events(call.head, { limit: seq }));
  return outcomeOf({ ...call.head, seq, standing }, events);
}
