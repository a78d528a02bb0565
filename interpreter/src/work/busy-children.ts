import { setTimeout as sleep } from "node:timers/promises";
import { RsaError } from "@rsa/schemas";
import type { ParentCall } from "../history/call-progress.ts";
import { dueAt, isAtEnd } from "../history/due.ts";
import { failureNotices } from "../history/failed-command.ts";
import type { Request } from "../step/request.ts";
import { eitherSignal, LONGEST_TIMEOUT_MS } from "../workspace/cancellation.ts";
import { report, waitsFor } from "./family.ts";

/** The children whose owed work a parent's request is doing. They work side by side, and report one at a time. */
export class BusyChildren {
  readonly #parent: Request;
  readonly #busy = new Map<Request, { stop: AbortController; work: Promise<void> }>();
  readonly #rested: { child: Request; error?: unknown }[] = [];
  #wake = new AbortController();

  constructor(parent: Request) {
    this.#parent = parent;
  }

  get isEmpty(): boolean {
    return this.#busy.size + this.#rested.length === 0;
  }

  add(child: Request, doWork: (child: Request) => Promise<void>): void {
    const stop = new AbortController();
    child.cancelled = eitherSignal(stop.signal, this.#parent.cancelled);
    const rest = (error?: unknown): void => {
      this.#busy.delete(child);
      this.#rested.push({ child, error });
      this.#wake.abort();
    };
    this.#busy.set(child, { stop, work: doWork(child).then(() => rest(), rest) });
  }

  /** Stops the actions of the children that the parent no longer waits for. */
  stopUnwanted(): void {
    for (const [{ head }, { stop }] of this.#busy)
      if (!waitsFor(this.#parent.head, head.checkpoint.caller as ParentCall)) stop.abort();
  }

  /** Waits until one comes to rest, and takes its outcome if it has one. The parent's next deadline ends the wait too. */
  async takeNextOutcome(): Promise<void> {
    const parent = this.#parent;
    if (this.#rested.length === 0) {
      this.#wake = new AbortController();
      const wait = (dueAt(parent.head) ?? 0) - Date.now();
      const { signal } = this.#wake;
      await sleep(wait > 0 ? Math.min(wait + 1, LONGEST_TIMEOUT_MS) : LONGEST_TIMEOUT_MS, undefined, { signal }).catch(
        () => {},
      );
    }
    const { child, error } = this.#rested.shift() ?? {};
    if (!child) return;
    if (error instanceof RsaError && error.code === "archived") await child.refresh();
    else if (error !== undefined) throw error;
    const { head } = child;
    if (head.archived || isAtEnd(head)) await report(child, parent);
    for (const notice of [...child.notices, ...failureNotices(head.model, child.events)])
      parent.addChildNotice(head, notice);
  }

  async settled(): Promise<void> {
    await Promise.all([...this.#busy.values()].map(({ work }) => work));
  }
}
