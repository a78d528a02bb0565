import { setTimeout as sleep } from "node:timers/promises";
import { type Lease, RsaError } from "@rsa/schemas";
import { LONGEST_TIMEOUT_MS } from "../workspace/cancellation.ts";

export const closedError = (): RsaError => new RsaError("closed", "The interpreter is closed. Create another.");

/** The calls that an interpreter has under way, so that closing it has a defined end. */
export class Calls {
  readonly #running = new Map<AbortController, Promise<unknown>>();
  readonly #closing = new AbortController();

  /** Aborts as soon as no more calls are taken. Whatever would go on for ever, such as a watch, ends on it. */
  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  /** Runs one call. Its signal aborts if the call is still at work when the time for closing is up. */
  async run<Result>(work: (stopped: AbortSignal) => Promise<Result>): Promise<Result> {
    if (this.closing.aborted) throw closedError();
    const stop = new AbortController();
    const result = work(stop.signal);
    this.#running.set(stop, result);
    return result.finally(() => this.#running.delete(stop));
  }

  /** Takes no more calls, lets those under way work for `graceMs`, stops the rest, and resolves when all have ended. */
  async end(graceMs: number): Promise<void> {
    this.#closing.abort();
    if (this.#running.size === 0) return;
    const ended = Promise.allSettled(this.#running.values());
    await Promise.race([ended, sleep(Math.min(graceMs, LONGEST_TIMEOUT_MS), undefined, { ref: false })]);
    for (const stop of this.#running.keys()) stop.abort(closedError());
    await ended;
  }
}

/** A call of an app's function that has not settled. */
export interface FunctionCall {
  /** The move that started its action. All calls with the same one are attempts under one key. */
  movedAt: number;
  /** Aborts at its attempt's timeout, also if the run stopped waiting for it earlier. */
  timeUp: AbortSignal;
  /** Resolves when it has settled, either way. */
  ended: Promise<unknown>;
  /** The run's lease, while it is kept only because of this call. */
  lease?: Lease;
}
