import type { Payloads, RunEvent } from "../runs/events.ts";
import type { Finding, Tone } from "./protocol.ts";

const ACTOR_TITLES = new Map<string | undefined, string>([
  ["fileGate", "File gate"],
  ["guardModule", "Guard module"],
]);
const UNWRITTEN_GUARDS = new Map([
  ["payload_contract", "Payload contract"],
  ["precondition", "Precondition"],
]);

export function toneOf({ type, payload }: RunEvent): Tone {
  switch (type) {
    case "STATE_TRANSITION":
      return "move";
    case "GUARD_EVALUATED":
      return payload.passed ? "good" : "bad";
    case "EFFECT_DECIDED":
      return payload.allowed ? "good" : "bad";
    case "APPROVAL_DECIDED":
      return payload.approved ? "good" : "bad";
    case "RUNTIME_ACTION_COMPLETED":
      return payload.result.outcome === "success" ? "good" : "bad";
    case "SENSORS_OBSERVED":
      return payload.supervised.output === "continue" ? "plain" : "doubt";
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

function describeCheck({
  actor,
  guard,
  passed,
  handledAt,
  error,
  judgment,
  verdict,
}: Payloads["GUARD_EVALUATED"]): Description {
  if (judgment) {
    const { outcome, reason, confidence } = judgment;
    return { title: `Judgment ${outcome} in ${handledAt}`, subject: guard, reason, confidence };
  }
  const unwritten = actor === undefined ? UNWRITTEN_GUARDS.get(guard ?? "") : undefined;
  const kind = ACTOR_TITLES.get(actor) ?? unwritten ?? "Guard";
  return {
    title: `${kind} ${passed ? "passed" : "failed"} in ${handledAt}`,
    subject: unwritten ? undefined : guard,
    reason: error ?? verdict?.reason,
  };
}

function describeEvent({ type, payload, source, state }: RunEvent): Description | undefined {
  const reason = "reason" in payload && typeof payload.reason === "string" ? payload.reason : undefined;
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
      return { title: `Supervision says ${payload.supervised.output}`, reason: payload.supervised.reason };
    case "RUNTIME_ACTION_STARTED":
      return { title: `Action of ${payload.state} started` };
    case "RUNTIME_ACTION_COMPLETED":
      return { title: `Action of ${payload.state} ${payload.result.outcome === "success" ? "succeeded" : "failed"}` };
    case "RUNTIME_ACTION_PAUSED":
      return { title: `Action of ${payload.state} paused`, reason };
    case "APPROVAL_REQUESTED":
      return { title: "A person can decide" };
    case "APPROVAL_DECIDED":
      return { title: `A person said ${payload.approved ? "yes" : "no"}`, reason: payload.feedback };
    case "BYPASS_DETECTED":
      return { title: `Bypass detected in ${payload.state}` };
    default:
      return undefined;
  }
}

/** A turn in words: what was sent, each check with its reason, and where it ended. */
export function findingsOf(turn: RunEvent[]): Finding[] {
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
