import { owesReport } from "../history/checkpoint.ts";
import { isAtEnd } from "../history/due.ts";
import { Request } from "../step/request.ts";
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

/** A child that was brought back after its parent gave it up goes on by itself. */
export async function releaseIfUnwanted(request: Request): Promise<void> {
  const { store, head } = request;
  const { caller } = head.checkpoint;
  if (!caller || !owesReport(head.checkpoint) || isAtEnd(head)) return;
  if (!waitsFor(await parentOf(store, head), caller)) await markReported(request);
}
