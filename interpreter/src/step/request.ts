import type { Signal, Step } from "@rsa/compiler/machine";
import { engineOf } from "@rsa/compiler/machine";
import { RsaError } from "@rsa/schemas";
import type { RunEvent } from "../history/events.ts";
import type { Head } from "../history/head.ts";
import { Journal } from "../history/journal.ts";
import { FileGates } from "../performers/file-gates.ts";
import { type ActorPorts, type Approval, Decider } from "../performers/gates.ts";
import { askBroker } from "../performers/sensors.ts";
import type { Ticket } from "../store/commit-queue.ts";
import type { Store } from "../store/store.ts";
import { traced } from "../store/telemetry.ts";
import { treeOf } from "../store/tree.ts";
import { renderPending } from "../work/deliverables.ts";
import type { RunFolders } from "../workspace/rsa-folder.ts";
import { resolveEvidence } from "./evidence.ts";
import { record } from "./record.ts";
import { type Settled, settle } from "./settle.ts";

const CHILD_NOTICES = 5;

/** One thing that a caller asks of a run, such as a signal. It may take several commits. */
export class Request {
  readonly store: Store;
  readonly warnings: string[] = [];
  /** What the request has stored. */
  readonly events: RunEvent[] = [];
  /** The run as the request last saw it. */
  head: Head;
  /** Ends a running action, which the run then still owes. */
  cancelled: AbortSignal | undefined;
  /** Timers that are due by this time fire. It moves on only with a wait, so that a loop of timers ends. */
  now = Date.now();
  /** The event that the work which follows is put down to. */
  cause: string | undefined;
  /** The request on the run's parent, once the run has reported to it. */
  parent: Request | undefined;
  #childNotices = 0;
  readonly #decider = new Decider(() => this.leaveQueue());
  #ticket: Ticket | undefined;
  /** An actor has worked since the run was read. */
  #hasWaited = false;

  constructor(store: Store, head: Head, cancelled?: AbortSignal) {
    this.cancelled = cancelled;
    this.store = store;
    this.head = head;
  }

  get place(): RunFolders {
    return { workspace: this.store.workspace, tree: treeOf(this.store, this.head) };
  }

  async refresh(): Promise<void> {
    this.head = await this.store.head(this.head);
  }

  /** Stores what `write` adds. `write` runs again whenever another request has moved the run on meanwhile. */
  async commit(write: (journal: Journal) => void | Promise<void>, cause?: string | null): Promise<void> {
    let journal: Journal;
    try {
      for (let hasLost = false; ; hasLost = true) {
        // One that lost to another process keeps its place.
        const called = this.#ticket ? undefined : this.#joinQueue();
        if (called) await called;
        if (called || hasLost) await this.refresh();
        journal = new Journal(this.head, cause);
        await write(journal);
        if (journal.events.length === 0) return;
        // A user's own ledger may take a commit for a run that was archived meanwhile.
        if (this.#hasWaited) this.head.archived = journal.head.archived = (await this.store.head(this.head)).archived;
        this.#hasWaited = false;
        if (await journal.commit(this.store, this.warnings)) break;
      }
    } catch (error) {
      // Those who wait must not sit out a ledger's timeout one after another.
      if (error instanceof RsaError && error.code === "storage") this.#ticket?.leave(true);
      throw error;
    } finally {
      this.leaveQueue();
    }
    await this.stored(journal);
  }

  #joinQueue(): Ticket["called"] {
    this.#ticket = this.store.queue.join(this.head);
    return this.#ticket.called;
  }

  /** Comes before any work within a commit that may be slow, so that no caller waits for another's. */
  leaveQueue(): void {
    this.#ticket?.leave();
    this.#ticket = undefined;
  }

  /** Takes note of a commit, and renders the deliverables that it triggers, since the next action may read them. */
  async stored({ head, events }: Journal): Promise<void> {
    this.head = head;
    for (const event of events) this.events.push(event);
    this.cause = events[0]?.causation_id ?? events[0]?.id;
    if (head.model.projections.length > 0)
      await this.afterCommit("Its deliverables may be behind", () => this.#deliver(head, events));
  }

  /** Passes on what a child has to say, but not for a thousand of them. */
  warnChild(notice: string): void {
    if (this.#childNotices++ < CHILD_NOTICES) this.warnings.push(notice);
  }

  /** An error now would have the caller send again what was stored, so it is a notice. */
  async afterCommit(consequence: string, work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof RsaError || (error instanceof Error && "syscall" in error))) throw error;
      this.warnings.push(`The step is stored, so do not repeat it. ${consequence}: ${error.message}`);
    }
  }

  async #deliver(head: Head, events: RunEvent[]): Promise<void> {
    const { failures, notices } = await renderPending(this.store, head);
    this.warnings.push(...notices.map(({ message }) => message));
    if (failures.length === 0) return;
    this.warnings.push(
      ...failures.map(({ template, error }) => `The deliverable of ${template} was not written: ${error}`),
    );
    const cause = events[0]?.causation_id ?? events[0]?.id;
    await this.commit((journal) => {
      for (const failure of failures) journal.add("PROJECTION_FAILED", failure);
    }, cause);
  }

  /** Gives a signal to the machine, and records what it does, up to the next runtime action. */
  async step(journal: Journal, sent: Signal, approval?: Approval): Promise<void> {
    const { head } = journal;
    const engine = engineOf(head.model);
    const identified = Object.assign({}, sent, {
      id: journal.events.find(({ type }) => type === "SIGNAL_EMITTED")?.id,
    });
    const { position, signal, stored } = await resolveEvidence(this.store, head, identified);
    const first = engine.send(engine.restore(position), signal);
    record(journal, stored(await this.settle(head, first, approval)), identified);
  }

  /** Goes on from `first` with the real actors. */
  async settle(head: Head, first: Step, approval?: Approval): Promise<Settled> {
    const { store, place } = this;
    const { project, files } = head.checkpoint;
    // Taking a baseline reads the tree.
    if (files) this.leaveQueue();
    const gates = files && new FileGates(place, head.model, project, files);
    const ports: ActorPorts = {
      workspace: place.workspace,
      tree: place.tree,
      skill: head.skill,
      skillDir: head.checkpoint.skillDir,
      askPerson: head.checkpoint.askPerson,
      files: gates,
      judge: (input) =>
        traced(
          "judge",
          head,
          () => store.judge(input),
          ({ outcome, adapter }) => ({ "rsa.outcome": outcome, "rsa.adapter": adapter }),
        ),
      broker: async (input, allows) => askBroker(store, head, input, allows),
    };
    const settled = await settle(engineOf(head.model), first, this.#decider.from(ports, approval), gates);
    this.#hasWaited ||= this.head.seq > 0 && settled.trace.some(({ kind }) => kind === "answer");
    return settled;
  }
}
