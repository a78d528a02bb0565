import { randomUUID } from "node:crypto";
import type { Actor } from "@rsa/schemas";
import { advice, type EventSource, type EventType, type JsonObject, RsaError, stepOn } from "@rsa/schemas";
import { applyEvent } from "./checkpoint.ts";
import { asRunEvent, isFromOutside, type Payloads, type RunEvent } from "./events.ts";
import type { Head } from "./head.ts";

export function checkWritable(head: Head): void {
  if (!head.archived) return;
  const { caller } = head.checkpoint;
  const next = caller
    ? advice`Its parent no longer waits for it: ${stepOn(caller, "view")} says what to do.`
    : advice`Bring it back with ${stepOn(head, "activate")}.`;
  throw new RsaError("archived", `The run ${head.runId} is archived.`, { next });
}

/** Events that will be stored together, and the run as it will stand then. */
export class Journal {
  readonly events: RunEvent[] = [];
  readonly head: Head;
  /** The run as it stood before these events. */
  readonly before: Head;
  /** Who sends the events that come from outside. */
  actor: Actor | undefined;
  readonly #clock: () => number;
  readonly #timestamp: string;
  #cause: string | null;
  #enteredAt: number | undefined;

  /** `cause` is the event that began the request, where an earlier commit holds it. */
  constructor(head: Head, cause: string | null = null, clock: () => number = Date.now) {
    this.before = head;
    this.head = { ...head };
    this.#cause = cause;
    this.#clock = clock;
    this.#timestamp = new Date(clock()).toISOString();
  }

  /** When this commit's timers start. That is after any slow gate, and the same for all, which keeps them in order. */
  get enteredAt(): number {
    this.#enteredAt ??= this.#clock();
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
      ...(this.actor && isFromOutside(source) && { actor: this.actor }),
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
}
