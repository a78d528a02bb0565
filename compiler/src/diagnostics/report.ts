import type { Diagnostic, Note, Place, Remark } from "@rsa/schemas";
import { Ignores } from "./ignores.ts";

/** Of each severity. Nobody reads further, and a hostile manifest could have half a million. */
const MOST_REMARKS = 200;

/** The diagnostics that fail a skill. */
export function failing(diagnostics: readonly Diagnostic[], strict = false): Diagnostic[] {
  return diagnostics.filter(({ severity }) => strict || severity === "error");
}

export const hasError = (diagnostics: readonly Diagnostic[]): boolean => failing(diagnostics).length > 0;

export interface Remarks {
  diagnostics: Diagnostic[];
  notes: Note[];
}

/** File by file, from top to bottom. */
function inReadingOrder(a: Place, b: Place): number {
  return a.file === b.file ? a.line - b.line || a.column - b.column : a.file < b.file ? -1 : 1;
}

/** Puts notes apart from diagnostics, each in reading order. */
export function sortRemarks(remarks: readonly Remark[]): Remarks {
  const sorted = remarks.toSorted(inReadingOrder);
  return {
    diagnostics: sorted.filter((remark) => remark.severity !== "note"),
    notes: sorted.filter((remark) => remark.severity === "note"),
  };
}

/** The remarks of one reading. What aliases repeat is kept once. */
export class Report {
  readonly ignores = new Ignores();
  readonly #seen = new Map<string, Remark>();
  readonly #counts = { error: 0, warning: 0, note: 0 };

  /** Once true, further errors are dropped, so looking for them is wasted. */
  get isFull(): boolean {
    return this.#counts.error >= MOST_REMARKS;
  }

  get remarks(): Remarks {
    return sortRemarks([...this.#seen.values()]);
  }

  add(remark: Remark): void {
    if (this.ignores.silence(remark)) return;
    const { file, line, column, message, severity } = remark;
    if (this.#counts[severity]++ < MOST_REMARKS) this.#seen.set(`${file}:${line}:${column}:${message}`, remark);
  }
}
