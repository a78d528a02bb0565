// What a view says of a run's children and timers.

import { chartOf } from "@rsa/compiler/machine";
import { childKey, endOf, isUnstarted, type OwedCall } from "../history/call-progress.ts";
import { owedAction } from "../history/checkpoint.ts";
import { timersOf } from "../history/due.ts";
import type { RunEvent } from "../history/events.ts";
import { callOf, type Head } from "../history/head.ts";
import type { Store } from "../store/store.ts";

type Shown = Pick<Head, "skill" | "runId" | "model" | "checkpoint" | "archived">;

/** `skill` and `run_id` are what commands and MCP tools take. `done` says that the call has its outcome. */
export interface ChildView {
  skill: string;
  run_id: string;
  state: string;
  done: boolean;
}

export const CHILDREN_NAMED = 10;

/** The checkpoint tells how the finished ones ended, so none of those is read. */
export async function childViews(store: Store, head: Head, call: OwedCall): Promise<ChildView[]> {
  const { skill } = call;
  const child = chartOf(head.model).childOf(callOf(head));
  const first = chartOf(child).entryLeaf(child.initial);
  // The ledger names only the children that have left their first state.
  const moved = await (await store.ledger()).childStates({ skill, parentRunId: head.runId, except: first });
  const children: ChildView[] = [];
  for (let index = 0; index < call.marks.length; index++) {
    if (isUnstarted(call, index)) continue;
    const end = endOf(call, index);
    const { runId } = childKey({ skill, id: (end ?? call).id }, index);
    children.push({ skill, run_id: runId, state: end?.state ?? moved.get(runId) ?? first, done: end !== undefined });
  }
  return children;
}

export function timersShown(head: Shown): { timers?: { signal: string; due: string }[] } {
  const timers = timersOf(head).map(({ signal, due }) => ({ signal, due }));
  return timers.length > 0 ? { timers } : {};
}

/** An action that waits to be tried again. `attempt` is the number of the next, and `error` why the last one failed. */
export type RetryView = { attempt: number; attempts: number; due: string; error?: string };

export function retryShown({ model, checkpoint }: Shown): { retry?: RetryView } {
  const { attempt = 1, due, error } = owedAction(checkpoint) ?? {};
  if (due === undefined) return {};
  const attempts = Math.max(attempt, chartOf(model).state(checkpoint.state).action?.retry?.attempts ?? 0);
  return { retry: { attempt, attempts, due, ...(error !== undefined && { error }) } };
}

/** The timers that a request has fired. */
export const timersFiredIn = (events: RunEvent[]): { signal: string; due: string }[] =>
  events.filter((event) => event.type === "TIMER_FIRED").map(({ payload }) => payload);
