import type { RunKey } from "@rsa/schemas";

/** A place in a run's queue. */
export interface Ticket {
  /** Resolves when those before it have left. Undefined if there were none. */
  called: Promise<void> | undefined;
  /** Wakes the next request, or with `andAll` every queued one. It may be called again. */
  leave(andAll?: boolean): void;
}

/**
 * Lets the requests of one interpreter work out their commits to a run one at a time. Without it they would race, and
 * all but one would start again. It only saves work: the ledger decides which writer wins.
 */
export class CommitQueue {
  /** For each run that a request is working on, the functions that wake the requests behind it. */
  readonly #queues = new Map<string, (() => void)[]>();

  join({ skill, runId }: RunKey): Ticket {
    const key = `${skill}\0${runId}`;
    const found = this.#queues.get(key);
    const waiting = found ?? [];
    this.#queues.set(key, waiting);
    let hasLeft = false;
    return {
      called: found && new Promise((call) => waiting.push(call)),
      leave: (andAll) => {
        if (hasLeft || this.#queues.get(key) !== waiting) return;
        hasLeft = true;
        if (andAll || waiting.length === 0) this.#queues.delete(key);
        for (const call of waiting.splice(0, andAll ? Infinity : 1)) call();
      },
    };
  }
}
