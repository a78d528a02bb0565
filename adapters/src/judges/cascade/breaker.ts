import { isJsonObject, type Json, type SharedValues } from "@rsa/schemas";
import { ConsecutiveBreaker } from "cockatiel";
import type { ResolvedSettings } from "../../settings-rules.ts";
import { memoryValues } from "../memory-values.ts";

type BreakerState = {
  failures: number;
  /** Null while the breaker is closed. A probe resets it, so another probe follows if that one's process dies. */
  openedAt: number | null;
  /** How long the probe in flight may take. */
  probeMs: number;
};

const CLOSED: BreakerState = { failures: 0, openedAt: null, probeMs: 0 };

/** Permission to make one call. Call exactly one of its methods to report how the call ended. */
interface Permit {
  succeeded(): Promise<void>;
  /** True if this failure opened the breaker. */
  failed(): Promise<boolean>;
  /** The call said nothing about the adapter's health. */
  unused(): Promise<void>;
}

function stateOf(stored: Json | undefined): BreakerState {
  if (!isJsonObject(stored)) return CLOSED;
  const openedAt = typeof stored.openedAt === "number" ? stored.openedAt : null;
  return { failures: Number(stored.failures) || 0, openedAt, probeMs: Number(stored.probeMs) || 0 };
}

/**
 * A breaker whose every change is one atomic update of a shared value. Cockatiel's own breaker policy keeps its
 * half-open probe in one process and queues other callers behind it, so only its rule for tripping is used.
 */
export class Breaker {
  readonly #key: string;
  readonly #pauseKey: string;
  readonly #settings: ResolvedSettings;
  readonly #local = memoryValues();
  readonly #shared: SharedValues;

  constructor(adapter: string, settings: ResolvedSettings, shared?: SharedValues) {
    this.#key = `breaker:${adapter}`;
    this.#pauseKey = `retry-after:${adapter}`;
    this.#settings = settings;
    this.#shared = shared ?? this.#local;
  }

  /** A permit for a call that takes at most `callMs`, or the time left until the next probe. */
  async admit(callMs: number): Promise<Permit | { waitMs: number }> {
    let before = await this.#read();
    if (before.openedAt === null) return this.#ordinaryPermit();
    let now = Date.now();
    if (this.#waitMs(before, now) <= 0) {
      await this.#update((state) => {
        before = state;
        now = Date.now();
        const due = state.openedAt !== null && this.#waitMs(state, now) <= 0;
        return due ? { ...state, openedAt: now, probeMs: callMs } : state;
      });
    }
    if (before.openedAt === null) return this.#ordinaryPermit();
    const waitMs = this.#waitMs(before, now);
    return waitMs > 0 ? { waitMs } : this.#probePermit(before, now);
  }

  /** Holds every caller back for as long as the server asked. */
  async pause(ms: number): Promise<void> {
    await this.#inStore((store) => store.updateValue(this.#pauseKey, () => ({ from: Date.now(), ms })));
  }

  async pauseLeft(): Promise<number> {
    const pause = await this.#inStore((store) => store.readValue(this.#pauseKey));
    return isJsonObject(pause) ? Math.max(0, Number(pause.ms) - Math.abs(Date.now() - Number(pause.from))) : 0;
  }

  /** It uses the absolute difference, so that a clock which was set back does not keep the breaker open. */
  #waitMs({ openedAt, probeMs }: BreakerState, now: number): number {
    return Math.max(this.#settings.breakerCooldownMs, probeMs) - Math.abs(now - (openedAt ?? 0));
  }

  /** Its outcome is ignored if other calls have opened the breaker meanwhile. */
  #ordinaryPermit(): Permit {
    return {
      succeeded: async () => {
        // Read first, so that a healthy adapter causes no write to disk on each call.
        if ((await this.#read()).failures > 0)
          await this.#update((state) => (state.openedAt === null ? CLOSED : state));
      },
      failed: async () => {
        let tripped = false;
        await this.#update((state) => {
          const rule = new ConsecutiveBreaker(this.#settings.breakerFailures);
          rule.state = state.failures;
          tripped = state.openedAt === null && rule.failure();
          return { ...state, failures: rule.state, openedAt: tripped ? Date.now() : state.openedAt };
        });
        return tripped;
      },
      unused: async () => {},
    };
  }

  #probePermit(before: BreakerState, claimedAt: number): Permit {
    return {
      succeeded: () => this.#update(() => CLOSED),
      failed: async () => {
        await this.#update(({ failures }) => ({ failures: failures + 1, openedAt: Date.now(), probeMs: 0 }));
        return true;
      },
      unused: () => this.#update((state) => (state.openedAt === claimedAt ? before : state)),
    };
  }

  async #read(): Promise<BreakerState> {
    return stateOf(await this.#inStore((store) => store.readValue(this.#key)));
  }

  async #update(change: (state: BreakerState) => BreakerState): Promise<void> {
    await this.#inStore((store) => store.updateValue(this.#key, (stored) => change(stateOf(stored))));
  }

  /**
   * Errors of the breaker's store are ignored, because they must not lose a verdict or send a judgment to the
   * fallback.
   */
  async #inStore<T>(use: (store: SharedValues) => Promise<T>): Promise<T> {
    try {
      return await use(this.#shared);
    } catch {
      return use(this.#local);
    }
  }
}
