// A run as it stood earlier, at a cost that does not grow with its history.

import { applyEvent, type Checkpoint, NOT_STARTED } from "../history/checkpoint.ts";
import type { RunEvent } from "../history/events.ts";
import type { Head } from "../history/head.ts";
import { readCheckpoint } from "../history/migrations/checkpoint.ts";
import { pagesOf } from "./pages.ts";
import type { Store } from "./store.ts";

const FIRST_READ = 16;

/** The history up to the event `seq`, folded. */
export async function checkpointAt(store: Store, head: Head, seq: number): Promise<Checkpoint> {
  const kept = await (await store.ledger()).keptCheckpoint(head, seq);
  const { bytes: _, ...start } = readCheckpoint(kept?.checkpoint ?? NOT_STARTED);
  let checkpoint: Checkpoint = start;
  for await (const page of pagesOf(store, head, { after: kept?.seq, until: seq }))
    checkpoint = page.reduce(applyEvent, checkpoint);
  return checkpoint;
}

/** The events from `seq` on, for a reader that is likely to stop soon. */
export async function* eventsFrom(store: Store, head: Head, seq: number): AsyncGenerator<RunEvent> {
  for (let after = seq - 1, count = FIRST_READ; after < head.seq; after += count, count *= 2) {
    for await (const page of pagesOf(store, head, { after, until: after + count })) yield* page;
  }
}
