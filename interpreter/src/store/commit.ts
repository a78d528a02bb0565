import type { Commit, JsonObject, Notice } from "@rsa/schemas";
import { checkWritable, type Journal } from "../history/journal.ts";
import { statusOf } from "../history/status.ts";
import { actionCancelled } from "../workspace/cancellation.ts";
import { linesOf } from "./mirror.ts";
import type { Store } from "./store.ts";
import { countEvents } from "./telemetry.ts";

/**
 * Stores a journal's events, and returns false if another process moved the run first. `write` takes the place of a
 * plain append. What goes wrong once the events are stored is added to `notices`.
 */
export async function commitJournal(
  store: Store,
  { before, head, events }: Journal,
  notices: Notice[],
  write?: (commit: Commit) => Promise<boolean>,
): Promise<boolean> {
  checkWritable(head);
  const lines = linesOf(events);
  head.bytes = before.bytes + Buffer.byteLength(lines);
  const checkpoint: object = { bytes: head.bytes, ...head.checkpoint };
  const shared: Commit = { events, checkpoint: checkpoint as JsonObject, status: statusOf(head) };
  // These share values with the skill's model, and so with other runs. A user's own ledger may keep or edit them.
  const commit = store.options.ledger ? structuredClone(shared) : shared;
  if (!(await (write ? write(commit) : (await store.ledger()).append(head, before.seq, commit)))) return false;

  if (events.some(({ type }) => type === "RUNTIME_ACTION_CANCELLED"))
    store.runningActions.get(head.token)?.abort(actionCancelled());
  countEvents(events);
  store.feed.publish(lines);
  const behind = await store.mirror?.extend(head, before.bytes, lines);
  if (behind && !notices.some(({ code }) => code === behind.code)) notices.push(behind);
  return true;
}
