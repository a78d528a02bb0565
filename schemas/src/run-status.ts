/** What a resting run may be waiting for, beside a caller's next signal. */
export const WAITS = ["person", "timer", "children"] as const;
export type Wait = (typeof WAITS)[number];

/** What a run is found by, without its checkpoint. */
export interface RunStatus {
  state: string;
  done: boolean;
  waitingFor: Wait[];
  parentRunId?: string;
  /** From when it has work to do, in milliseconds since 1970. Zero for work that waits for no time. */
  dueAt?: number;
}
