import type { AdapterDeclined, AdapterReply, Judgment, SharedValues } from "@rsa/schemas";
import { describeFault } from "../fault.ts";
import { createBulkhead, withinTime } from "../policies.ts";
import type { ResolvedSettings } from "../settings-rules.ts";
import { Breaker } from "./breaker.ts";
import { checkAdapterReply } from "./check-reply.ts";
import type { AdapterCall } from "./types.ts";

/** Only a failure counts against the breaker, and only a failure is tried again. */
type Outcome = AdapterReply | AdapterDeclined | { failed: string; tripped: boolean };

export type Attempt = (
  call: AdapterCall,
  judgment: Judgment,
  timeoutMs: number,
  signal?: AbortSignal,
) => Promise<Outcome>;

/** One adapter's bulkhead, breaker and timeout, in that order, so that overload neither counts nor spends a probe. */
export function createAttempt(adapter: string, settings: ResolvedSettings, shared?: SharedValues): Attempt {
  const bulkhead = createBulkhead(settings.maxInFlight);
  const breaker = new Breaker(adapter, settings, shared);

  const behindBreaker: Attempt = async (call, judgment, timeoutMs, signal) => {
    const permit = await breaker.admit(timeoutMs);
    if ("waitMs" in permit) {
      return { declined: `its breaker is open, and lets a call through in ${Math.ceil(permit.waitMs / 1000)} s` };
    }
    try {
      const reply = checkAdapterReply(await withinTime(timeoutMs, call, signal), judgment);
      await ("declined" in reply ? permit.unused() : permit.succeeded());
      return reply;
    } catch (error) {
      if (!signal?.aborted) return { failed: describeFault(error), tripped: await permit.failed() };
      await permit.unused();
      throw error;
    }
  };

  return (call, judgment, timeoutMs, signal) => bulkhead(() => behindBreaker(call, judgment, timeoutMs, signal));
}
