import { randomUUID } from "node:crypto";
import { type Commit, type EventSource, type EventType, type JsonObject, RsaError } from "@rsa/schemas";
import { commandOn, shellWord } from "../front-ends/wording/run-id.ts";
import { asLines, textsOf } from "../store/mirror.ts";
import type { Store } from "../store/store.ts";
import { countEvents } from "../store/telemetry.ts";
import { applyEvent } from "./checkpoint.ts";
import { asRunEvent, type Payloads, type RunEvent } from "./events.ts";
import type { Head } from "./head.ts";
import { statusOf } from "./status.ts";

export function checkWritable({ archived, skill, runId, checkpoint: { caller } }: Head): void {
  if (!archived) return;
  const mend = caller
    ? `Its parent no longer waits for it: ${commandOn(caller, "state")} says what to do.`
    : `Bring it back with \`rsa jobs ${shellWord(skill)} switch ${shellWord(runId)}\`.`;
  throw new RsaError("archived", `The run ${runId} is archived. ${mend}`);
}

/** Events that will be stored together, and the run as it will stand then. */
export class Journal {
  readonly events: RunEvent[] = [];
  readonly head: Head;
  readonly #before: Head;
  readonly #timestamp = new Date().toISOString();
  #cause: string | null;
  #enteredAt: number | undefined;

  /** `cause` is the event that began the request, where an earlier commit holds it. */
  constructor(head: Head, cause: string | null = null) {
    this.#before = head;
    this.head = { ...head };
    this.#cause = cause;
  }

  /** When its timers start. That is after any slow gate, and the same for all, which keeps them in order. */
  get enteredAt(): number {
    this.#enteredAt ??= Date.now();
    return this.#enteredAt;
  }

  /** Properties of `payload` that are undefined are not stored. */
  add<Type extends EventType>(
    type: Type,
    payload: Payloads[Type],
    source: EventSource = "runtime",
    key?: string,
  ): void {
    const { head } = this;
    const event = asRunEvent({
      id: randomUUID(),
      seq: head.seq + 1,
      timestamp: this.#timestamp,
      type,
      state: head.checkpoint.state,
      source,
      skill_id: head.skill,
      run_id: head.runId,
      parent_run_id: head.checkpoint.parentRunId ?? null,
      causation_id: this.#cause,
      idempotency_key: key ?? null,
      payload: payload as JsonObject,
    });
    this.#cause ??= event.id;
    this.copy(event);
  }

  /** Adds an event that has its envelope already. */
  copy(event: RunEvent): void {
    this.events.push(event);
    if (event.seq === 1) this.head.token = event.id;
    this.head.seq = event.seq;
    this.head.checkpoint = applyEvent(this.head.checkpoint, event);
  }

  /** Stores the events, unless another process got there first. `put` replaces the plain append. */
  async commit(store: Store, warnings: string[], put?: (commit: Commit) => Promise<boolean>): Promise<boolean> {
    const { head, events } = this;
    checkWritable(head);
    const texts = textsOf(events);
    const lines = asLines(texts);
    head.bytes = this.#before.bytes + Buffer.byteLength(lines);
    const checkpoint: object = Object.assign({}, head.checkpoint, { bytes: head.bytes });
    const commit: Commit = { events, checkpoint: checkpoint as JsonObject, status: statusOf(head) };
    const stored = await (put ? put(commit) : (await store.ledger()).append(head, this.#before.seq, commit));
    if (!stored) return false;
    countEvents(events);
    store.feed.publish(lines);
    const warning = await store.mirror?.extend(head, this.#before.bytes, lines);
    if (warning !== undefined && !warnings.includes(warning)) warnings.push(warning);
    return true;
  }
}
