import { RsaError } from "@rsa/schemas";

/** Node fires a longer timeout at once. */
export const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** Returns a signal that aborts with either. */
export const eitherSignal = (first: AbortSignal, second: AbortSignal | undefined): AbortSignal =>
  second ? AbortSignal.any([first, second]) : first;

const errorOf = ({ reason }: AbortSignal): RsaError =>
  reason instanceof RsaError ? reason : new RsaError("cancelled", "The call was cancelled.", { cause: reason });

export function throwIfCancelled(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw errorOf(signal);
}

/** Settles as `work` does, or rejects when `signal` aborts. The work itself is not stopped. */
export function unlessCancelled<Result>(work: Promise<Result>, signal: AbortSignal | undefined): Promise<Result> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const cancel = (): void => reject(errorOf(signal));
    if (signal.aborted) cancel();
    signal.addEventListener("abort", cancel);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", cancel));
  });
}

/** The reason with which a cancelled action's signal aborts. */
export const actionCancelled = (): RsaError => new RsaError("cancelled", "The action was cancelled.");
