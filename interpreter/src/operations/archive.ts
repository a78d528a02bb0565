import { owesReport } from "../history/checkpoint.ts";
import { isAtEnd } from "../history/due.ts";
import { Request } from "../step/request.ts";
import { renderActive } from "../work/deliverables.ts";
import { archiveFamily, markReported, parentOf, takeOutcome, waitsFor } from "../work/family.ts";
import { doOwedWork } from "../work/worker.ts";

/** Archives a run with its unfinished children. For a parent that waits for it, that is a failure. */
export async function archive(request: Request): Promise<void> {
  const { store, head } = request;
  const { caller } = head.checkpoint;
  const parentHead = owesReport(head.checkpoint) ? await parentOf(store, head) : undefined;
  const parent = parentHead && new Request(store, parentHead, request.cancelled);
  // The parent first, since no tick finds an archived run.
  if (parent && caller) await takeOutcome(parent, caller, head);
  await archiveFamily(store, head);
  await parent?.afterCommit("Its parent has not moved on", () => doOwedWork(parent, "leave"));
}

/** Makes a run the active one, no longer archived, and the owner of the top-level deliverables. */
export async function activate(request: Request): Promise<void> {
  const { store } = request;
  await (await store.ledger()).activate(request.head);
  await request.refresh();
  const { head } = request;
  const { caller } = head.checkpoint;
  // A child that is brought back after its parent gave it up goes on by itself.
  if (caller && owesReport(head.checkpoint) && !isAtEnd(head) && !waitsFor(await parentOf(store, head), caller))
    await markReported(request);
  if (head.model.projections.length === 0) return;
  const { failures, notices } = await renderActive(store, head);
  request.notices.push(...notices);
  for (const { output, error } of failures)
    request.notices.push({ code: "deliverable-failed", message: `${output} may still be another run's: ${error}` });
}
