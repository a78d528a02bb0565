import { resolve } from "node:path";
import { type CallResult, chartOf, engineOf, recordedBy } from "@rsa/compiler/machine";
import { RsaError } from "@rsa/schemas";
import { childKey, hasOutcome, isUnstarted, nextItems, type OwedCall, unfinished } from "../history/call-progress.ts";
import { owedCall } from "../history/checkpoint.ts";
import { dueWork } from "../history/due.ts";
import type { Journal } from "../history/journal.ts";
import { resolveEvidence } from "../step/evidence.ts";
import { record } from "../step/record.ts";
import type { Request } from "../step/request.ts";
import { startRun } from "../step/start.ts";
import { checkPayload } from "../workspace/payload.ts";
import { archiveChildren, archiveIfOrphaned, callOf, endOfChild, findChild, waitsFor } from "./family.ts";

/** What is wrong with the input, and would be so in any process. Any other fault can be mended, and pauses the call. */
const REJECTIONS = ["bad-payload", "bad-evidence", "bad-skill", "job-exists"];

/** Undefined if another process has started it. */
async function startOne({ store, head }: Request, owed: OwedCall, index: number): Promise<Request | undefined> {
  const [event] = await store.events(head, { after: owed.seq + index, limit: 1 });
  if (event?.type !== "CALL_INPUT")
    throw new RsaError("storage", "The ledger has lost a call's input. Restore it from a backup.");
  const call = callOf(head);
  const { tree, skillDir, askPerson, caller, project = {} } = head.checkpoint;
  const key = childKey(owed, index);
  const definition = { model: chartOf(head.model).childOf(call) };
  const child = await startRun(
    store,
    { ...key, definition, parentRunId: head.runId, tree, activate: false },
    {
      input: checkPayload(event.payload.input),
      skillDir: skillDir === undefined ? undefined : resolve(store.workspace, skillDir, call.skill),
      askPerson,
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
      if (!(error instanceof RsaError) || error.code === "storage") throw error;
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
      const reason = `${call.skill} did not start for item ${fault.index + 1}. ${fault.error.message}`;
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

/** Gives the call's outcome to the machine. Of those who race to, one commits, and the others find the call gone. */
export async function endCall(request: Request): Promise<void> {
  await request.commit(async (journal) => {
    const { head } = journal;
    const call = dueWork(head, request.now);
    if (call?.kind !== "call" || !hasOutcome(call)) return;
    const result = await resultOf(request, journal, call);
    const { position, stored } = await resolveEvidence(request.store, head, undefined);
    const engine = engineOf(head.model);
    const settled = stored(await request.settle(head, engine.endCall(engine.restore(position), result)));
    journal.add(
      "CALL_ENDED",
      { state: position.state, result, contextUpdates: recordedBy(callOf(head), result) },
      "action",
    );
    record(journal, settled);
  }, request.cause);
}
