import { setTimeout as sleep } from "node:timers/promises";
import { type Lease, LIMITS, messageOf, RsaError } from "@rsa/schemas";
import { hasOutcome } from "../history/call-progress.ts";
import { owedCall, owesReport } from "../history/checkpoint.ts";
import { dueWork, isEndMissing } from "../history/due.ts";
import type { Head } from "../history/head.ts";
import type { OwedAction, OwedWork } from "../history/owed-work.ts";
import { missingFunction } from "../performers/app-functions.ts";
import { Request } from "../step/request.ts";
import type { Store } from "../store/store.ts";
import { eitherSignal } from "../workspace/cancellation.ts";
import { act, pauseLoop } from "./action.ts";
import { BusyChildren } from "./busy-children.ts";
import { endCall, startChildren } from "./call.ts";
import { fireTimer, recordMissingEnd } from "./cancellation.ts";
import { startChild } from "./child.ts";
import { deliver } from "./deliver.ts";
import { archiveIfOrphaned, childrenBehind, parentOf, report, stopChildren } from "./family.ts";
import { awaitsEarlierCall, giveUpLease, takeLease } from "./function-calls.ts";
import { issueReceipt } from "./receipts/issue.ts";

const POLL_MS = 50;

/** What a notice says when the work after a commit fails. */
export const UNFINISHED = "What follows from it is not done";

/** An action needs the run's lease. Where another process holds that, this one waits for it or leaves the work. */
type WhenBusy = "wait" | "leave";

/** Whether a request leaves a run's next piece of work to someone else. It then does none that comes after. */
export type Skips = (run: Head, work: OwedWork, request: Request) => boolean;

/** Does what a run has due, in order, and what follows for its children and its parent. Every request ends with this. */
export async function doOwedWork(request: Request, whenBusy: WhenBusy, skips?: Skips): Promise<void> {
  await new Worker(request, whenBusy, skips).work();
}

/** Like `doOwedWork`, but first mends what a crash may have left undone between the run and its children or parent. */
export async function recover(request: Request, whenBusy: WhenBusy, skips?: Skips): Promise<void> {
  if (owesReport(request.head.checkpoint)) await archiveIfOrphaned(request);
  if (request.head.archived || !owedCall(request.head.checkpoint)) return doOwedWork(request, whenBusy, skips);
  await new Worker(request, whenBusy, skips).work(await childrenBehind(request));
}

/** Also skips every action, and lists the requests whose runs have one due. */
const leavingActions =
  (left: Request[], skips: Skips | undefined): Skips =>
  (run, work, request) => {
    if (work.kind === "action" && !left.some(({ head }) => head.token === run.token)) left.push(request);
    return work.kind === "action" || skips?.(run, work, request) === true;
  };

/** Does a run's owed work as a call that nobody waits for. What fails stays owed, for a tick. */
function workInBackground(store: Store, run: Head, whenBusy: WhenBusy, started: Request["events"] = []): void {
  const work = store.calls.run(async (stopped) => {
    const request = new Request(store, await store.head(run), stopped);
    request.events.push(...started);
    await doOwedWork(request, whenBusy);
  });
  work.catch((error: unknown) => {
    if (!(error instanceof RsaError && ["closed", "archived"].includes(error.code)))
      process.emitWarning(`The action of ${run.skill} ${run.runId} is still owed: ${messageOf(error)}`);
  });
}

/** Runs the actions that a request has left. */
export function actInBackground({ store, actionsLeft = [] }: Request): void {
  for (const { head, events } of actionsLeft) {
    // It goes on from that request, so an action whose start is among these is not started again.
    const started = events.filter(({ type }) => type === "RUNTIME_ACTION_STARTED");
    workInBackground(store, head, "wait", started);
  }
}

class Worker {
  readonly #request: Request;
  readonly #whenBusy: WhenBusy;
  readonly #skips: Skips | undefined;
  #lease: Lease | undefined;
  #children: BusyChildren | undefined;
  /** How many actions and calls it has ended, and how many timers it has fired. */
  #ended = 0;
  #timers = 0;

  constructor(request: Request, whenBusy: WhenBusy, skips: Skips | undefined) {
    this.#request = request;
    this.#whenBusy = whenBusy;
    this.#skips = request.actionsLeft ? leavingActions(request.actionsLeft, skips) : skips;
  }

