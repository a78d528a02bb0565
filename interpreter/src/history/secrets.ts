import { redact, redactText } from "@rsa/adapters/redact";
import { isJsonObject, type Json } from "@rsa/schemas";
import type { RunEvent } from "./events.ts";

/** Under these, the keys are a caller's own. Elsewhere a key such as `AUTH` is the name of a state, and marks no secret. */
const CALLERS_FIELDS = new Set(["context", "contextUpdates", "input", "payload", "result", "updates", "answer"]);

/** Returns a copy of a checkpoint, or of what an event holds, with the secrets that the redactor knows hidden. */
export function redactStored(value: Json): Json {
  if (Array.isArray(value)) return value.some(isJsonObject) ? value.map(redactStored) : redact(value);
  if (!isJsonObject(value)) return typeof value === "string" ? redactText(value) : value;
  const fields = Object.entries(value);
  return Object.fromEntries(
    fields.map(([key, one]) => [key, CALLERS_FIELDS.has(key) ? redact(one) : redactStored(one)]),
  );
}

export function redactEvent(event: RunEvent): RunEvent {
  const payload = (event.type === "SIGNAL_EMITTED" ? redact : redactStored)(event.payload as Json);
  return {
    ...event,
    payload,
    ...(event.actor && { actor: redact(event.actor) }),
    idempotency_key: event.idempotency_key && redactText(event.idempotency_key),
  } as RunEvent;
}

/** Returns the dotted path of the first value that redaction has changed. */
export function placeOfSecret(before: unknown, after: unknown, path: string): string | undefined {
  if (typeof before !== "object" || typeof after !== "object" || !before || !after)
    return before === after ? undefined : path;
  for (const [key, value] of Object.entries(before)) {
    const place = key in after ? placeOfSecret(value, Reflect.get(after, key), `${path}.${key}`) : path;
    if (place !== undefined) return place;
  }
  return undefined;
}
