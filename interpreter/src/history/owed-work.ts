// What each event adds to a run's owed work, or takes off it.
import type { ActionResult, TestName } from "@rsa/compiler/machine";
import { isWithin } from "@rsa/compiler/machine";
import type { JsonObject } from "@rsa/schemas";
import {
  abandoned,
  marksFor,
  type OwedCall,
  type OwedStop,
  withEnded,
  withNewId,
  withStarted,
} from "./call-progress.ts";
import type { RunEvent, StartedTimer } from "./events.ts";

/** A runtime action that has not ended. */
export type OwedAction = {
  kind: "action";
  /** The event that started its latest attempt. */
  seq: number;
  /** The number of the attempt that is under way or comes next. By default 1. */
  attempt?: number;
  /** While it waits to retry: when it does, in ISO 8601, and why the last attempt failed. */
  due?: string;
  error?: string;
};
/** The run that a transition's `invoke` starts. */
export type OwedChild = { kind: "child"; skill: string; runId: string; context: JsonObject };
export type OwedTimer = StartedTimer & { kind: "timer" };
/** A called child has yet to tell its parent how it ended. */
export type OwedReport = { kind: "report" };
/** What a commit has promised, and any process may do. */
export type OwedWork = OwedAction | OwedChild | OwedTimer | OwedCall | OwedStop | OwedReport;

const without = (owed: OwedWork[], ...kinds: OwedWork["kind"][]): OwedWork[] =>
  owed.filter(({ kind }) => !kinds.includes(kind));

const withCall = (owed: OwedWork[], change: (call: OwedCall) => OwedWork | OwedWork[]): OwedWork[] =>
  owed.flatMap((work) => (work.kind === "call" ? change(work) : work));

const failing = (owed: OwedWork[], reason: string): OwedWork[] =>
  withCall(owed, (call) => ({ ...call, failure: call.failure ?? reason }));

const started = (timers: StartedTimer[] = []): OwedWork[] => timers.map((timer) => ({ kind: "timer", ...timer }));

const TESTS_NAMED = 5;

function describeFailure({ error, exit_code: code, failed, log }: ActionResult): string | undefined {
  const tests = Array.isArray(failed) ? (failed as TestName[]) : [];
  const names = tests.slice(0, TESTS_NAMED).map(({ file, name }) => (name === file ? file : `${file}: ${name}`));
  const sentences = [
    typeof error === "string" ? error : typeof code === "number" && `It exited with code ${code}.`,
    names.length > 0 && `Failing: ${names.join("; ")}${tests.length > TESTS_NAMED ? "; and more" : ""}.`,
    typeof log === "string" && `Its whole output is in ${log}.`,
  ];
  return sentences.filter(Boolean).join(" ") || undefined;
}

/** `context` is the run's after the event. Timers stand in the order in which they were started. */
export function owedAfter(owed: OwedWork[], { type, payload, seq }: RunEvent, context: JsonObject): OwedWork[] {
  switch (type) {
    case "SKILL_INITIALIZED":
      return [...started(payload.timers), ...(payload.caller ? [{ kind: "report" } as const] : [])];
    case "STATE_TRANSITION": {
      const { from, to, child, timers } = payload;
      const kept = (from === to ? owed : withCall(owed, abandoned)).filter((work) =>
        work.kind === "timer" ? isWithin(to, work.state) : work.kind !== "action",
      );
      return [...kept, ...started(timers), ...(child ? [{ kind: "child", ...child, context } as const] : [])];
    }
    case "RUNTIME_ACTION_STARTED":
      return [
        ...without(owed, "action"),
        { kind: "action", seq, ...((payload.attempt ?? 1) > 1 && { attempt: payload.attempt }) },
      ];
    case "RUNTIME_ACTION_RETRYING": {
      const { attempt, due, result } = payload;
      const waiting = { attempt: attempt + 1, due, error: describeFailure(result) };
      return owed.map((work) => (work.kind === "action" ? { kind: "action", seq: work.seq, ...waiting } : work));
    }
    case "RUNTIME_ACTION_CANCELLED":
    case "RUNTIME_ACTION_COMPLETED":
    case "RUNTIME_ACTION_PAUSED":
      return without(owed, "action");
    case "CHILD_RUN_STARTED":
    case "CHILD_RUN_FAILED":
      return owed.filter((work) => work.kind !== "child" || work.runId !== payload.child_run_id);
    case "TIMER_FIRED": {
      const { state, signal, due } = payload;
      const fired = owed.find(
        (one) => one.kind === "timer" && one.state === state && one.signal === signal && one.due === due,
      );
      return owed.filter((work) => work !== fired);
    }
    case "CALL_STARTED": {
      const { id, skill, concurrency, count, error: failure } = payload;
      const call: OwedCall = { kind: "call", seq, id, skill, concurrency, marks: marksFor(count), ends: [], failure };
      return [...withCall(owed, abandoned), call];
    }
    case "CALL_CHILDREN_STARTED":
      return withCall(owed, (call) =>
        withStarted(
          call,
          payload.children.map(({ index }) => index),
        ),
      );
    case "CALL_CHILD_ENDED":
      return withCall(owed, (call) => withEnded(call, payload.index, payload.result.state, payload.error));
    case "CALL_INPUT_REJECTED":
      return failing(owed, payload.reason);
    case "CALL_STOPPED":
      return owed.filter((work) => work.kind !== "stop" || work.id !== payload.id);
    case "CALL_REPORTED":
      return without(owed, "report");
    case "CALL_FORKED":
      return withCall(without(owed, "stop", "report"), (call) => withNewId(call, payload.id));
    case "RUN_MIGRATED":
      return [...without(payload.same_call ? owed : without(owed, "call"), "timer"), ...started(payload.timers)];
    case "SENSORS_OBSERVED": {
      const { output, reason } = payload.supervised;
      // A preemption to the calling state itself is no move out of it.
      return output === "contain" ? withCall(owed, abandoned) : output === "preempt" ? failing(owed, reason) : owed;
    }
    default:
      return owed;
  }
}
