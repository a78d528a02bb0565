import type { JsonObject } from "./json.ts";

export type Severity = "error" | "warning";

export interface Place {
  /** Relative to the current folder, with forward slashes. */
  file: string;
  /** Both count from 1. */
  line: number;
  column: number;
}

/** One thing that moves a run on, or answers its gate or its action. */
export type Cue =
  | { signal: string; payload: JsonObject; asPerson?: boolean; choice?: string }
  | { interrupt: "bypass" | "preempt" }
  | { waitMs: number }
  | { ends: { state: string; output: JsonObject }[] }
  | { answer: JsonObject };

export interface Diagnostic extends Place {
  code: string;
  severity: Severity;
  message: string;
  /** How to mend it. */
  help: string;
  /** The source line, and how many of its characters are meant. */
  excerpt?: { text: string; length: number };
  /** The steps of a run that shows the fault. */
  path?: (Place & { message: string })[];
  /** The input and the signals of that run, where the checker has played it. */
  run?: {
    input: JsonObject;
    steps: { signal: string; payload: JsonObject; assumes?: string }[];
    /** The same run for the simulator, with each answer from outside. */
    cues?: Cue[];
  };
}

/** Advice on a skill that is legal. It fails nothing, and never stands in a list of diagnostics. */
export interface Note extends Omit<Diagnostic, "severity"> {
  severity: "note";
}

/** Whatever the compiler says about a place. */
export type Remark = Diagnostic | Note;
