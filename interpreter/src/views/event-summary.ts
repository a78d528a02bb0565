import type { JsonObject, LedgerEvent } from "@rsa/schemas";

const LONGEST = 160;

function gist({ type, payload }: LedgerEvent): string {
  const { signal, reason, ...rest } = payload;
  switch (type) {
    case "SKILL_INITIALIZED":
      return `${payload.skill} in ${payload.initial_state}`;
    case "SIGNAL_EMITTED":
      return `${signal} ${Object.keys(payload).length > 1 ? JSON.stringify({ ...rest, reason }) : ""}`;
    case "STATE_TRANSITION":
      return `${payload.from} → ${payload.to} on ${signal}`;
    case "GUARD_EVALUATED":
      return `${payload.passed ? "passed" : "failed"}: ${(payload.judgment as JsonObject | undefined)?.reason ?? payload.guard}`;
    case "EVENT_BUBBLED":
      return `${signal} to ${payload.handledAt}`;
    case "RUNTIME_ACTION_COMPLETED":
      return JSON.stringify(payload.result);
    case "SENSORS_OBSERVED":
      return `${(payload.supervised as JsonObject).output}: ${(payload.supervised as JsonObject).reason}`;
    default:
      return typeof reason === "string" ? reason : JSON.stringify(payload);
  }
}

/** An event in one short line. */
export function summarize(event: LedgerEvent): string {
  const line = gist(event)
    .slice(0, 2 * LONGEST)
    .replace(/\s+/g, " ")
    .trim();
  return line.length > LONGEST ? `${line.slice(0, LONGEST - 1)}…` : line;
}
