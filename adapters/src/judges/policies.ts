import { TimeoutStrategy, timeout } from "cockatiel";
import { Fault } from "./fault.ts";

/** A longer delay makes `setTimeout` fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Ends when the time is up or the caller aborts, even if `call` ignores its signal. */
export async function withinTime<T>(
  ms: number,
  call: (signal: AbortSignal) => Promise<T>,
  caller?: AbortSignal,
): Promise<T> {
  caller?.throwIfAborted();
  const policy = timeout(Math.min(ms, LONGEST_TIMER_MS), TimeoutStrategy.Aggressive);
  let expired = false;
  policy.onTimeout(() => {
    expired = true;
  });
  try {
    return await policy.execute(({ signal }) => call(signal), caller);
  } catch (error) {
    caller?.throwIfAborted();
    throw expired ? new Fault("timeout", `no answer came within ${ms} ms`) : error;
  }
}

/** Rejects when the caller aborts. */
export function sleep(ms: number, caller?: AbortSignal): Promise<void> {
  const never = (): Promise<void> => new Promise(() => {});
  return withinTime(ms, never, caller).catch(() => caller?.throwIfAborted());
}

/** Runs `work` when a place is free. `wait` bounds the time in the queue. */
export type Bulkhead = <T>(
  work: (hasWaited: boolean) => Promise<T>,
  wait?: { ms: number; signal?: AbortSignal },
) => Promise<T>;

/**
 * Limits concurrent calls, in order of arrival. Cockatiel's bulkhead is not used, because aborted callers stay in its
 * queue.
 */
export function createBulkhead(size: number, queueSize = 0): Bulkhead {
  const queue = new Set<() => void>();
  let taken = 0;

  function leave(): void {
    const [next] = queue;
    if (!next) taken--;
    else if (queue.delete(next)) next();
  }

  async function waitForTurn(ms: number, signal?: AbortSignal): Promise<void> {
    let admit = (): void => {};
    const turn = new Promise<void>((resolve) => {
      admit = resolve;
    });
    queue.add(admit);
    try {
      await withinTime(ms, () => turn, signal);
    } catch {
      // The caller may have been given a place just as it aborted.
      if (!queue.delete(admit)) leave();
      signal?.throwIfAborted();
      throw new Fault("overload", `its turn did not come within ${ms} ms, with ${size} calls in flight`);
    }
  }

  return async (work, wait) => {
    const isFull = taken >= size;
    if (!isFull) taken++;
    else if (wait && queue.size < queueSize) await waitForTurn(wait.ms, wait.signal);
    else {
      const waiting = queue.size > 0 ? `, and ${queue.size} more are waiting` : "";
      throw new Fault("overload", `${size} calls are already in flight${waiting}`);
    }
    try {
      return await work(isFull);
    } finally {
      leave();
    }
  };
}
