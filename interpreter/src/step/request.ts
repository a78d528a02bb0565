import type { Actor, Commit, Notice, RunKey } from "@rsa/schemas";
import { RsaError } from "@rsa/schemas";
import type { RunEvent } from "../history/events.ts";
import type { Head } from "../history/head.ts";
import { Journal } from "../history/journal.ts";
import { projectOf } from "../performers/base-settings.ts";
import { FileGates } from "../performers/file-gates.ts";
import { type ActorPorts, type Approval, Decider } from "../performers/gates.ts";
import { ruleOn } from "../performers/judgments.ts";
import { decideSender } from "../performers/senders.ts";
import { askBroker } from "../performers/sensors.ts";
import { agreementsIn } from "../store/agreements.ts";
import { commitJournal } from "../store/commit.ts";
import type { Ticket } from "../store/commit-queue.ts";
import type { Store } from "../store/store.ts";
import { traced } from "../store/telemetry.ts";
import { treeOf } from "../store/tree.ts";
import type { RunFolders } from "../workspace/rsa-folder.ts";
import { advance } from "./advance.ts";
import type { Cause } from "./causes.ts";

const MOST_CHILD_NOTICES = 5;

/** One thing that a caller asks of a run, such as taking a signal. It may take several commits. */
export class Request {
  readonly store: Store;
  readonly notices: Notice[] = [];
  /** The events that this request has stored. */
  readonly events: RunEvent[] = [];
  /** The run as this request last saw it. */
  head: Head;
  /** Stops the gate or the action that is at work. A stopped action stays owed. */
  cancelled: AbortSignal | undefined;
  /** Timers that are due by this time fire. It moves on only after a wait, so that a loop of timers ends. */
  now = Date.now();
  /** The id of the event that later commits of this request name as their cause. */
  cause: string | undefined;
  /** The request on the run's parent, once the run has reported to it. */
  parent: Request | undefined;
  /** Who asks. */
  actor: Actor | undefined;
  /** If set, the request runs no action, and lists here each request that has left one: itself, or one on a relative. */
  actionsLeft: Request[] | undefined;
  #childNotices = 0;
  readonly #decider = new Decider(() => this.leaveQueue());
  #ticket: Ticket | undefined;

  constructor(store: Store, head: Head, cancelled?: AbortSignal) {
    this.store = store;
    this.head = head;
    this.cancelled = cancelled;
  }

  get folders(): RunFolders {
    return { workspace: this.store.workspace, tree: treeOf(this.store, this.head) };
  }

  async refresh(): Promise<void> {
    this.head = await this.store.head(this.head);
  }

  /**
   * Stores what `write` adds to the journal, and returns what it returns. If another request moves the run meanwhile,
   * `write` is called again with the run as it then stands.
   */
  async commit<Result>(write: (journal: Journal) => Result | Promise<Result>, cause?: string | null): Promise<Result> {
    try {
      for (let hasLost = false; ; hasLost = true) {
        // A request that lost a race to another process keeps its place in the queue.
        const hasQueued = !this.#ticket && (await this.#joinQueue());
        if (hasQueued || hasLost) await this.refresh();
        const journal = new Journal(this.head, cause);
        journal.actor = this.actor;
        const result = await write(journal);
        if (journal.events.length === 0 || (await this.tryCommit(journal))) return result;
      }
    } catch (error) {
      // After a storage error, let every queued request go at once, so that they do not time out one after another.
      if (error instanceof RsaError && error.code === "storage") this.#ticket?.leave(true);
      throw error;
    } finally {
      this.leaveQueue();
    }
  }

  /** Stores a journal, and returns false if another process was first. `write` takes the place of a plain append. */
  async tryCommit(journal: Journal, write?: (commit: Commit) => Promise<boolean>): Promise<boolean> {
    if (!(await commitJournal(this.store, journal, this.notices, write))) return false;
    const { head, events } = journal;
    this.head = head;
    for (const event of events) this.events.push(event);
    this.cause = events[0]?.causation_id ?? events[0]?.id;
    return true;
  }

  /** Resolves when it is this request's turn, to whether it had to wait. */
  async #joinQueue(): Promise<boolean> {
    this.#ticket = this.store.queue.join(this.head);
    const { called } = this.#ticket;
    await called;
    return called !== undefined;
  }

  /** Call this before slow work within a commit, so that other callers of the run need not wait for it. */
  leaveQueue(): void {
    this.#ticket?.leave();
    this.#ticket = undefined;
  }

  /** Passes on the first few notices of a call's children. */
  addChildNotice({ skill, runId }: RunKey, notice: Notice): void {
    if (this.#childNotices++ < MOST_CHILD_NOTICES)
      this.notices.push({ ...notice, message: `${skill} ${runId}: ${notice.message}` });
  }

  /** Runs work that follows a commit. Its error becomes a notice, since the caller must not send the signal again. */
  async afterCommit(consequence: string, work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof RsaError || (error instanceof Error && "syscall" in error))) throw error;
      const { message, next } = error instanceof RsaError ? error.notice : { message: error.message, next: undefined };
      const stored = `The step is stored, so do not repeat it. ${consequence}: ${message}`;
      this.notices.push({ code: "unfinished", message: stored, next });
    }
  }

  /** Moves the run in the journal, with the real gates. */
  async advance(journal: Journal, cause: Cause, approval?: Approval): Promise<void> {
    const { store, folders, cancelled } = this;
    const head = { ...journal.head };
    const { files, skillDir, askPerson } = head.checkpoint;
    // Taking a baseline reads the whole tree.
    if (files) this.leaveQueue();
    const baselines =
      files &&
      new FileGates(
        folders,
        head.model,
        await projectOf(store, folders, head),
        files,
        agreementsIn(store, head.checkpoint.agreed),
      );
    const ports: ActorPorts = {
      workspace: folders.workspace,
      tree: folders.tree,
      skill: head.skill,
      skillDir,
      model: head.model,
      askPerson,
      cancelled,
      files: baselines,
      sender: (signal, rule) => decideSender(store, journal, signal, rule),
      judge: (input, verdict) =>
        traced(
          "judge",
          head,
          () => ruleOn(input, { store, head, folders, cancelled, files: baselines }, verdict),
          ({ outcome, adapter }) => ({ "rsa.outcome": outcome, "rsa.adapter": adapter }),
        ),
      broker: (input, allows) => askBroker({ store, head, folders }, input, allows),
    };
    await advance(journal, cause, { store, baselines, answer: this.#decider.from(ports, approval) });
  }
}
