import type { RunKey } from "@rsa/schemas";

/** A place in a run's queue. */
export interface Ticket {
  /** Resolves when those before it have left. Undefined if there were none. */
  called: Promise<void> | undefined;
  /** May be called again. With `andAll`, those who wait go on together. */
  leave(andAll?: boolean): void;
}

/**
 * Has the requests of one interpreter work out their commits to a run one at a time, since of those who race all but one
 * start again. That only saves work: it is the ledger that lets one writer win, here as among processes.
 */
export class CommitQueue {
  /** For each run that a request is at, what calls those who wait. */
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
