import { chartOf, checkSignalName, type Signal } from "@rsa/compiler/machine";
import { advice, type LedgerEvent, RsaError, stepOn } from "@rsa/schemas";
import { owedAction } from "../../history/checkpoint.ts";
import { dueWork, timersOf } from "../../history/due.ts";
import { asRunEvent, type RunEvent } from "../../history/events.ts";
import type { Head } from "../../history/head.ts";
import { checkWritable } from "../../history/journal.ts";
import { missingFunction } from "../../performers/app-functions.ts";
import { callersObjection } from "../../performers/senders.ts";
import type { Sent } from "../../step/causes.ts";
import { recordSent } from "../../step/causes.ts";
import { evidenceObjection } from "../../step/evidence.ts";
import type { Request } from "../../step/request.ts";
import { supervisorOf } from "../../step/supervise.ts";
import type { Store } from "../../store/store.ts";
import { readChild } from "../../work/child.ts";
import type { Skips } from "../../work/worker.ts";
import { recover } from "../../work/worker.ts";
import { throwIfCancelled } from "../../workspace/cancellation.ts";
import { finish, type Outcome, turnedAway } from "./outcome.ts";
import { repeatedOutcome } from "./retry.ts";

export interface EmitOptions {
  /** A retry with the same key returns the first result, and evaluates nothing. */
  idempotencyKey?: string;
  /** Refuse the signal unless this is the `seq` of the run's view. */
  expectSeq?: number;
}

/** Returns the signal to send to the run as it now stands, or why there is none. It is asked again after a lost race. */
export type Compose = (head: Head) => Sent | { refusal: string };

/** What one attempt to store a signal came to. */
type Attempt =
  | { kind: "stored"; first: RunEvent }
  | { kind: "turned-away"; outcome: Outcome }
  /** The idempotency key is that of the stored event `first`. */
  | { kind: "repeated"; first: RunEvent; signal?: Signal }
  /** Another process has made work due that comes before any signal. */
  | { kind: "overtaken" };

const firstEventOf = async (store: Store, run: Head, key: string | undefined): Promise<LedgerEvent | undefined> =>
  key === undefined ? undefined : (await store.ledger()).eventByKey(run, key);

const cancels = ({ model, checkpoint }: Head, sent: ReturnType<Compose>): boolean =>
  "signal" in sent && chartOf(model).cancels(sent.signal.type, checkpoint.state);

/** Sends a caller's signal, and returns when the run is at rest. */
export async function send(request: Request, compose: Compose, options: EmitOptions): Promise<Outcome> {
  const { store } = request;
  const { idempotencyKey } = options;
  checkWritable(request.head);
  if (idempotencyKey === "")
    throw new RsaError("bad-key", "The idempotency key is empty. Give each signal a key of its own, or none.");
  const seqSeen = request.head.seq;
  // A known key is answered before timers fire.
  const isRetry = timersOf(request.head).length > 0 && (await firstEventOf(store, request.head, idempotencyKey));
  // An action that nobody is running must not be started by the very signal that would cancel it.
  const skips: Skips = (run, { kind }) =>
    kind === "timer"
      ? Boolean(isRetry)
      : kind === "action" && run.token === request.head.token && cancels(run, compose(run));
  await recover(request, "leave", skips);
  checkWritable(request.head);
  const supervise = request.head.model.supervision && supervisorOf(request);

  const attempt = await request.commit(async (journal): Promise<Attempt> => {
    const { head } = journal;
    const sent = compose(head);
    const signal = "signal" in sent ? sent.signal : undefined;
    if (signal) checkSignalName(signal.type);
    const first = await firstEventOf(store, head, idempotencyKey);
    if (first) return { kind: "repeated", first: asRunEvent(first), signal };
    const due = dueWork(head, request.now)?.kind;
    if (due === "timer" || due === "report") return { kind: "overtaken" };
    const outcome = staleView(request, options.expectSeq, seqSeen) ?? (await objectionTo(request, sent));
    if (outcome) return { kind: "turned-away", outcome };

    const cause = recordSent(journal, sent as Sent, idempotencyKey);
    if (!supervise || (await supervise(journal, signal as Signal))) await request.advance(journal, cause);
    // If a child that the move starts cannot be built, it is better to store nothing than to move on without it.
    for (const work of head.checkpoint.owed) if (work.kind === "child") await readChild(store, work.skill);
    throwIfCancelled(request.cancelled);
    return { kind: "stored", first: journal.events[0] as RunEvent };
  });

  if (attempt.kind === "stored") return finish(request, attempt.first);
  if (attempt.kind === "turned-away") return attempt.outcome;
  if (attempt.kind === "repeated") return repeatedOutcome(request, attempt.first, attempt.signal);
  throwIfCancelled(request.cancelled);
  return send(request, compose, options);
}

/** Refuses a signal whose sender has seen an older view. `seqSeen` is where the run stood as the request began. */
function staleView({ head, events }: Request, expectSeq: number | undefined, seqSeen: number): Outcome | undefined {
  if (expectSeq === undefined || expectSeq === head.seq) return undefined;
  const hasActed = expectSeq === seqSeen && events.some(({ type }) => type === "RUNTIME_ACTION_COMPLETED");
  const cause = hasActed ? "Its interrupted action has now run" : "It has moved on";
  return turnedAway(
    head,
    `The run is at seq ${head.seq}, not ${expectSeq}. ${cause}: read its view, and decide again.`,
  );
}

/** Refuses a signal that must not reach the machine at all. */
async function objectionTo({ store, head, actor }: Request, sent: ReturnType<Compose>): Promise<Outcome | undefined> {
  if ("refusal" in sent) return turnedAway(head, sent.refusal);
  const objection = (await callersObjection(store, head, actor)) ?? (await evidenceObjection(store, head, sent.signal));
  if (objection !== undefined) return turnedAway(head, objection);
  const action = owedAction(head.checkpoint);
  if (!action || cancels(head, sent)) return undefined;

  const { state, isPausedFork } = head.checkpoint;
  if (isPausedFork) return turnedAway(head, `The action of ${state} has not run in this fork.`);
  const missing = missingFunction(head.model, state, store.options.actions);
  const busy = action.due
    ? `The action of ${state} waits to be tried again at ${action.due}`
    : missing
      ? `The action of ${state} is left to a process that has the function ${missing}`
      : `Another process is running the action of ${state}`;
  const next = advice`Send ${sent.signal.type} once ${stepOn(head, "view")} shows it done.`;
  return turnedAway(head, `${busy}. Its outcome comes from the runtime.`, next);
}
