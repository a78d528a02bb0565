import type { JsonObject, LedgerEvent, Ruling } from "@rsa/schemas";
import type { Supervised } from "../runs/standing.ts";
import type { Finding, Tone } from "./protocol.ts";

const UNWRITTEN_GUARDS = new Map([
  ["payload_contract", "Payload contract"],
  ["precondition", "Precondition"],
]);

const text = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
const supervisedOf = ({ supervised }: JsonObject): Supervised => supervised as unknown as Supervised;
const succeeded = ({ result }: JsonObject): boolean => (result as JsonObject | undefined)?.outcome === "success";

export function toneOf({ type, payload }: LedgerEvent): Tone {
  switch (type) {
    case "STATE_TRANSITION":
      return "move";
    case "GUARD_EVALUATED":
    case "EFFECT_DECIDED":
    case "APPROVAL_DECIDED":
      return (payload.passed ?? payload.allowed ?? payload.approved) ? "good" : "bad";
    case "RUNTIME_ACTION_COMPLETED":
      return succeeded(payload) ? "good" : "bad";
    case "SENSORS_OBSERVED":
      return supervisedOf(payload).output === "continue" ? "plain" : "doubt";
    case "SIGNAL_REFUSED":
    case "CHILD_RUN_FAILED":
    case "PROJECTION_FAILED":
      return "bad";
    case "GUARD_FALLBACK_TRIGGERED":
    case "APPROVAL_REQUESTED":
    case "BYPASS_DETECTED":
    case "RUNTIME_ACTION_PAUSED":
      return "doubt";
    default:
      return "plain";
  }
}

type Description = Omit<Finding, "seq" | "tone">;

function describeCheck({ actor, guard, passed, handledAt, error, judgment, verdict }: JsonObject): Description {
  const ruling = judgment as Ruling | undefined;
  if (ruling) {
    const { outcome, reason, confidence } = ruling;
    return { title: `Judgment ${outcome} in ${handledAt}`, subject: text(guard), reason, confidence };
  }
  const unwritten = actor === undefined ? UNWRITTEN_GUARDS.get(guard as string) : undefined;
  const kind = actor === "guardModule" ? "Guard module" : (unwritten ?? "Guard");
  return {
    title: `${kind} ${passed ? "passed" : "failed"} in ${handledAt}`,
    subject: unwritten ? undefined : text(guard),
    reason: text(error) ?? text((verdict as JsonObject | undefined)?.reason),
  };
}

function describeEvent({ type, payload, source, state }: LedgerEvent): Description | undefined {
  const reason = text(payload.reason);
  switch (type) {
    case "SKILL_INITIALIZED":
      return { title: `Started in ${payload.initial_state}` };
    case "SIGNAL_EMITTED": {
      const by = source === "caller" ? "" : source === "relayed" ? ", relayed for a person" : ` by the ${source}`;
      return { title: `${payload.signal} sent to ${state}${by}` };
    }
    case "GUARD_EVALUATED":
      return describeCheck(payload);
    case "EVENT_BUBBLED":
      return { title: `Bubbled from ${payload.fromLeaf} up to ${payload.handledAt}` };
    case "GUARD_FALLBACK_TRIGGERED":
      return payload.to === undefined
        ? { title: "Judge unavailable", reason }
        : { title: `Fell back to ${payload.to}` };
    case "STATE_TRANSITION":
      return { title: `${payload.from} → ${payload.to}` };
    case "SIGNAL_REFUSED":
      return { title: `${payload.signal} refused`, reason };
    case "EFFECT_DECIDED":
      return { title: `Effect ${payload.kind} ${payload.allowed ? "allowed" : "not allowed"}`, reason };
    case "SENSORS_OBSERVED":
      return { title: `Supervision says ${supervisedOf(payload).output}`, reason: supervisedOf(payload).reason };
    case "RUNTIME_ACTION_STARTED":
      return { title: `Action of ${payload.state} started` };
    case "RUNTIME_ACTION_COMPLETED":
      return { title: `Action of ${payload.state} ${succeeded(payload) ? "succeeded" : "failed"}` };
    case "RUNTIME_ACTION_PAUSED":
      return { title: `Action of ${payload.state} paused`, reason };
    case "APPROVAL_REQUESTED":
      return { title: "A person can decide" };
    case "APPROVAL_DECIDED":
      return { title: `A person said ${payload.approved ? "yes" : "no"}`, reason: text(payload.feedback) };
    case "BYPASS_DETECTED":
      return { title: `Bypass detected in ${payload.state}` };
    default:
      return undefined;
  }
}

/** A turn in words: what was sent, each check with its reason, and where it ended. */
export function findingsOf(turn: LedgerEvent[]): Finding[] {
  const findings = turn.flatMap((event): Finding[] => {
    const description = describeEvent(event);
    return description ? [{ ...description, seq: event.seq, tone: toneOf(event) }] : [];
  });
  // A refusal's reason is mostly those of the checks before it, joined.
  return findings.map((finding, index) => {
    const earlier = findings.slice(0, index).flatMap(({ tone, reason }) => (tone === "bad" && reason) || []);
    return finding.reason === earlier.join(" ") ? { ...finding, reason: undefined } : finding;
  });
}
