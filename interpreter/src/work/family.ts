// What passes between a parent and the children that it has called.

import type { ChildResult } from "@rsa/compiler/machine";
import { chartOf } from "@rsa/compiler/machine";
import type { JsonObject, Model } from "@rsa/schemas";
import { RsaError } from "@rsa/schemas";
import {
  type Children,
  childKey,
  hasEnded,
  type OwedStop,
  type ParentCall,
  running,
  unfinished,
} from "../history/call-progress.ts";
import { owedCall, owesReport } from "../history/checkpoint.ts";
import { dueWork, isAtEnd } from "../history/due.ts";
import type { Payloads } from "../history/events.ts";
import type { Head } from "../history/head.ts";
import { callOf } from "../history/head.ts";
import { withContents } from "../step/evidence.ts";
import { Request } from "../step/request.ts";
import type { Store } from "../store/store.ts";
import { archiveRun } from "./cancellation.ts";

export function waitsFor(parent: Head | undefined, { call: id, index }: Pick<ParentCall, "call" | "index">): boolean {
  const call = parent && !parent.archived ? owedCall(parent.checkpoint) : undefined;
  return call?.id === id && !hasEnded(call, index);
}

export const parentOf = async (store: Store, { checkpoint: { caller } }: Head): Promise<Head | undefined> =>
  caller && store.findHead(caller.skill, caller.runId);

/** Undefined also where another run has the child's name. */
export async function findChild(store: Store, children: Children, index: number): Promise<Head | undefined> {
  const { skill, runId } = childKey(children, index);
  const head = await store.findHead(skill, runId);
  return head?.checkpoint.caller?.call === children.id ? head : undefined;
}

function outputOf({ variables = {} }: Model, context: JsonObject): JsonObject {
  const outputs = Object.entries(variables).filter(([, { output }]) => output);
  return Object.fromEntries(
    outputs.map(([name, { initial }]) => [name, (Object.hasOwn(context, name) ? context[name] : initial) ?? null]),
  );
}

/** The outcome of a child that is finished, archived or gone, as its parent records it. */
export async function endOfChild(
  store: Store,
  parent: Head,
  index: number,
  child: Head | undefined,
): Promise<Payloads["CALL_CHILD_ENDED"]> {
  const call = callOf(parent);
  const model = child?.model ?? chartOf(parent.model).childOf(call);
  const { skill, runId } = childKey(owedCall(parent.checkpoint) as Children, index);
  const { state, context } = child
    ? (await withContents(store, child)).checkpoint
    : { state: chartOf(model).entryLeaf(model.initial), context: {} };
  const result: ChildResult = { run_id: runId, state, output: outputOf(model, context) };
  const isFinished = child !== undefined && isAtEnd(child);
  if (isFinished && call.succeedsIn.includes(state)) return { index, result };
  const how = isFinished ? `finished in ${state}` : child ? `was archived in ${state}` : "was purged";
  return { index, result, error: `The child ${runId} of ${skill} ${how}.` };
}

/** Only the first outcome counts. The parent does not move here, since a timer may come first, or a hold. */
export async function takeOutcome(
  parent: Request,
  place: Pick<ParentCall, "call" | "index">,
  child?: Head,
): Promise<void> {
  await parent.commit(async (journal) => {
    if (!waitsFor(journal.head, place)) return;
    journal.add("CALL_CHILD_ENDED", await endOfChild(parent.store, journal.head, place.index, child));
  }, parent.cause);
}

export async function markReported(child: Request): Promise<void> {
  await child.commit((journal) => {
    if (owesReport(journal.head.checkpoint) && !journal.head.archived) journal.add("CALL_REPORTED", {});
  }, child.cause);
}

/** The parent first, so that a crash in between loses nothing. */
export async function report(child: Request, parent: Request | undefined): Promise<void> {
  if (parent) await takeOutcome(parent, child.head.checkpoint.caller as ParentCall, child.head);
  await markReported(child);
}

/** Archives a run, and then its unfinished children with theirs. Gives the run as it was left. */
export async function archiveFamily(store: Store, run: Head): Promise<Head> {
  await archiveRun(store, run);
  // It takes no commit from here on, so it names no more children.
  const found = await store.findHead(run.skill, run.runId);
  const head = found?.token === run.token ? found : run;
  for (const work of head.checkpoint.owed) {
    if (work.kind === "call") await archiveChildren(store, work, unfinished(work));
    if (work.kind === "stop") await archiveChildren(store, work, work.indexes);
  }
  return head;
}

/** Gives those that exist, by their index. A finished one stays as it is. */
export async function archiveChildren(store: Store, children: Children, indexes: number[]): Promise<Map<number, Head>> {
  const found = new Map<number, Head>();
  for (const index of indexes) {
    const child = await findChild(store, children, index);
    if (child) found.set(index, isAtEnd(child) ? child : await archiveFamily(store, child));
  }
  return found;
}

export async function stopChildren(request: Request, stop: OwedStop): Promise<void> {
  await archiveChildren(request.store, stop, stop.indexes);
  await request.commit((journal) => {
    const isOwed = journal.head.checkpoint.owed.some((work) => work.kind === "stop" && work.id === stop.id);
    if (isOwed) journal.add("CALL_STOPPED", { id: stop.id });
  }, request.cause);
}

/** Returns the running children that have an outcome to report or work to do. A purged child is reported at once. */
export async function childrenBehind(parent: Request): Promise<Request[]> {
  const call = owedCall(parent.head.checkpoint);
  const behind: Request[] = [];
  if (!call) return behind;
  for (const index of running(call)) {
    const child = await findChild(parent.store, call, index);
    if (!child) await takeOutcome(parent, { call: call.id, index });
    else if (child.archived || isAtEnd(child) || owedCall(child.checkpoint) || dueWork(child, parent.now))
      behind.push(new Request(parent.store, child));
  }
  return behind;
}

/** A crash may have kept a parent from archiving its child, so a child looks before it does anything. */
export async function archiveIfOrphaned(child: Request): Promise<void> {
  const { store, head } = child;
  if (head.archived || !owesReport(head.checkpoint) || isAtEnd(head)) return;
  if (waitsFor(await parentOf(store, head), head.checkpoint.caller as ParentCall)) return;
  // Another process may have finished it meanwhile.
  await child.refresh();
  if (owesReport(child.head.checkpoint) && !isAtEnd(child.head)) child.head = await archiveFamily(store, child.head);
}

/** Whether an error says that a child cannot start, and not that this process cannot go on. */
export const isFaultOfChild = (error: unknown): error is RsaError =>
  error instanceof RsaError && !["storage", "closed", "cancelled"].includes(error.code);
