import { setTimeout as sleep } from "node:timers/promises";
import type { RunRef } from "@rsa/schemas";
import { dueAt, isAtEnd } from "../history/due.ts";
import type { RunEvent } from "../history/events.ts";
import { closedError } from "../store/calls.ts";
import type { Store } from "../store/store.ts";
import { eitherSignal } from "../workspace/cancellation.ts";

export interface WatchOptions {
  /** Only events with a higher `seq`. By default the whole history comes first. */
  after?: number;
  /** Ends the watch, without an error. */
  signal?: AbortSignal;
  /** How often the ledger is read. By default every 250 ms. */
  intervalMs?: number;
}

/** A run's events in order, whichever process commits them, until it is finished, archived or purged. */
export async function* watch(store: Store, run: RunRef, options: WatchOptions = {}): AsyncGenerator<RunEvent> {
  if (store.calls.closing.aborted) throw closedError();
  const { intervalMs = 250 } = options;
  const signal = eitherSignal(store.calls.closing, options.signal);
  let { after = 0 } = options;
  while (!signal.aborted) {
    const [head, events] = await store.calls.run(async () => {
      const found = await store.findHead(run.skill, run.runId);
      return [found, found && found.seq > after ? await store.events(run, { after }) : []] as const;
    });
    if (head?.token !== run.token) return;
    for (const event of events) {
      if (signal.aborted) return;
      after = event.seq;
      yield event;
    }
    if (head.archived || (isAtEnd(head) && dueAt(head) === undefined)) return;
    await sleep(intervalMs, undefined, { signal }).catch(() => {});
  }
}
