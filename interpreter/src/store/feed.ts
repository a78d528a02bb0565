import type { RunEvent } from "../history/events.ts";

export type Listener = (event: RunEvent) => unknown;

/** Tells listeners of the events that this interpreter has committed. Nothing that they do reaches a run. */
export class Feed {
  readonly #subscriptions = new Set<{ listener: Listener }>();

  subscribe(listener: Listener): () => void {
    const subscription = { listener };
    this.#subscriptions.add(subscription);
    return () => void this.#subscriptions.delete(subscription);
  }

  /** `lines` are the events as JSONL, from which each listener gets its own copy of what was stored. */
  publish(lines: string): void {
    if (this.#subscriptions.size === 0) return;
    const subscribed = [...this.#subscriptions];
    for (const line of lines.trimEnd().split("\n")) {
      for (const subscription of subscribed) {
        if (this.#subscriptions.has(subscription)) tell(subscription.listener, line).catch(() => {});
      }
    }
  }
}

async function tell(listener: Listener, line: string): Promise<void> {
  await listener(JSON.parse(line));
}
