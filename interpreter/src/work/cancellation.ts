// An action is cancelled by a commit, which any process may make. The process that runs the action learns of that from
// the ledger, aborts it, and records how it ended. It keeps the run's lease until then, so no later action overlaps it.
import { setTimeout as sleep } from "node:timers/promises";
import type { Lease } from "@rsa/schemas";
import { RsaError } from "@rsa/schemas";
import { owedAction } from "../history/checkpoint.ts";
import { dueWork, wakesAt } from "../history/due.ts";
import type { Head } from "../history/head.ts";
import type { OwedAction } from "../history/owed-work.ts";
import { recordTimer } from "../step/causes.ts";
import { Request } from "../step/request.ts";
import type { Store } from "../store/store.ts";
import { actionCancelled } from "../workspace/cancellation.ts";

/** How often a running action looks for another process's cancellation. Many at once look less often. */
const LOOK_MS = 200;
const LOOK_MS_PER_ACTION = 2;
const LEASE_POLL_MS = 20;
/** Beyond an action's timeout, the time that its process gets to record the end. */
const RECORDING_MS = 5000;

/** Fires the timer that is due. Of the requests that race to do so, one commits, and the others find it gone. */
export function fireTimer(request: Request): Promise<void> {
  return request.commit(async (journal) => {
    const timer = dueWork(journal.head, request.now);
    if (timer?.kind === "timer") await request.advance(journal, recordTimer(journal, timer));
  });
}

/** Fires a timer that cancels the attempt, if one is due, and returns whether the run still waits for the attempt. */
async function isStillWanted(request: Request, { seq }: OwedAction): Promise<boolean> {
  const isOwed = (): boolean => !request.head.archived && owedAction(request.head.checkpoint)?.seq === seq;
  await request.refresh();
  request.now = Date.now();
  if (isOwed() && dueWork(request.head, request.now)?.kind === "timer") await fireTimer(request);
  return isOwed();
}

/** Runs `perform` with a signal that aborts if the attempt is cancelled. Returns its result, and whether it was. */
export async function whileWanted<Result>(
  request: Request,
  attempt: OwedAction,
  perform: (cancelled: AbortSignal) => Promise<Result>,
): Promise<{ result: Result; wasCancelled: boolean }> {
  const { runningActions } = request.store;
  const { token } = request.head;
  const cancellation = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  let looking: Promise<void> | undefined;
  let hasEnded = false;

  function lookLater(): void {
    const interval = Math.max(LOOK_MS, LOOK_MS_PER_ACTION * runningActions.size);
    const untilTimer = (wakesAt(request.head) ?? 0) - request.now;
    timer = setTimeout(look, untilTimer > 0 ? Math.min(untilTimer + 1, interval) : interval);
  }
  function look(): void {
    looking = isStillWanted(request, attempt)
      // During an outage of the ledger, it is the lease that decides how long the action may go on.
      .catch((error: unknown) => !(error instanceof RsaError && error.code === "no-run"))
      .then((isWanted) => {
        if (!isWanted) cancellation.abort(actionCancelled());
        else if (!hasEnded) lookLater();
      });
  }

  runningActions.set(token, cancellation);
  lookLater();
  try {
    return { result: await perform(cancellation.signal), wasCancelled: cancellation.signal.aborted };
  } finally {
    hasEnded = true;
    clearTimeout(timer);
    if (runningActions.get(token) === cancellation) runningActions.delete(token);
    await looking;
  }
}

/** Records the end of a cancelled attempt whose process has left without doing so. The caller holds the run's lease. */
export function recordMissingEnd(request: Request): Promise<void> {
  return request.commit(async (journal) => {
    const { unended } = journal.head.checkpoint;
    if (!unended || journal.head.archived) return;
    const [start, next] = await request.store.events(journal.head, { after: unended.started - 1, limit: 2 });
    // A timer that is due comes before an action, in every process.
    const isUnbegun =
      start && next?.type === "TIMER_FIRED" && (next.payload.passed || next.payload.due <= start.timestamp);
    const result = isUnbegun
      ? ({ outcome: "failure", error: "It was cancelled before it began." } as const)
      : ({ outcome: "unknown", error: "No process saw it end, so it may have done its work." } as const);
    journal.add("RUNTIME_ACTION_STOPPED", { ...unended, result });
  });
}

/** Cancels whatever action the run owes until this process has the lease, or the action's time is up. */
async function stopActions(request: Request): Promise<Lease | undefined> {
  const { store, head } = request;
  const timeouts = head.model.states.map(({ action }) =>
    action && "timeoutMs" in action.task ? action.task.timeoutMs : 0,
  );
  const lastTry = Date.now() + timeouts.reduce((a, b) => Math.max(a, b)) + RECORDING_MS;
  for (; ; await sleep(LEASE_POLL_MS)) {
    const lease = await (await store.ledger()).lease(head);
    try {
      await request.refresh();
      await request.commit((journal) => {
        const { archived, checkpoint } = journal.head;
        if (!archived && owedAction(checkpoint)) journal.add("RUNTIME_ACTION_CANCELLED", { state: checkpoint.state });
      });
      if (lease) await recordMissingEnd(request);
    } catch (error) {
      await lease?.release();
      throw error;
    }
    if (lease || request.head.archived || Date.now() > lastTry) return lease;
  }
}

/** Archives one run. An action that it has under way is first aborted, and its end recorded. */
export async function archiveRun(store: Store, head: Head): Promise<void> {
  // After a signal has cancelled an action, the run no longer owes it, but its process may still be at work.
  const mayAct = owedAction(head.checkpoint) || head.model.states.some(({ action }) => action?.cancelOn);
  const lease = mayAct && !head.archived ? await stopActions(new Request(store, head)) : undefined;
  try {
    await (await store.ledger()).archive(head);
  } finally {
    await lease?.release();
  }
}
