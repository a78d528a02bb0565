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
  /** Set if the evidence holds the change's diff. `since` is a baseline, as in a file gate. */
  diff?: { since: string; paths?: string[] | { use: string; default?: string[] } };
  /** It passes where no judge is set up. */
  optional?: boolean;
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
  /** For a judgment with `diff`. An adapter is given one part of a large diff at a time. */
  diff?: Diff;
}

export interface Diff {
  /** Each file's piece of a unified diff. */
  files: { path: string; patch: string }[];
  /** Set if this is one part of a larger diff. It tells the judge so. */
  part?: string;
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
  /** It may answer the same question differently each time, so a run asks it only once about the same evidence. */
  readonly samples?: boolean;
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
  /** Each breaker trip and each use of the fallback adapter, in order. `noJudge` means that none was set up to fail. */
  fallbacks?: { reason: string; adapter: string; fallbackAdapter?: string; noJudge?: boolean }[];
  /** The SHA-256 of the diff that was judged. */
  diff?: string;
  /** The SHA-256 of the questions and the evidence, where the judge samples. A run does not ask those again. */
  evidence?: string;
}
