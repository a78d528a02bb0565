// What a view says of a run's children and timers.

import { chartOf } from "@rsa/compiler/machine";
import { commandOn } from "../front-ends/wording/run-id.ts";
import { childKey, endOf, hasOutcome, isUnstarted, type OwedCall, running } from "../history/call-progress.ts";
import { owedCall } from "../history/checkpoint.ts";
import { timersOf } from "../history/due.ts";
import type { RunEvent } from "../history/events.ts";
import type { Head } from "../history/head.ts";
import type { Store } from "../store/store.ts";
import { callOf, findChild } from "../work/family.ts";

type Shown = Pick<Head, "skill" | "runId" | "model" | "checkpoint" | "archived">;

/** `skill` and `run_id` are what commands and MCP tools take. `done` says that the call has its outcome. */
export interface ChildView {
  skill: string;
  run_id: string;
  state: string;
  done: boolean;
}

export const CHILDREN_NAMED = 10;
/** Up to this many, reading each child costs less than a search for them. */
const READ_SINGLY = 4;

/** Gives the state of a running child. Of many, the ledger names only those that have left their first state. */
async function stateReader(store: Store, head: Head, call: OwedCall): Promise<(runId: string) => string> {
  // It brings the engine with it, which a hook does not load.
  const child = chartOf(head.model).childOf(callOf(head));
  const first = chartOf(child).entryLeaf(child.initial);
  const open = running(call);
  const query = { skill: call.skill, parentRunId: head.runId, except: first };
  let states = open.length > READ_SINGLY ? await (await store.ledger()).childStates?.(query) : undefined;
  if (!states) {
    const heads = await Promise.all(open.map((index) => findChild(store, call, index)));
    states = new Map(heads.flatMap((one) => (one ? [[one.runId, one.checkpoint.state]] : [])));
  }
  return (runId) => (states.size > 0 && states.get(runId)) || first;
}

/** The checkpoint tells how the finished ones ended, so none of those is read. */
export async function childrenOf(store: Store, head: Head, call: OwedCall): Promise<ChildView[]> {
  const stateOf = await stateReader(store, head, call);
  const { skill } = call;
  const children: ChildView[] = [];
  for (let index = 0; index < call.marks.length; index++) {
    if (isUnstarted(call, index)) continue;
    const end = endOf(call, index);
    const { runId } = childKey({ skill, id: (end ?? call).id }, index);
    children.push({ skill, run_id: runId, state: end?.state ?? stateOf(runId), done: end !== undefined });
  }
  return children;
}

export function timersShown(head: Shown): { timers?: { signal: string; due: string }[] } {
  const timers = timersOf(head).map(({ signal, due }) => ({ signal, due }));
  return timers.length > 0 ? { timers } : {};
}

function callNotice(head: Shown, call: OwedCall): string | false {
  const open = running(call);
  if (head.archived || head.checkpoint.actionStopped !== undefined) return false;
  if (open.length === 0 || hasOutcome(call))
    return head.checkpoint.awaiting?.kind !== "hold" && `The call has work left. ${commandOn(head, "resume")} does it.`;
  const named = open.slice(0, CHILDREN_NAMED).map((index) => commandOn(childKey(call, index), "state"));
  const more = open.length > named.length ? `, and ${open.length - named.length} more` : "";
  const [which, how] =
    open.length === 1
      ? ["its child", "Drive it to its end, or hand it to a subagent"]
      : [`${open.length} children`, "Drive each to its end, or hand each to a subagent of its own"];
  const ended = call.marks.reduce((count, _, index) => count + Number(endOf(call, index) !== undefined), 0);
  const progress = call.marks.length > 1 ? ` (${ended} of ${call.marks.length} have finished)` : "";
  return `This run waits for ${which}${progress}. ${how}, naming its skill and job in every call: ${named.join(", ")}${more}. The signal that finishes a child gives this run's next view.`;
}

export function waitNotices(head: Shown): (string | false | undefined)[] {
  const { caller, callFailure, state } = head.checkpoint;
  const call = owedCall(head.checkpoint);
  const isOver = head.archived || chartOf(head.model).isFinished(state);
  return [
    callFailure !== undefined && `The call failed. ${callFailure}`,
    call && callNotice(head, call),
    caller && isOver && `This is a child run. Whoever drives its parent goes on with ${commandOn(caller, "state")}.`,
    caller && !isOver && `This is a child run of ${caller.skill}. Name its job, ${head.runId}, with every signal.`,
  ];
}

/** The timers that a request has fired. */
export const timersFiredIn = (events: RunEvent[]): { signal: string; due: string }[] =>
  events.filter((event) => event.type === "TIMER_FIRED").map(({ payload }) => payload);
