// Nothing can stop an app's function, so a call may outlast its attempt. Until it has settled, the action is not called
// again: this process keeps the run's lease, and its own next attempt waits. That wait counts against the attempt's
// timeout, so a call that never ends uses the attempts up. A generated machine has the same rule, in `callerOf`.

import type { ActionResult } from "@rsa/compiler/machine";
import { type Lease, messageOf } from "@rsa/schemas";
import { dueWork } from "../history/due.ts";
import type { Head } from "../history/head.ts";
import { Request } from "../step/request.ts";
import type { Store } from "../store/store.ts";
import { unlessCancelled } from "../workspace/cancellation.ts";

/** How often a process that keeps a lease for a call looks whether the run has left that action. */
const LOOK_MS = 500;
/** How long that process leaves an attempt that is due to its own ticks. */
const TICK_MS = 5000;

/** Starts a call once the action's earlier one has settled, unless `signal` aborts first. */
export async function callInTurn(
  store: Store,
  head: Head,
  { signal, timeUp }: { signal: AbortSignal; timeUp: AbortSignal },
  start: () => unknown,
): Promise<unknown> {
  const { functionCalls } = store;
  const { movedAt } = head.checkpoint;
  const earlier = functionCalls.get(head.token);
  if (earlier?.movedAt === movedAt) await unlessCancelled(earlier.ended, signal);
  const result = (async () => start())();
  const call = { movedAt, timeUp, ended: Promise.allSettled([result]) };
  functionCalls.set(head.token, call);
  return result.finally(() => functionCalls.get(head.token) === call && functionCalls.delete(head.token));
}

/** Returns the run's lease, unless someone else is at work under it. */
export async function takeLease(store: Store, head: Head): Promise<Lease | undefined> {
  const call = store.functionCalls.get(head.token);
  const kept = call?.lease;
  if (!kept) return (await store.ledger()).lease(head);
  call.lease = undefined;
  return kept;
}

/** Whether a run's next action has to wait for the call of an action that it has left, whose time is not up. */
export function awaitsEarlierCall(store: Store, { token, checkpoint }: Head): boolean {
  const call = store.functionCalls.get(token);
  return call !== undefined && call.movedAt !== checkpoint.movedAt && !call.timeUp.aborted;
}

/**
 * Releases a lease: at once, or else when the action's call has settled, or its time is up and the run has left that
 * action. Until then no other process can take an attempt, so `takeAttempt` is called for one that no tick here takes.
 */
export async function giveUpLease(store: Store, head: Head, lease: Lease, takeAttempt: () => void): Promise<void> {
  const call = store.functionCalls.get(head.token);
  const { closing } = store.calls;
  const hasLeft = (run: Head): boolean => run.checkpoint.movedAt !== call?.movedAt;
  if (!call || lease.lost.aborted || (hasLeft(head) && (call.timeUp.aborted || closing.aborted)))
    return lease.release();
  // A closed store reads nothing, but the lease outlasts it.
  const ledger = await store.ledger();
  call.lease = lease;
  const release = (): void => {
    clearInterval(looking);
    if (call.lease !== lease) return;
    call.lease = undefined;
    void lease.release();
  };
  async function look(): Promise<void> {
    const record = await ledger.findRun(head.skill, head.runId);
    const run = record && (await store.headOf(record));
    if (!run || hasLeft(run)) release();
    else if (!closing.aborted && dueWork(run, Date.now() - TICK_MS)?.kind === "action") takeAttempt();
  }
  const looking = setInterval(() => {
    if (call.lease !== lease || lease.lost.aborted) release();
    else if (call.timeUp.aborted) look().catch(() => {});
  }, LOOK_MS).unref();
  void call.ended.then(release);
}

/** Records that the call of an attempt has returned after the run stopped waiting for it. */
export async function recordLateReturn(store: Store, head: Head, started: number, result: ActionResult): Promise<void> {
  const { state } = head.checkpoint;
  try {
    await store.calls.run(async (stopped) =>
      new Request(store, await store.head(head), stopped).commit((journal) => {
        journal.add("RUNTIME_ACTION_STOPPED", { state, started, result }, "action");
      }),
    );
  } catch (error) {
    const what = `The function ${result.name} of ${head.skill} ${head.runId} has returned late`;
    process.emitWarning(`${what}, which could not be recorded: ${messageOf(error)}`);
  }
}
