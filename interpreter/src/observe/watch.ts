import { setTimeout as sleep } from "node:timers/promises";
import type { LedgerEvent, RunKey } from "@rsa/schemas";
import type { Host } from "../runs/host.ts";
import { dueAt, isAtEnd } from "../runs/owed/due.ts";

export interface WatchOptions {
  /** Only events with a higher `seq`. By default the whole history comes first. */
  after?: number;
  /** Ends the watch, without an error. */
  signal?: AbortSignal;
  /** How often the ledger is read. By default every 250 ms. */
  intervalMs?: number;
}

/** A run's events in order, whichever process commits them, until it is finished, archived or purged. */
export async function* watch(host: Host, run: RunKey, options: WatchOptions = {}): AsyncGenerator<LedgerEvent> {
  const { signal, intervalMs = 250 } = options;
  let { after = 0 } = options;
  while (!signal?.aborted) {
    const head = await host.findHead(run.skill, run.runId);
    if (!head) return;
    for (const event of head.seq > after ? await host.events(run, { after }) : []) {
      if (signal?.aborted) return;
      after = event.seq;
      yield event as LedgerEvent;
    }
    if (head.archived || (isAtEnd(head) && dueAt(head) === undefined)) return;
    await sleep(intervalMs, undefined, { signal }).catch(() => {});
  }
}
