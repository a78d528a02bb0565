import type { Settings } from "@rsa/adapters/settings";
import type { JudgmentAdapter, Ledger, SemanticSensor } from "@rsa/schemas";

/** What a function is given. */
export interface ActionCall<Context = Record<string, unknown>> {
  /** A copy of the run's whole context. */
  context: Context;
  skill: string;
  runId: string;
  /** The same for every attempt, also after a crash, so give it to a service as the idempotency key. */
  key: string;
  /** Aborts when the time is up, the action or the call is cancelled, or another process may take the action over. */
  signal: AbortSignal;
}

/** By name. A method's type, so that a generated module's `SkillActions`, whose context is narrower, fits. */
export type Actions = Record<string, { call(call: ActionCall): unknown }["call"]>;

export interface InterpreterOptions {
  /** Where commands run and deliverables go. By default the nearest folder upward with `.rsa` or `.git`. */
  workspace?: string;
  /** By default PostgreSQL at `RSA_DATABASE_URL`, else SQLite in `.rsa/`. A ledger given here is yours to close. */
  ledger?: Ledger;
  /** Whether each run is also kept as a JSONL file in `.rsa/`. By default, unless `ledger` is given. */
  mirror?: boolean;
  /** The functions that runtime actions of the kind `function` call. Type them as a generated module's `SkillActions`. */
  actions?: Actions;
  /** Judges beside Jev and Script, or in their place. */
  adapters?: JudgmentAdapter[];
  /** By default those of the workspace's `rsa.config.json`. */
  settings?: Settings;
  /** What watches supervised runs. By default the TypeSafe sensor bank. */
  sensor?: SemanticSensor;
}
