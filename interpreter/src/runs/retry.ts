// What a request came to, read back for a caller who sends its idempotency key again.
import { applyEvent, type Checkpoint } from "./checkpoint.ts";
import { definitionAt } from "./definition-at.ts";
import { isCausedBy, type RunEvent } from "./events.ts";
import { checkpointAt, eventsFrom } from "./history.ts";
import type { Head, Host } from "./host.ts";

/** Whether a request that last stored the event `seq` may store more, though others have come in between. */
const mayGoOn = ({ owed }: Checkpoint, seq: number): boolean =>
  owed.some((work) => ("seq" in work ? work.seq <= seq : work.kind === "child" || work.kind === "stop"));

/** The events of the request that began with `first`, and the run as it stood after them. */
export async function requestOf(host: Host, head: Head, first: RunEvent): Promise<{ head: Head; events: RunEvent[] }> {
  const events: RunEvent[] = [];
  let seq = first.seq;
  /** As of the last event read, and as of the request's last. Neither is needed until another's event is met. */
  let current: Checkpoint | undefined;
  let checkpoint: Checkpoint | undefined;
  for await (const event of eventsFrom(host, head, first.seq)) {
    if (isCausedBy(event, first)) {
      events.push(event);
      seq = event.seq;
      checkpoint = current &&= applyEvent(current, event);
    } else {
      current ??= checkpoint = await checkpointAt(host, head, seq);
      if (!mayGoOn(current, seq)) break;
      current = applyEvent(current, event);
    }
  }
  return { events, head: checkpoint ? { ...head, ...(await definitionAt(host, head, seq)), seq, checkpoint } : head };
}
