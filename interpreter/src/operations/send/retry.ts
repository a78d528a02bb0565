// What a request came to, read back for a caller who sends its idempotency key again.

import type { Signal } from "@rsa/compiler/machine";
import { canonicalJson, RsaError } from "@rsa/schemas";
import { applyEvent, type Checkpoint, owedAction } from "../../history/checkpoint.ts";
import { isCausedBy, type RunEvent } from "../../history/events.ts";
import type { Head } from "../../history/head.ts";
import type { Request } from "../../step/request.ts";
import { checkpointAt, eventsFrom } from "../../store/checkpoint-at.ts";
import { definitionAt } from "../../store/definition-at.ts";
import type { Store } from "../../store/store.ts";
import { doOwedWork } from "../../work/worker.ts";
import { type Outcome, outcomeOf } from "./outcome.ts";

/** Whether a request that last stored the event `seq` may store more, though others have come in between. */
const mayGoOn = ({ owed }: Checkpoint, seq: number): boolean =>
  owed.some((work) => ("seq" in work ? work.seq <= seq : work.kind === "child" || work.kind === "stop"));

/** The events of the request that began with `first`, and the run as it stood after them. */
async function requestOf(store: Store, head: Head, first: RunEvent): Promise<{ head: Head; events: RunEvent[] }> {
  const events: RunEvent[] = [];
  let seq = first.seq;
  /** As of the last event read, and as of the request's last. Neither is needed until another's event is met. */
  let current: Checkpoint | undefined;
  let checkpoint: Checkpoint | undefined;
  for await (const event of eventsFrom(store, head, first.seq)) {
    if (isCausedBy(event, first)) {
      events.push(event);
      seq = event.seq;
      checkpoint = current &&= applyEvent(current, event);
    } else {
      current ??= checkpoint = await checkpointAt(store, head, seq);
      if (!mayGoOn(current, seq)) break;
      current = applyEvent(current, event);
    }
  }
  return { events, head: checkpoint ? { ...head, ...(await definitionAt(store, head, seq)), seq, checkpoint } : head };
}

/** Returns the outcome of the request that began with `first`, for a caller who has sent its key again. */
export async function repeatedOutcome(request: Request, first: RunEvent, signal: Signal | undefined): Promise<Outcome> {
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
  return { ...outcomeOf(head, events), replayed: true };
}
