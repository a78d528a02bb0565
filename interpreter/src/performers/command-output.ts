import { KEY_VARIABLES, variableOf } from "@rsa/adapters/outgoing";
import { redactText } from "@rsa/adapters/redact";

/** Of a longer output, this many characters are kept at each end. */
const KEPT = 2 * 1024 * 1024;
/** More is redacted than is kept, so that a cut does not hide the start of a secret. */
const MARGIN = 65_536;

/** Hides the secrets that the redactor knows, and the API keys in our own environment. */
export function redactOutput(text: string): string {
  const keys = KEY_VARIABLES.flatMap((name) => variableOf(process.env, name) ?? []);
  return redactText(keys.reduce((left, key) => left.replaceAll(key, "[REDACTED]"), text));
}

/** What a command prints, within a bound on memory. */
export class CommandOutput {
  #head: string | undefined;
  #rest = "";

  add(text: string): void {
    this.#rest += text;
    if (this.#rest.length <= (this.#head === undefined ? 2 : 3) * (KEPT + MARGIN)) return;
    this.#head ??= this.#rest.slice(0, KEPT + MARGIN);
    this.#rest = this.#rest.slice(-(KEPT + MARGIN));
  }

  /** With its secrets hidden. */
  text(): string {
    if (this.#head === undefined) return redactOutput(this.#rest);
    const tail = redactOutput(this.#rest.slice(-(KEPT + MARGIN))).slice(MARGIN);
    return `${redactOutput(this.#head).slice(0, -MARGIN)}\n[The middle of this output is left out.]\n${tail}`;
  }
}
