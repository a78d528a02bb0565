import { setTimeout as sleep } from "node:timers/promises";
import type { LedgerEvent, RunKey } from "@rsa/schemas";
import { dueAt, isAtEnd } from "../history/due.ts";
import type { Store } from "../store/store.ts";

export interface WatchOptions {
  /** Only events with a higher `seq`. By default the whole history comes first. */
  after?: number;
  /** Ends the watch, without an error. */
  signal?: AbortSignal;
  /** How often the ledger is read. By default every 250 ms. */
  intervalMs?: number;
}

/** A run's events in order, whichever process commits them, until it is finished, archived or purged. */
export async function* watch(store: Store, run: RunKey, options: WatchOptions = {}): AsyncGenerator<LedgerEvent> {
  const { signal, intervalMs = 250 } = options;
  let { after = 0 } = options;
  while (!signal?.aborted) {
    const head = await store.findHead(run.skill, run.runId);
    if (!head) return;
    for (const event of head.seq > after ? await store.events(run, { after }) : []) {
      if (signal?.aborted) return;
      after = event.seq;
      yield event as LedgerEvent;
    }
    if (head.archived || (isAtEnd(head) && dueAt(head) === undefined)) return;
    await sleep(intervalMs, undefined, { signal }).catch(() => {});
  }
}
