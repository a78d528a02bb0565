import type { Actor, LedgerEvent } from "@rsa/schemas";
import { asRunEvent, type RunEvent } from "../../history/events.ts";

const LONGEST = 160;

export function actorText({ host, session, agent, person, name }: Actor): string {
  const subagent = agent === undefined || agent === "main" ? "" : `, subagent ${agent}`;
  return person ?? name ?? `${host ?? "session"} ${session}${subagent}`;
}

function gist({ type, payload }: RunEvent): string {
  switch (type) {
    case "SKILL_INITIALIZED":
      return `${payload.skill} in ${payload.initial_state}`;
    case "SIGNAL_EMITTED": {
      const { signal, ...rest } = payload;
      return `${signal} ${Object.keys(rest).length > 0 ? JSON.stringify(rest) : ""}`;
    }
    case "STATE_TRANSITION":
      return `${payload.from} → ${payload.to} on ${payload.signal}`;
    case "RUN_MIGRATED":
      return `${payload.from} → ${payload.to} of the definition ${payload.definition_hash.slice(0, 12)}`;
    case "GUARD_EVALUATED":
      return `${payload.passed ? "passed" : "failed"}: ${payload.judgment?.reason ?? payload.guard}`;
    case "EVENT_BUBBLED":
      return `${payload.signal} to ${payload.handledAt}`;
    case "RUNTIME_ACTION_COMPLETED":
    case "RUNTIME_ACTION_STOPPED":
      return JSON.stringify(payload.result);
    case "RUNTIME_ACTION_RETRYING":
      return `attempt ${payload.attempt} failed, next at ${payload.due}: ${JSON.stringify(payload.result)}`;
    case "RUNTIME_ACTION_CANCELLED":
      return `by ${payload.signal ?? "archiving"}`;
    case "CALL_STARTED":
      return payload.error ?? `${payload.count} × ${payload.skill}`;
    case "CALL_CHILDREN_STARTED":
      return `${payload.skill} ${payload.children.map(({ run_id }) => run_id).join(", ")}`;
    case "CALL_CHILD_ENDED":
      return payload.error ?? `${payload.result.run_id} in ${payload.result.state}`;
    case "CALL_ENDED":
      return payload.result.error ?? payload.result.outcome;
    case "TIMER_FIRED":
      return `${payload.signal}, due at ${payload.due}`;
    case "SENSORS_OBSERVED":
      return `${payload.supervised.output}: ${payload.supervised.reason}`;
    default:
      return ("reason" in payload && payload.reason) || JSON.stringify(payload);
  }
}

/** An event in one short line. */
export function summarize(event: LedgerEvent): string {
  const line = gist(asRunEvent(event))
    .slice(0, 2 * LONGEST)
    .replace(/\s+/g, " ")
    .trim();
  const by = event.actor ? ` (by ${actorText(event.actor).replace(/\s+/g, " ")})` : "";
  return (line.length > LONGEST ? `${line.slice(0, LONGEST - 1)}…` : line) + by;
}
