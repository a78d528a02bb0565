import { messageOf } from "@rsa/schemas";
import { redactText } from "../redact.ts";

/** A failed call to a judge or a sensor. Its message is safe to store: it never holds a reply's body or a key. */
export class Fault extends Error {
  readonly kind: "timeout" | "overload" | "transport" | "contract";
  readonly refusal: Refusal;

  constructor(kind: Fault["kind"], message: string, refusal: Refusal = {}) {
    super(message);
    this.kind = kind;
    this.refusal = refusal;
  }
}

/** What a server's status says about asking again. */
interface Refusal {
  /** A retry is useless: the server would refuse this request again, or any request with this key. */
  of?: "request" | "account";
  retryAfterMs?: number;
}

function retryAfterOf(headers: Headers): number | undefined {
  const after = headers.get("retry-after") || undefined;
  const waits = [Number(headers.get("retry-after-ms") || undefined), Number(after) * 1000];
  return [...waits, Date.parse(after ?? "") - Date.now()].find(Number.isFinite);
}

/** The fault that an HTTP status stands for. */
export function httpFault(described: string, status: number, headers: Headers): Fault {
  const fault = (refusal: Refusal): Fault => new Fault("transport", `the request failed with ${described}`, refusal);
  if (status === 429) return fault({ retryAfterMs: retryAfterOf(headers) });
  if (status === 401 || status === 402) return fault({ of: "account" });
  return fault(status >= 400 && status < 500 && status !== 408 ? { of: "request" } : {});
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
