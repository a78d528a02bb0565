import { bulkhead, isBulkheadRejectedError, TimeoutStrategy, timeout } from "cockatiel";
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

export type Bulkhead = <T>(work: () => Promise<T>) => Promise<T>;

/** No queue: a call that waited would only spend its time there. */
export function createBulkhead(size: number): Bulkhead {
  const policy = bulkhead(size, 0);
  return (work) =>
    policy.execute(work).catch((error: unknown) => {
      const full = error instanceof Error && isBulkheadRejectedError(error);
      throw full ? new Fault("overload", `${size} calls are already in flight`) : error;
    });
}
