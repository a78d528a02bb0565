import { renderPending } from "./deliverables.ts";

/** Writes the deliverables that the run's history has triggered and this machine lacks, and records any failure. */
export async function deliver(request: Request): Promise<void> {
  if (request.head.archived || request.head.model.projections.length === 0) return;
  await request.afterCommit("Its deliverables may be behind", async () => {
    const { failures, notices } = await renderPending(request.store, request.head);
    request.notices.push(...notices);
    for (const { template, error } of failures)
      request.notices.push({
        code: "deliverable-failed",
        message: `The deliverable of ${template} was not written: ${error}`,
      });
    if (failures.length === 0) return;
    await request.commit((journal) => {
      for (const failure of failures) journal.add("PROJECTION_FAILED", failure);
    }, request.cause);
  });
}

import type { Request } from "../step/request.ts";
