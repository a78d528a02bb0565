import { owesReport } from "./checkpoint.ts";
import { isAtEnd } from "./owed/due.ts";
import { archiveFamily, markReported, parentOf, takeOutcome, waitsFor } from "./owed/family.ts";
import { doOwedWork } from "./owed-work.ts";
import { Request } from "./request.ts";

/** Archives a run with its unfinished children. For a parent that waits for it, that is a failure. */
export async function archive(request: Request): Promise<void> {
  const { host, head } = request;
  const { caller } = head.checkpoint;
  const parentHead = owesReport(head.checkpoint) ? await parentOf(host, head) : undefined;
  const parent = parentHead && new Request(host, parentHead, request.cancelled);
  // The parent first, since no tick finds an archived run.
  if (parent && caller) await takeOutcome(parent, caller, head);
  await archiveFamily(host, head);
  await parent?.afterCommit("Its parent has not moved on", () => doOwedWork(parent, "leave"));
}

/** A child that was brought back after its parent gave it up goes on by itself. */
export async function releaseIfUnwanted(request: Request): Promise<void> {
  const { host, head } = request;
  const { caller } = head.checkpoint;
  if (!caller || !owesReport(head.checkpoint) || isAtEnd(head)) return;
  if (!waitsFor(await parentOf(host, head), caller)) await markReported(request);
}
