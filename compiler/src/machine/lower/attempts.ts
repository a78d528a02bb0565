// The rules for an action's attempts and for deadlines. Durable runs call this code, and a generated module holds a
// copy of it, so it keeps to ES2022.
import type { Loose } from "../guards/runtime/loose.ts";
import type { Data } from "../guards/scope.ts";

export type RetryRule = { attempts: number; delayMs: number; factor: number; unless?: (scope: Data) => unknown };

/** What a failed result keeps of a thrown value. */
export function detailsOfError(thrown: Loose): Data {
  const { name, message, code, status } = Object(thrown);
  const kept = Object.entries({ error_name: name === "Error" ? null : name, error_code: code, error_status: status });
  const details = kept.filter(([, value]) => typeof value === "string" || Number.isFinite(value));
  return { error: typeof message === "string" ? message : String(thrown), ...Object.fromEntries(details) };
}

export function timeoutError(name: string, timeoutMs: number): Error {
  const error = Error(`${name} did not end within ${timeoutMs} ms, and was told to stop.`);
  return Object.assign(error, { name: "TimeoutError" });
}

/** How long to wait after this result of the attempt numbered `attempt`. Undefined if the result is final. */
export function retryDelay(retry: RetryRule | undefined, attempt: number, result: Data): number | undefined {
  // A function that has returned has done its work, whatever is wrong with its value.
  if (!retry || attempt >= retry.attempts || result.outcome === "success" || result.value_error) return undefined;
  if (result.needs_person) return undefined;
  const { error_name: name = "Error", error: message = "", error_code: code, error_status: status } = result;
  try {
    if (retry.unless?.({ error: { name, message, code: code ?? result.exit_code, status } })) return undefined;
  } catch {
    // As in a guard, an expression that throws is false.
  }
  return Math.round(Math.min(retry.delayMs && retry.delayMs * retry.factor ** (attempt - 1), 36_500 * 86_400_000));
}

/** The milliseconds since 1970 that a deadline's value stands for, if it is a time. */
export function timeIn(value: unknown): number | undefined {
  if (typeof value === "number") return value >= 0 && value < Date.UTC(10_000, 0) ? Math.ceil(value) : undefined;
  if (typeof value !== "string") return undefined;
  const [, day] = /^(\d{4}-\d\d-\d\d)T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)$/.exec(value) ?? [];
  const time = Date.parse(value);
  // `Date.parse` takes 30 February for a day in March.
  return day && !Number.isNaN(time) && new Date(day).toISOString().startsWith(day) ? time : undefined;
}
