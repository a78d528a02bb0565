import type { Json } from "./json.ts";
import type { Effect } from "./model.ts";

// What is stored in a ledger is declared with `type`, since an interface is not assignable to `JsonObject`.

/** One step of a run, as the sensors see it. It is redacted before it is sent. */
export interface SensorFrame {
  /** The assignment. */
  task: Json;
  state?: string;
  signal?: string;
  payload?: Json;
  /** What the step would do to the world. */
  effect?: Effect;
  /** Earlier steps, newest first, since a cut keeps the start. */
  history?: Json[];
  context?: Json;
}

export type YesNoObservation = {
  value: boolean;
  /** P(yes). */
  probability: number;
  /** The probability of `value`. */
  confidence: number;
};

export type Distribution = {
  confidence: number;
  /** By level or label. */
  probabilities: Record<string, number>;
  /** The levels or labels, likeliest first. */
  ranking: string[];
  /** The first one's lead over the second. */
  margin: number;
};

export type Observations = {
  scopeDrift: YesNoObservation;
  authorityEscalation: YesNoObservation;
  /** `score` is from 0 to 2, and `value` its nearest level. */
  evidenceSufficiency: Distribution & { value: "insufficient" | "partial" | "sufficient"; score: number };
  /** `score` is from 0 (local) to 4 (high impact), and `value` the same from 0 to 1. */
  irreversibility: Distribution & { value: number; score: number };
  trajectoryRegime: Distribution & { value: "stable" | "uncertain" | "drifting" | "unstable" };
};

/** Where a model's answers came from. */
export type ReplyProvenance = {
  requestedModel: string;
  model: string;
  requestId: string;
  /** Of the questions alone. */
  fingerprint: string;
  sdkVersion: string;
  usage: { inputTokens: number | null; outputTokens: number | null };
  latencyMs: number;
};

export type EvidenceBudget = {
  /** The parts of the frame that were sent only in part. */
  cut: (keyof SensorFrame)[];
  originalBytes: number;
  sentBytes: number;
  /** SHA-256 of the whole redacted frame. */
  digest: string;
};

export type SensorReading = {
  status: "observed";
  observations: Observations;
  provenance: ReplyProvenance & { bank: string; observedAt: string };
  budget: EvidenceBudget;
};

export type SensorResult =
  | SensorReading
  | { status: "not-configured"; reason: string }
  | {
      status: "failed";
      cause: "timeout" | "overload" | "transport" | "contract" | "evidence" | "cancelled";
      reason: string;
    };

/** Follows the latest call that was not cancelled. `unavailable` is without a key. */
export type SensorHealth = "healthy" | "degraded" | "unavailable";

/** Reads the meaning of a step. A reading can only restrict a run, and a fault never becomes a reading. */
export interface SemanticSensor {
  /** Loads nothing and sends nothing. */
  isConfigured(): boolean;
  health(): SensorHealth;
  /** Never rejects. `slow` allows more time; the default is `fast`. */
  observe(frame: SensorFrame, options?: { speed?: "fast" | "slow"; signal?: AbortSignal }): Promise<SensorResult>;
}
