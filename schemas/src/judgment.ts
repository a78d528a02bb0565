import type { Expression } from "./expression.ts";
import type { JsonObject } from "./json.ts";

/** What a judge is asked, and what counts as a pass. Plain JSON. */
export interface Judgment {
  type: "predicate" | "categorical" | "evaluation";
  /** One, named `verdict`, unless an evaluation declares `criteria`. */
  questions: Question[];
  adapter: string;
  fallbackAdapter: string;
  /** What Script evaluates: the criterion where it is an expression, else `script`. */
  script?: Expression;
  /** Exactly one of the two is set. */
  minConfidence?: number;
  minProbability?: number;
  /** A probability under the threshold, and at or over this, escalates. */
  escalateFrom?: number;
  timeoutMs: number;
  totalTimeoutMs?: number;
  attemptsPerAdapter: number;
  /** Absent means all. */
  contextPaths?: string[];
  payloadPaths?: string[];
  includePayload: boolean;
}

export interface Question {
  id: string;
  criterion: string;
  /** Categorical only. */
  options?: string[];
  /** Evaluation only: the levels, low to high. */
  rubric?: string[];
  minScore?: number;
}

/** The input of a machine's `judge` actor. */
export interface JudgmentRequest {
  judgment: Judgment;
  signal: string;
  /** Holds `signal` too. */
  payload: Record<string, unknown>;
  context: Record<string, unknown>;
  /** The state that declares the transition. */
  state: string;
  /** The active leaf. */
  leaf: string;
}

/** One adapter's answer to one question. */
export interface Answer {
  /** A predicate's yes or no, a label, or a score. */
  verdict: boolean | string | number;
  confidence: number;
  /** P(yes) of a predicate, or the probability of the chosen label. */
  probability?: number;
}

export interface AdapterReply {
  /** By question id. */
  answers: Record<string, Answer>;
  provenance?: JsonObject;
}

/** Says that an adapter cannot take this request: no key, no script, too much evidence. No breaker counts it. */
export interface AdapterDeclined {
  declined: string;
}

/** A judge. A throw is a failure: the breaker counts it and the fallback adapter is asked. */
export interface JudgmentAdapter {
  /** What `adapter_hint` and `fallback_adapter` call it. */
  readonly name: string;
  judge(request: JudgmentRequest, options: { signal: AbortSignal }): Promise<AdapterReply | AdapterDeclined>;
}

/** The output of a machine's `judge` actor. Only `passed` reaches a guarded target. */
export interface Ruling {
  outcome: "passed" | "escalated" | "rejected" | "undecided";
  /** For `criteria`, the score by name. Absent when undecided. */
  verdict?: boolean | string | number | Record<string, number>;
  confidence?: number;
  adapter?: string;
  /** Which adapter answered what, what was needed, and what to do about it. */
  reason: string;
  /** Kept so that a replay can weigh them against other thresholds. */
  answers?: Record<string, Answer>;
  provenance?: JsonObject;
  /** Each breaker trip and each use of the fallback adapter, in order. */
  fallbacks?: { reason: string; adapter: string; fallbackAdapter?: string }[];
}
