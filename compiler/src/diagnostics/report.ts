import type { Diagnostic } from "@rsa/schemas";

/** Of each severity. Nobody reads further, and a hostile manifest could have half a million. */
const MOST_DIAGNOSTICS = 200;

/** The diagnostics that fail a skill. */
export function failing(diagnostics: readonly Diagnostic[], strict = false): Diagnostic[] {
  return diagnostics.filter(({ severity }) => strict || severity === "error");
}

export const hasError = (diagnostics: readonly Diagnostic[]): boolean => failing(diagnostics).length > 0;

/** File by file, from top to bottom. */
export function inReadingOrder(diagnostics: Diagnostic[]): Diagnostic[] {
  return diagnostics.toSorted((a, b) =>
    a.file === b.file ? a.line - b.line || a.column - b.column : a.file < b.file ? -1 : 1,
  );
}

/** The diagnostics of one reading. What aliases repeat is kept once. */
export class Report {
  readonly #seen = new Map<string, Diagnostic>();
  readonly #counts = { error: 0, warning: 0 };

  /** Once true, further errors are dropped, so looking for them is wasted. */
  get isFull(): boolean {
    return this.#counts.error >= MOST_DIAGNOSTICS;
  }

  get diagnostics(): Diagnostic[] {
    return inReadingOrder([...this.#seen.values()]);
  }

  add(diagnostic: Diagnostic): void {
    const { file, line, column, message, severity } = diagnostic;
    if (this.#counts[severity]++ < MOST_DIAGNOSTICS) this.#seen.set(`${file}:${line}:${column}:${message}`, diagnostic);
  }
}
