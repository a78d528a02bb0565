import { engineOf } from "@rsa/compiler/engine/engine";
import type { Signal } from "@rsa/compiler/engine/types";
import type { LedgerEvent } from "@rsa/schemas";
import { Decider, type PersonsWord } from "../actors/decide.ts";
import type { Head, Host } from "./host.ts";
import { commitFresh, type Journal } from "./journal.ts";
import { record } from "./record.ts";
import { settle } from "./settle.ts";
import { positionOf } from "./standing.ts";

/** One call on a run, which may take several commits. */
export class Call {
  readonly host: Host;
  readonly decider: Decider;
  readonly warnings: string[] = [];
  /** What the call has stored. */
  readonly events: LedgerEvent[] = [];
  /** The run as the call last saw it. */
  head: Head;

  constructor(host: Host, head: Head) {
    this.host = host;
    this.head = head;
    this.decider = new Decider(host);
  }

  async refresh(): Promise<Head> {
    this.head = await this.host.head(this.head);
    return this.head;
  }

  /** Stores what `write` adds, and renders the deliverables that it triggers. `write` runs again after a lost race. */
  async commit(write: (journal: Journal) => void | Promise<void>, cause?: string | null): Promise<void> {
    await this.stored(await commitFresh(this.host, this.head, this.warnings, write, cause));
  }

  async stored({ head, events }: Journal): Promise<void> {
    this.head = head;
    for (const event of events) this.events.push(event);
    const signals = events.flatMap(({ type, payload }) =>
      type === "STATE_TRANSITION" ? [payload.signal as string] : [],
    );
    if (signals.length === 0 || head.model.projections.length === 0) return;
    const { renderDeliverables } = await import("../views/deliverables.ts");
    const { failures } = await renderDeliverables(this.host, head, signals);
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
  async step(journal: Journal, signal: Signal, personsWord?: PersonsWord): Promise<void> {
    const { head } = journal;
    const engine = engineOf(head.model);
    const first = engine.send(engine.restore(positionOf(head.standing)), signal);
    record(journal, await settle(engine, first, this.decider.from(head, personsWord)), signal);
  }
}
