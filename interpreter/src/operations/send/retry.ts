// What a request came to, read back for a caller who sends its idempotency key again.
import { applyEvent, type Checkpoint } from "../../history/checkpoint.ts";
import { isCausedBy, type RunEvent } from "../../history/events.ts";
import type { Head } from "../../history/head.ts";
import { checkpointAt, eventsFrom } from "../../store/checkpoint-at.ts";
import { definitionAt } from "../../store/definition-at.ts";
import type { Store } from "../../store/store.ts";

/** Whether a request that last stored the event `seq` may store more, though others have come in between. */
const mayGoOn = ({ owed }: Checkpoint, seq: number): boolean =>
  owed.some((work) => ("seq" in work ? work.seq <= seq : work.kind === "child" || work.kind === "stop"));

/** The events of the request that began with `first`, and the run as it stood after them. */
export async function requestOf(
  store: Store,
  head: Head,
  first: RunEvent,
): Promise<{ head: Head; events: RunEvent[] }> {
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
