export type Severity = "error" | "warning";

export interface Place {
  /** Relative to the current folder, with forward slashes. */
  file: string;
  /** Both count from 1. */
  line: number;
  column: number;
}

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
}

/** Advice on a skill that is legal. It fails nothing, and never stands in a list of diagnostics. */
export interface Note extends Omit<Diagnostic, "severity"> {
  severity: "note";
}

/** Whatever the compiler says about a place. */
export type Remark = Diagnostic | Note;
