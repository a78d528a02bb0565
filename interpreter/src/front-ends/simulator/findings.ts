import { clip } from "@rsa/compiler/diagram";
import { type Chart, commandLine, countOf } from "@rsa/compiler/machine";
import type { Payloads, RunEvent } from "../../history/events.ts";
import { duration } from "../../operations/stats/duration.ts";
import { actorText, summarize } from "../wording/event-summary.ts";
import { describeCheck } from "./checks.ts";
import { testsOf } from "./facts.ts";
import type { Finding, Scene, Tone } from "./protocol.ts";

/** A long row of actions is told from this many events before its end. */
const LONGEST_REQUEST = 60;
const LONGEST_ROW = 240;

function toneOf({ type, payload }: RunEvent): Tone {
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
      return payload.result.outcome === "success" ? "good" : payload.result.needs_person ? "doubt" : "bad";
    case "CALL_ENDED":
      return payload.result.outcome === "success" ? "good" : "bad";
    case "CALL_CHILD_ENDED":
      return payload.error === undefined ? "good" : "bad";
    case "SENSORS_OBSERVED":
      return payload.supervised.output === "continue" ? "plain" : "doubt";
    case "SIGNAL_REFUSED":
    case "CHILD_RUN_FAILED":
    case "CALL_INPUT_REJECTED":
    case "PROJECTION_FAILED":
      return "bad";
    case "GUARD_FALLBACK_TRIGGERED":
    case "APPROVAL_REQUESTED":
    case "BYPASS_DETECTED":
    case "TIMER_FIRED":
    case "RUNTIME_ACTION_PAUSED":
    case "RUNTIME_ACTION_RETRYING":
    case "RUNTIME_ACTION_CANCELLED":
    case "RUNTIME_ACTION_STOPPED":
      return "doubt";
    default:
      return "plain";
  }
}

type Description = Omit<Finding, "seq" | "tone"> & { tone?: Tone };

function describeAction({ state, result, excerpt }: Payloads["RUNTIME_ACTION_COMPLETED"]): Description {
  const { command, exit_code, error, errors, output, log } = result;
  const subject = Array.isArray(command) ? commandLine(command.map(String)) : undefined;
  if (result.kind === "tests") {
    const { verdict, notes } = testsOf(result);
    return { title: `The tests of ${state} ${verdict}`, reason: notes.join(" ") || undefined, output: excerpt };
  }
  if (result.outcome === "success") return { title: `Action of ${state} succeeded`, subject };
  const facts = [error, errors, typeof exit_code === "number" && `Exit code ${exit_code}.`, log && `Log: ${log}`];
  const reason = facts.flat().filter(Boolean).join(" ") || undefined;
  return { title: `Action of ${state} failed`, subject, reason, output: excerpt || String(output ?? "") || undefined };
}

function waitUntil(due: string, now: string): string {
  const ms = Date.parse(due) - Date.parse(now);
  return ms > 0 ? `after ${duration(ms)}` : "at once";
}

