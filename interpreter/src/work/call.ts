import { resolve } from "node:path";
import { type CallResult, chartOf } from "@rsa/compiler/machine";
import { referencedFolder } from "@rsa/compiler/node";
import type { ErrorCode } from "@rsa/schemas";
import { RsaError } from "@rsa/schemas";
import { childKey, hasOutcome, isUnstarted, nextItems, type OwedCall, unfinished } from "../history/call-progress.ts";
import { owedCall } from "../history/checkpoint.ts";
import { dueWork } from "../history/due.ts";
import { callOf } from "../history/head.ts";
import type { Journal } from "../history/journal.ts";
import type { Request } from "../step/request.ts";
import { startRun } from "../step/start.ts";
import { checkPayload } from "../workspace/payload.ts";
import { archiveChildren, archiveIfOrphaned, endOfChild, findChild, isFaultOfChild, waitsFor } from "./family.ts";

/** Errors that a child's input would meet in any process, and so fail the call. Any other error pauses it. */
const REJECTIONS: ErrorCode[] = ["bad-payload", "bad-evidence", "bad-skill", "job-exists"];

/** Starts one child. Returns undefined if another process has started it. */
async function startOne(
  { store, head, cancelled }: Request,
  owed: OwedCall,
  index: number,
): Promise<Request | undefined> {
  const [event] = await store.events(head, { after: owed.seq + index, limit: 1 });
  if (event?.type !== "CALL_INPUT")
    throw new RsaError("storage", "The ledger has lost a call's input. Restore it from a backup.");
  const call = callOf(head);
  const { tree, skillDir, askPerson, caller, files, project = {} } = head.checkpoint;
  const key = childKey(owed, index);
  const definition = { model: chartOf(head.model).childOf(call) };
  const child = await startRun(
    store,
    { ...key, definition, parentRunId: head.runId, tree, activate: false },
    {
      input: checkPayload(event.payload.input),
      skillDir: skillDir === undefined ? undefined : referencedFolder(resolve(store.workspace, skillDir), call.skill),
      askPerson,
      base: files?.base,
      cancelled,
      project,
      caller: { skill: head.skill, runId: head.runId, call: owed.id, index, root: caller?.root ?? head.skill },
    },
  );
  if (child || (await findChild(store, owed, index))) return child;
  throw new RsaError("job-exists", `Another run has the name ${key.runId}.`);
}

/** Starts as many children as there is room for, and gives those that this process has started. */
export async function startChildren(request: Request, owed: OwedCall): Promise<Request[]> {
  const existing: number[] = [];
  const started: Request[] = [];
  let fault: { index: number; error: RsaError } | undefined;
  for (const index of nextItems(owed)) {
    try {
      const child = await startOne(request, owed, index);
      if (child) started.push(child);
      existing.push(index);
    } catch (error) {
      if (!isFaultOfChild(error)) throw error;
      fault = { index, error };
      break;
    }
  }
  try {
    await request.commit((journal) => {
      const { state } = journal.head.checkpoint;
      const call = owedCall(journal.head.checkpoint);
      if (call?.id !== owed.id) return;
      const children = existing
        .filter((index) => isUnstarted(call, index))
        .map((index) => ({ index, run_id: childKey(call, index).runId }));
      if (children.length > 0) journal.add("CALL_CHILDREN_STARTED", { skill: call.skill, children });
      if (!fault || hasOutcome(call) || !isUnstarted(call, fault.index)) return;
      const reason = `${call.skill} did not start for item ${fault.index + 1}. ${fault.error.notice.message}`;
      if (REJECTIONS.includes(fault.error.code)) journal.add("CALL_INPUT_REJECTED", { index: fault.index, reason });
      else journal.add("RUNTIME_ACTION_PAUSED", { state, reason });
    }, request.cause);
  } finally {
    // The parent may have left the call while they were started.
    for (const child of started) {
      const { caller } = child.head.checkpoint;
      if (caller && !waitsFor(request.head, caller)) await archiveIfOrphaned(child);
    }
  }
  return started;
}

/** Archives the children that are left, and gathers all results. */
async function resultOf({ store }: Request, journal: Journal, call: OwedCall): Promise<CallResult> {
  const before = { ...journal.head };
  const earlier = await store.events(before, { after: call.seq, types: ["CALL_CHILD_ENDED"] });
  const ends = earlier.flatMap(({ type, payload, seq }) =>
    type === "CALL_CHILD_ENDED" && seq <= before.seq ? payload : [],
  );
  for (const [index, child] of await archiveChildren(store, call, unfinished(call))) {
    const end = await endOfChild(store, before, index, child);
    journal.add("CALL_CHILD_ENDED", end);
    ends.push(end as (typeof ends)[number]);
  }
  const children = ends.sort((a, b) => a.index - b.index).map(({ result }) => result);
  const { failure: error } = call;
  return error === undefined ? { outcome: "success", children } : { outcome: "failure", children, error };
}

/** Gives the call's outcome to the machine. If requests race, one commits, and the others find the call gone. */
export async function endCall(request: Request): Promise<void> {
  await request.commit(async (journal) => {
    const { head } = journal;
    const call = dueWork(head, request.now);
    if (call?.kind !== "call" || !hasOutcome(call)) return;
    const result = await resultOf(request, journal, call);
    await request.advance(journal, { kind: "call", result });
  }, request.cause);
}
