// A history of any length, read in pieces that fit in memory.
import { reportProgress } from "@rsa/compiler/node";

import type { EventQuery } from "@rsa/schemas";
import { type RunEvent, type Turn, turnsOf } from "../history/events.ts";
import type { Head } from "../history/head.ts";
import { pageSizeOf } from "./page-size.ts";
import type { Store } from "./store.ts";

/** The events up to `head.seq`, so that a run which goes on meanwhile is read as `head` has it. No page is empty. */
export async function* pagesOf(
  store: Pick<Store, "events">,
  head: Pick<Head, "skill" | "runId" | "seq" | "bytes">,
  { after = 0, until = head.seq, types }: Omit<EventQuery, "limit"> & { until?: number } = {},
): AsyncGenerator<RunEvent[]> {
  const last = Math.min(until, head.seq);
  while (after < last) {
    const limit = Math.min(last - after, pageSizeOf(head));
    const page = (await store.events(head, { after, limit, types })).filter(({ seq }) => seq <= last);
    if (page.length > 0) yield page;
    if (page.length < limit) return;
    after = (page.at(-1) as RunEvent).seq;
    reportProgress(`event ${after} of ${last}`);
  }
}

/** Whole turns, wherever the pages end. */
export async function* turnsIn(pages: AsyncIterable<RunEvent[]> | Iterable<RunEvent[]>): AsyncGenerator<Turn> {
  let open: Turn | undefined;
  for await (const page of pages) {
    const turns = turnsOf([...(open ?? []), ...page]);
    open = turns.pop();
    yield* turns;
  }
  if (open) yield open;
}
