// What `rsa stats --json` prints. A page imports these, so they rest on nothing else.

export interface Durations {
  count: number;
  total_ms: number;
  median_ms: number;
  max_ms: number;
}

export interface StateStats {
  /** A leaf's move to itself is no new visit. */
  visits: number;
  /** Of the visits that have ended. */
  time?: Durations;
  /** How many unfinished runs are here now, and since when the first of them is. */
  stalled: number;
  stalled_since?: string;
  /** How many runs were archived here, unfinished. */
  abandoned: number;
  refusals: number;
  /** Moves from here to a judgment's fallback target, and to its escalation target. */
  fallbacks: number;
  escalations: number;
  /** How often a judge gave way to its fallback adapter, or its breaker opened. */
  adapter_fallbacks: number;
  /** Of the judges that report one: Jev and language models. */
  judge_latency?: Durations;
}

export interface RefusalCount {
  state: string;
  signal: string;
  count: number;
  /** That of the latest. */
  reason: string;
}

export interface SkillStats {
  skill: string;
  runs: number;
  /** By state. */
  finished: Record<string, number>;
  /** The most frequent first. */
  refusals: RefusalCount[];
  /** The leaves that runs have been in, in the order in which they were first seen. */
  states: Record<string, StateStats>;
}