function describeEvent({ type, payload, source, state, actor, timestamp }: RunEvent): Description | undefined {
  const reason = "reason" in payload && typeof payload.reason === "string" ? payload.reason : undefined;
  const who = actor && actorText(actor);
  switch (type) {
    case "SKILL_INITIALIZED":
      return { title: `Started in ${payload.initial_state}`, who };
    case "SIGNAL_EMITTED": {
      const by =
        source === "caller"
          ? ""
          : source === "relayed"
            ? ", relayed for a person"
            : source === "person"
              ? " by a person"
              : ` by the ${source}`;
      return { title: `${payload.signal} sent to ${state}${by}`, who };
    }
    case "EVENT_BUBBLED":
      return { title: `Bubbled from ${payload.fromLeaf} up to ${payload.handledAt}` };
    case "GUARD_FALLBACK_TRIGGERED":
      return payload.to === undefined
        ? { title: "Judge unavailable", reason }
        : { title: `Fell back to ${payload.to}` };
    case "STATE_TRANSITION":
      return { title: `${payload.from} → ${payload.to}` };
    case "RUN_MIGRATED":
      return { title: `Migrated to another definition, in ${payload.to}` };
    case "TIMER_FIRED":
      return { title: `The timer of ${payload.state} fired` };
    case "CALL_STARTED":
      return { title: `Called ${countOf(payload.count, "run")} of ${payload.skill}`, reason: payload.error };
    case "CALL_INPUT_REJECTED":
      return { title: "A child did not start", reason };
    case "CALL_CHILD_ENDED":
      return { title: `The child ${payload.result.run_id} ended in ${payload.result.state}`, reason: payload.error };
    case "CALL_ENDED": {
      const { outcome, error } = payload.result;
      return { title: `Call of ${payload.state} ${outcome === "success" ? "succeeded" : "failed"}`, reason: error };
    }
    case "CHILD_RUN_STARTED":
      return { title: `Started the child ${payload.child_run_id} of ${payload.skill}` };
    case "CHILD_RUN_FAILED":
      return { title: `The child of ${payload.skill} did not start`, reason: payload.error };
    case "SIGNAL_REFUSED":
      return { title: `${payload.signal} refused`, reason };
    case "EFFECT_DECIDED":
      return { title: `Effect ${payload.kind} ${payload.allowed ? "allowed" : "not allowed"}`, reason };
    case "SENSORS_OBSERVED":
      return { title: `Supervision says ${payload.supervised.output}`, reason: payload.supervised.reason };
    case "RUNTIME_ACTION_STARTED":
      return { title: `${payload.attempt ? `Attempt ${payload.attempt}` : "Action"} of ${payload.state} started`, who };
    case "RUNTIME_ACTION_COMPLETED":
      return describeAction(payload);
    case "RUNTIME_ACTION_RETRYING":
      return {
        ...describeAction(payload),
        title: `Attempt ${payload.attempt} of ${payload.state} failed, and another follows ${waitUntil(payload.due, timestamp)}`,
      };
    case "RUNTIME_ACTION_CANCELLED":
      return { title: `Action of ${payload.state} cancelled` };
    case "RUNTIME_ACTION_STOPPED":
      return {
        ...("kind" in payload.result && describeAction({ ...payload, result: payload.result })),
        title: `The cancelled action of ${payload.state} ended in ${payload.result.outcome}`,
      };
    case "RUNTIME_ACTION_PAUSED":
      return { title: `Action of ${payload.state} paused`, reason };
    case "APPROVAL_REQUESTED":
      return { title: "A person can decide" };
    case "APPROVAL_DECIDED":
      return { title: `A person said ${payload.approved ? "yes" : "no"}`, reason: payload.feedback, who };
    case "BYPASS_DETECTED":
      return { title: `Bypass detected in ${payload.state}` };
    default:
      return undefined;
  }
}

/** The events that the last cause from outside set going. Reading a view, and the ledger's bookkeeping, are none. */
export function lastRequestIn(events: RunEvent[]): RunEvent[] {
  const last = events.findLastIndex((event) => event.type === "GUARD_EVALUATED" || describeEvent(event));
  const first = events.findLastIndex((event, index) => index <= last && event.causation_id === null);
  return events.slice(Math.max(first, last - LONGEST_REQUEST, 0));
}

function describeAll(chart: Chart, events: RunEvent[]): (Description | undefined)[] {
  let signal: string | undefined;
  return events.map((event, index) => {
    if (event.type === "SIGNAL_EMITTED") signal = event.payload.signal;
    if (event.type !== "GUARD_EVALUATED") return describeEvent(event);
    const before = events[index - 1];
    const unavailable = before?.type === "GUARD_FALLBACK_TRIGGERED" ? before.payload.adapter : undefined;
    return describeCheck(chart, signal, event.payload, unavailable);
  });
}

/** One line for each event. A check or an action is told as it is under "What happened". */
export function rowsOf(chart: Chart, events: RunEvent[]): Scene["ledger"] {
  return describeAll(chart, events).map((said, index) => {
    const event = events[index] as RunEvent;
    const told =
      /^(GUARD_EVALUATED|RUNTIME_ACTION_)/.test(event.type) &&
      said &&
      `${said.title}: ${said.reason ?? said.subject ?? ""}`;
    const summary = told ? clip(told.replace(/: $/, ""), LONGEST_ROW) : summarize(event);
    return { seq: event.seq, type: event.type, tone: said?.tone ?? toneOf(event), summary };
  });
}

/** A request in words: what was sent, each check with its reason, and where it ended. */
export function findingsOf(chart: Chart, events: RunEvent[]): Finding[] {
  const findings = describeAll(chart, events).flatMap((said, index): Finding[] => {
    const event = events[index] as RunEvent;
    return said ? [{ ...said, seq: event.seq, tone: said.tone ?? toneOf(event) }] : [];
  });
  // A refusal's reason is mostly those of the checks before it, joined.
  return findings.map((finding, index) => {
    const earlier = findings.slice(0, index).flatMap(({ tone, reason }) => (tone === "bad" && reason) || []);
    return finding.reason === earlier.join(" ") ? { ...finding, reason: undefined } : finding;
  });
}
