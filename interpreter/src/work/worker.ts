import { setTimeout as sleep } from "node:timers/promises";
import { type Lease, LIMITS } from "@rsa/schemas";
import { hasOutcome } from "../history/call-progress.ts";
import { owedCall, owesReport } from "../history/checkpoint.ts";
import { dueWork } from "../history/due.ts";
import type { Head } from "../history/head.ts";
import type { OwedAction, OwedWork } from "../history/owed-work.ts";
import { missingFunction } from "../performers/app-functions.ts";
import { Request } from "../step/request.ts";
import { act, pause } from "./action.ts";
import { BusyChildren } from "./busy-children.ts";
import { endCall, startChildren } from "./call.ts";
import { startChild } from "./child.ts";
import { archiveIfOrphaned, childrenBehind, parentOf, report, stopChildren } from "./family.ts";
import { fireTimer } from "./timer.ts";

const POLL_MS = 50;

/** An action needs the run's lease. Where another process holds that, this one waits for it or leaves the work. */
type WhenBusy = "wait" | "leave";

/** Says of a run's next piece of work that it is not for this request, which then does none that comes after. */
export type Skips = (run: Head, work: OwedWork) => boolean;

/** Does what a run has due, in order, and what follows for its children and its parent. That is the rest of every request. */
export async function doOwedWork(request: Request, whenBusy: WhenBusy, skips?: Skips): Promise<void> {
  if (request.head.checkpoint.owed.length > 0) await new Worker(request, whenBusy, skips).work();
}

/** The same, and first what a crash may have left undone between the run and its children or its parent. */
export async function recover(request: Request, whenBusy: WhenBusy, skips?: Skips): Promise<void> {
  if (owesReport(request.head.checkpoint)) await archiveIfOrphaned(request);
  if (request.head.archived || !owedCall(request.head.checkpoint)) return doOwedWork(request, whenBusy, skips);
  await new Worker(request, whenBusy, skips).work(await childrenBehind(request));
}

class Worker {
  readonly #request: Request;
  readonly #whenBusy: WhenBusy;
  readonly #skips: Skips | undefined;
  #lease: Lease | undefined;
  #children: BusyChildren | undefined;
  /** The actions and calls that it has ended. */
  #ended = 0;
  #timers = 0;

  constructor(request: Request, whenBusy: WhenBusy, skips: Skips | undefined) {
    this.#request = request;
    this.#whenBusy = whenBusy;
    this.#skips = skips;
  }

  async work(children: Request[] = []): Promise<void> {
    const request = this.#request;
    try {
      await this.#drive(children, recover);
      while (!request.cancelled?.aborted) {
        this.#children?.stopUnwanted();
        const work = dueWork(request.head, request.now);
        if (work?.kind !== "action") await this.#release();
        if (work && !this.#skips?.(request.head, work) && (await this.#do(work))) continue;
        if (!this.#children || this.#children.isEmpty) return;
        await this.#children.hearOne();
        this.#lookAtClock();
      }
    } finally {
      await this.#release();
      await this.#children?.settled();
    }
  }

  /** False if the work is left to another process. */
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
    else await pause(request);
    return true;
  }

  async #act(work: OwedAction): Promise<boolean> {
    const request = this.#request;
    const { store, head, cancelled } = request;
    if (missingFunction(head.model, head.checkpoint.state, store.options.actions)) return false;
    if (this.#lease && !this.#lease.lost.aborted) {
      const stop = cancelled ? AbortSignal.any([this.#lease.lost, cancelled]) : this.#lease.lost;
      await (this.#ended++ < LIMITS.actionsInARow ? act(request, work, stop) : pause(request));
    } else {
      await this.#release();
      this.#lease = await (await store.ledger()).lease(head);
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

  /** Their outcomes are taken here, so that a thousand children make no stack a thousand deep. */
  async #drive(children: Request[], how: typeof doOwedWork): Promise<void> {
    if (children.length === 0) return;
    this.#children ??= new BusyChildren(this.#request);
    const skips: Skips = (run, work) => work.kind === "report" || this.#skips?.(run, work) === true;
    for (const child of children) this.#children.add(child, () => how(child, this.#whenBusy, skips));
  }

  /** After a wait. A run that its timers keep busy for ever is left to the next request. */
  #lookAtClock(): void {
    if (this.#timers < LIMITS.actionsInARow) this.#request.now = Date.now();
  }

  async #release(): Promise<void> {
    await this.#lease?.release();
    this.#lease = undefined;
  }
}