  async work(children: Request[] = []): Promise<void> {
    const request = this.#request;
    try {
      await this.#drive(children, recover);
      for (;;) {
        await this.#endCancelled();
        await this.#deliver();
        if (request.cancelled?.aborted) return;
        this.#children?.stopUnwanted();
        const work = dueWork(request.head, request.now);
        if (work?.kind !== "action") await this.#release();
        if (work && !this.#skips?.(request.head, work, request) && (await this.#do(work))) continue;
        if (!this.#children || this.#children.isEmpty) return;
        await this.#children.takeNextOutcome();
        this.#lookAtClock();
      }
    } finally {
      await this.#release();
      await this.#children?.settled();
    }
  }

  /** Whoever has the lease knows that no other process will say how a cancelled attempt ended. */
  async #endCancelled(): Promise<void> {
    const request = this.#request;
    if (!isEndMissing(request.head) || awaitsEarlierCall(request.store, request.head)) return;
    this.#lease ??= await takeLease(request.store, request.head);
    if (this.#lease) await recordMissingEnd(request);
  }

  /** Deliverables come first, since the next action or gate may read them. */
  async #deliver(): Promise<void> {
    const request = this.#request;
    const next = dueWork(request.head, request.now);
    const isForOthers = request.events.length === 0 && next && this.#skips?.(request.head, next, request);
    if (isForOthers) return;
    await deliver(request);
    await issueReceipt(request);
  }

  /** Returns false if the work is left to another process. */
  async #do(work: OwedWork): Promise<boolean> {
    const request = this.#request;
    if (work.kind === "action") return this.#act(work);
    if (work.kind === "child") await startChild(request, work);
    else if (work.kind === "stop") await stopChildren(request, work);
    else if (work.kind === "report") await this.#report();
    else if (work.kind === "timer") {
      await fireTimer(request);
      this.#timers++;
    } else if (!hasOutcome(work)) {
      await this.#drive(await startChildren(request, work), doOwedWork);
    } else if (this.#ended++ < LIMITS.actionsInARow) await endCall(request);
    else await pauseLoop(request);
    return true;
  }

  async #act(work: OwedAction): Promise<boolean> {
    const request = this.#request;
    const { store, head, cancelled } = request;
    if (missingFunction(head.model, head.checkpoint.state, store.options.actions)) return false;
    const isHeldUp = awaitsEarlierCall(store, head);
    if (this.#lease && !this.#lease.lost.aborted && !isHeldUp) {
      const stop = eitherSignal(this.#lease.lost, cancelled);
      // `retry` bounds an action's attempts, so they do not count as a loop.
      await (work.due !== undefined || this.#ended++ < LIMITS.actionsInARow
        ? act(request, work, stop)
        : pauseLoop(request));
    } else {
      await this.#release();
      if (!isHeldUp) this.#lease = await takeLease(store, head);
      if (!this.#lease && this.#whenBusy === "leave") return false;
      if (!this.#lease) await sleep(POLL_MS);
      await request.refresh();
    }
    this.#lookAtClock();
    return true;
  }

  async #report(): Promise<void> {
    const request = this.#request;

    const head = await parentOf(request.store, request.head);
    const parent = head && new Request(request.store, head, request.cancelled);
    await report(request, parent);
    request.parent = parent;
    await parent?.afterCommit("This run has not moved on", () => doOwedWork(parent, this.#whenBusy, this.#skips));
  }

  /** Does the children's owed work. The parent takes their outcomes in its own loop, which keeps the stack shallow. */
  async #drive(children: Request[], how: typeof doOwedWork): Promise<void> {
    if (children.length === 0) return;
    this.#children ??= new BusyChildren(this.#request);
    const skips: Skips = (run, work, child) => work.kind === "report" || this.#skips?.(run, work, child) === true;
    for (const child of children) this.#children.add(child, () => how(child, this.#whenBusy, skips));
  }

  /** Reads the clock after a wait. A run that its timers keep busy for ever is left to the next request. */
  #lookAtClock(): void {
    if (this.#timers < LIMITS.actionsInARow) this.#request.now = Date.now();
  }

  async #release(): Promise<void> {
    const { store, head } = this.#request;
    if (this.#lease) await giveUpLease(store, head, this.#lease, () => workInBackground(store, head, "leave"));
    this.#lease = undefined;
  }
}
