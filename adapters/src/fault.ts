import { messageOf } from "@rsa/schemas";
import { redactText } from "./redact.ts";

/** A failed call to a judge or a sensor. Its message is safe to store: it never holds a reply's body or a key. */
export class Fault extends Error {
  readonly kind: "timeout" | "overload" | "transport" | "contract";

  constructor(kind: Fault["kind"], message: string) {
    super(message);
    this.kind = kind;
  }
}

export function expectThat(condition: unknown, breach: string): asserts condition {
  if (!condition) throw new Fault("contract", `its reply breaks the contract: ${breach}`);
}

export function isBetween(value: unknown, low: number, high: number): value is number {
  return typeof value === "number" && value >= low && value <= high;
}

export function hasExactKeys(value: unknown, keys: string[]): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  return Object.keys(value).length === new Set(keys).size && keys.every((key) => Object.hasOwn(value, key));
}

/** Any error in words that can be stored. What an app's own code threw is redacted and kept short. */
export function describeFault(error: unknown): string {
  return error instanceof Fault
    ? error.message
    : `it threw ${JSON.stringify(redactText(messageOf(error)).slice(0, 200))}`;
}
