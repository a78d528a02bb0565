import type { AdapterDeclined, AdapterReply, Judgment, SharedValues } from "@rsa/schemas";
import { describeFault } from "../fault.ts";
import { createBulkhead, withinTime } from "../policies.ts";
import type { ResolvedSettings } from "../settings-rules.ts";
import { Breaker } from "./breaker.ts";
import { checkAdapterReply } from "./check-reply.ts";
import type { Call } from "./types.ts";

/** Only a failure counts against the breaker, and only a failure is tried again. */
type Outcome = AdapterReply | AdapterDeclined | { failed: string; tripped: boolean };

export type Attempt = (call: Call, judgment: Judgment, timeoutMs: number, signal?: AbortSignal) => Promise<Outcome>;

/** One adapter's bulkhead, breaker and timeout, in that order, so that overload neither counts nor spends a probe. */
export function createAttempt(adapter: string, settings: ResolvedSettings, shared?: SharedValues): Attempt {
  const bulkhead = createBulkhead(settings.maxInFlight);
  const breaker = new Breaker(adapter, settings, shared);

  const behindBreaker: Attempt = async (call, judgment, timeoutMs, signal) => {
    const pass = await breaker.admit(timeoutMs);
    if ("waitMs" in pass) {
      return { declined: `its breaker is open, and lets a call through in ${Math.ceil(pass.waitMs / 1000)} s` };
    }
    try {
      const reply = checkAdapterReply(await withinTime(timeoutMs, call, signal), judgment);
      await ("declined" in reply ? pass.unused() : pass.succeeded());
      return reply;
    } catch (error) {
      if (!signal?.aborted) return { failed: describeFault(error), tripped: await pass.failed() };
      await pass.unused();
      throw error;
    }
  };

  return (call, judgment, timeoutMs, signal) => bulkhead(() => behindBreaker(call, judgment, timeoutMs, signal));
}
