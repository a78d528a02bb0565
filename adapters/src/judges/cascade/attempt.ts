import type { AdapterDeclined, AdapterReply, Judgment, SharedValues } from "@rsa/schemas";
import type { ResolvedSettings } from "../../settings-rules.ts";
import { describeFault, Fault } from "../fault.ts";
import { createBulkhead, sleep, withinTime } from "../policies.ts";
import { Breaker } from "./breaker.ts";
import { checkAdapterReply } from "./check-reply.ts";
import type { AdapterCall } from "./types.ts";

/** Only a failure is tried again, and only if it is not `final`. */
type Outcome = AdapterReply | AdapterDeclined | { failed: string; tripped: boolean; final: boolean };

export type Attempt = (
  call: AdapterCall,
  judgment: Judgment,
  timeoutMs: number,
  signal?: AbortSignal,
) => Promise<Outcome>;

/** Bounds for `Retry-After`, so that 0 causes no tight loop, and a huge value does not disable a judge for long. */
const SHORTEST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 600_000;

const seconds = (ms: number): string => `${Math.ceil(ms / 1000)} s`;

/**
 * One adapter's queue, breaker and timeout, in that order, so that overload neither counts nor spends a probe.
 * The time in the queue, and any that the server asks for, is part of the attempt's time.
 */
export function createAttempt(adapter: string, settings: ResolvedSettings, shared?: SharedValues): Attempt {
  const bulkhead = createBulkhead(settings.maxInFlight, settings.maxQueued);
  const breaker = new Breaker(adapter, settings, shared);

  return (call, judgment, timeoutMs, signal) => {
    const deadline = performance.now() + timeoutMs;
    const timeLeft = (): number => Math.floor(deadline - performance.now());

    async function callOnce(ms: number): Promise<Outcome | { retryAfterMs: number }> {
      const permit = await breaker.admit(ms);
      if ("waitMs" in permit) {
        return { declined: `its breaker is open, and lets a call through in ${seconds(permit.waitMs)}` };
      }
      try {
        const reply = checkAdapterReply(await withinTime(ms, call, signal), judgment);
        await ("declined" in reply ? permit.unused() : permit.succeeded());
        return reply;
      } catch (error) {
        const { kind, refusal = {} }: Partial<Fault> = error instanceof Fault ? error : {};
        const { retryAfterMs } = refusal;
        // A timeout does not count against the server if the call had spent most of its time waiting here.
        const wasStarved = kind === "timeout" && ms < timeoutMs / 2;
        if (!signal?.aborted && refusal.of !== "request" && retryAfterMs === undefined && !wasStarved) {
          return { failed: describeFault(error), tripped: await permit.failed(), final: refusal.of === "account" };
        }
        await permit.unused();
        if (signal?.aborted) throw error;
        if (retryAfterMs !== undefined) return { retryAfterMs };
        return { declined: `${describeFault(error)}${wasStarved ? `, after a wait of ${timeoutMs - ms} ms` : ""}` };
      }
    }

    async function inTurn(hasWaited: boolean): Promise<Outcome> {
      for (let pauseMs = await breaker.pauseLeft(); ; ) {
        if (pauseMs > 0) {
          if (pauseMs >= timeLeft()) return { declined: `it is rate limited (429) for ${seconds(pauseMs)} more` };
          await sleep(pauseMs, signal);
        }
        const outcome = await callOnce(hasWaited || pauseMs > 0 ? Math.max(1, timeLeft()) : timeoutMs);
        if (!("retryAfterMs" in outcome)) return outcome;
        pauseMs = Math.min(Math.max(outcome.retryAfterMs, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
        await breaker.pause(pauseMs);
      }
    }

    return bulkhead(inTurn, { ms: timeoutMs, signal });
  };
}
