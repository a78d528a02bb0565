import { randomUUID } from "node:crypto";
import type { Commit, EventSource, EventType, JsonObject, LedgerEvent } from "@rsa/schemas";
import { linesOf } from "../workspace/mirror.ts";
import type { Checkpoint, Head, Host } from "./host.ts";
import { applyEvent } from "./standing.ts";

/** Events that will be stored together, and the run as it will stand then. */
export class Journal {
  readonly events: LedgerEvent[] = [];
  readonly head: Head;
  readonly #before: Head;
  readonly #timestamp = new Date().toISOString();
  #cause: string | null;

  /** `cause` is the event that began the call, where an earlier commit holds it. */
  constructor(head: Head, cause: string | null = null) {
    this.#before = head;
    this.head = { ...head };
    this.#cause = cause;
  }

  get cause(): string | null {
    return this.#cause;
  }

  /** Properties of `payload` that are undefined are not stored. */
  add(type: EventType, payload: object, source: EventSource = "runtime", idempotencyKey?: string): LedgerEvent {
    const { head } = this;
    const event: LedgerEvent = {
      id: randomUUID(),
      seq: head.seq + 1,
      timestamp: this.#timestamp,
      type,
      state: head.standing.state,
      source,
      skill_id: head.skill,
      run_id: head.runId,
      parent_run_id: head.standing.parentRunId ?? null,
      causation_id: this.#cause,
      idempotency_key: idempotencyKey ?? null,
      payload: payload as JsonObject,
    };
    this.#cause ??= event.id;
    this.copy(event);
    return event;
  }

  /** Adds an event that has its envelope already. */
  copy(event: LedgerEvent): void {
    this.events.push(event);
    this.head.seq = event.seq;
    this.head.standing = applyEvent(this.head.standing, event);
  }

  /** Stores the events, unless another process got there first. `store` replaces the plain append. */
  async commit(host: Host, warnings: string[], store?: (commit: Commit) => Promise<boolean>): Promise<boolean> {
    const { head, events } = this;
    const lines = linesOf(events);
    head.bytes = this.#before.bytes + Buffer.byteLength(lines);
    const checkpoint: Checkpoint = { standing: head.standing, bytes: head.bytes };
    const commit = { events, checkpoint: checkpoint as unknown as JsonObject };
    const stored = await (store ? store(commit) : (await host.ledger()).append(head, this.#before.seq, commit));
    if (!stored) return false;
    const warning = await (await host.mirror())?.extend(head, this.#before.bytes, lines);
    if (warning !== undefined && !warnings.includes(warning)) warnings.push(warning);
    return true;
  }
}

/** Stores what `write` adds, asking it again whenever another process has moved the run on meanwhile. */
export async function commitFresh(
  host: Host,
  start: Head,
  warnings: string[],
  write: (journal: Journal) => void | Promise<void>,
  cause?: string | null,
): Promise<Journal> {
  for (let head = start; ; head = await host.head(start)) {
    const journal = new Journal(head, cause);
    await write(journal);
    if (journal.events.length === 0 || (await journal.commit(host, warnings))) return journal;
  }
}
