import { setTimeout as sleep } from "node:timers/promises";
import { type Lease, LIMITS } from "@rsa/schemas";
import { missingFunction } from "./functions.ts";
import type { Request } from "./request.ts";

const POLL_MS = 50;

/**
 * Does what a run still owes, in order. That is the rest of every request, and the recovery after a crash.
 * An action needs the run's lease. Where another process holds that, this one waits for it or leaves the work.
 * A function that this process does not have is left to one that has it.
 */
export async function doOwedWork(request: Request, whenBusy: "wait" | "leave"): Promise<void> {
  let lease: Lease | undefined;
  let actions = 0;
  try {
    for (;;) {
      const [work] = request.head.checkpoint.owed;
      if (!work || request.cancelled?.aborted) return;
      if (work.kind === "child") {
        await (await import("./owed/child.ts")).startChild(request, work);
      } else if (missingFunction(request.head.model, request.head.checkpoint.state, request.host.options.actions)) {
        return;
      } else if (lease && !lease.lost.aborted) {
        const { act, pause } = await import("./owed/action.ts");
        const stop = request.cancelled ? AbortSignal.any([lease.lost, request.cancelled]) : lease.lost;
        await (actions++ < LIMITS.actionsInARow ? act(request, work, stop) : pause(request));
      } else {
        await lease?.release();
        lease = await (await request.host.ledger()).lease(request.head);
        if (!lease && whenBusy === "leave") return;
        if (!lease) await sleep(POLL_MS);
        await request.refresh();
      }
    }
  } finally {
    await lease?.release();
  }
}
