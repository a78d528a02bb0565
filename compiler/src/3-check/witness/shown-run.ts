import type { Cue, JsonObject, Remark } from "@rsa/schemas";
import { gateOf } from "../../machine/actors/kinds.ts";
import type { TraceEntry } from "../../machine/engine/types.ts";
import { BYPASS, PREEMPT } from "../../machine/lower/config.ts";
import { historyOf, stepsOf, type Trial } from "./trials.ts";

/** A witness gives a deadline a time less than this far off. */
const PAST_ANY_DEADLINE_MS = 36_500 * 86_400_000;

/** An answer that the simulator cannot compute by itself. */
function answerIn(entry: TraceEntry): Cue[] {
  if (entry.kind !== "answer" || !("output" in entry.answer)) return [];
  const { request } = entry;
  const isComputed = request.transition
    ? gateOf(request.actor).compute?.(request.input)
    : ["expression", "json_schema"].includes(request.input.task.kind);
  return isComputed ? [] : [{ answer: entry.answer.output as JsonObject }];
}

/** The run as a diagnostic carries it. */
export function shownRun(run: Trial): NonNullable<Remark["run"]> {
  const cues: Cue[] = [];
  /** The time of each step. It passes only while the run waits for a timer. */
  const times: number[] = [];
  for (const { input, trace, fired, ended } of historyOf(run)) {
    const now = times.at(-1) ?? 0;
    const due = Math.max(
      now,
      fired ? (times[fired.since] ?? 0) + ("delayMs" in fired ? fired.delayMs : PAST_ANY_DEADLINE_MS) : now,
    );
    times.push(due);
    if (due > now) cues.push({ waitMs: due - now });
    if (ended?.children.length) cues.push({ ends: ended.children.map(({ state, output }) => ({ state, output })) });
    if ("signal" in input && !fired) {
      const { type, payload = {}, origin, answer } = input.signal;
      const choice = answer?.user_choice as string | undefined;
      if (type === BYPASS || type === PREEMPT) cues.push({ interrupt: type === BYPASS ? "bypass" : "preempt" });
      else cues.push({ signal: type, payload, asPerson: origin === "person", choice });
    }
    cues.push(...trace.flatMap(answerIn));
  }
  return { input: run.path.input, steps: stepsOf(run.path), cues };
}
