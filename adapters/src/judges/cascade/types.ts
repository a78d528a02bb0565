import type {
  AdapterDeclined,
  AdapterReply,
  Judgment,
  JudgmentAdapter,
  JudgmentRequest,
  Ruling,
  SharedValues,
} from "@rsa/schemas";
import type { Settings } from "../../settings-rules.ts";

/** Rejects only when `signal` aborts. Every fault is a ruling. */
export type Cascade = (request: JudgmentRequest, options?: { signal?: AbortSignal }) => Promise<Ruling>;

/** A cascade, with what a run has to know before it asks. */
export interface RunCascade extends Cascade {
  /** Whether the judgment is for a model, and none is set up. */
  lacksJudge(judgment: Judgment): boolean;
  samples(adapter: string): boolean;
  /** Whether the judgment's adapter or its fallback samples. */
  mayBeSampled(judgment: Judgment): boolean;
}

export interface PortableCascadeOptions {
  /** An app's own judges. One named `jev` or `script` replaces the built-in one. */
  adapters?: JudgmentAdapter[];
  settings?: Settings;
  /** Where breakers keep their state, such as a ledger. Without it they keep it in memory. */
  shared?: SharedValues;
}

/** One attempt, which the timeout, the breaker and the bulkhead surround. */
export interface AdapterCall {
  (signal: AbortSignal): Promise<AdapterReply | AdapterDeclined>;
  /** For a judge that is slower than the one that `timeout_ms` was chosen for. */
  leastTimeoutMs?: number;
}

/** The part of an adapter's work that comes before any attempt. */
export type Prepare = (request: JudgmentRequest) => Promise<AdapterDeclined | AdapterCall>;

/** The parts of the cascade that differ between Node and a browser. */
export interface BuiltIn {
  /** By name. An app's adapter of the same name replaces one. */
  adapters: Record<string, Prepare>;
  /** The two steps of an adapter that the package made for the app. */
  prepareOf?(adapter: JudgmentAdapter): Prepare | undefined;
  /** Which adapter answers for a name. Undefined if the name stands for any judge, and none is set up. */
  answererOf?(name: string): string | undefined;
  /** Whether a built-in adapter may answer the same question differently each time. */
  samples?(name: string): boolean;
  /** How many parts of a diff an adapter is asked about at once. By default one. */
  partsAtOnce?(name: string): number;
}
