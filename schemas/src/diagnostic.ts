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
