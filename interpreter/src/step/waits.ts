// The timers, the retry and the call that a step starts.

import type { ActionResult, ActorAnswer, DeadlineTimes } from "@rsa/compiler/machine";
import { chartOf, deadlinesOf, evaluateInputs, waitAfter } from "@rsa/compiler/machine";
import { referencedName } from "@rsa/compiler/node";
import type { Call, JsonObject, Model, State, StatePath } from "@rsa/schemas";
import { owedAction } from "../history/checkpoint.ts";
import type { StartedTimer } from "../history/events.ts";
import type { Head } from "../history/head.ts";
import type { Journal } from "../history/journal.ts";
import { newRunId } from "../workspace/run-names.ts";
import type { Settled } from "./settle.ts";

/** Beyond this, ISO 8601 has no plain form. */
const LAST_DEADLINE = Date.UTC(9999, 11, 31);

/**
 * Returns the last deadline among the pending timers around a state whose delay is at most `delayMs`. Proofs rest on
 * those firing first, so they must also when the clock was set back, or another machine's clock is ahead.
 */
function notBefore({ model, checkpoint }: Head, entered: State[], path: StatePath, delayMs: number): number {
  const staying = chartOf(model)
    .lineage(path)
    .filter((state) => !entered.includes(state));
  const deadlines = staying.flatMap(({ path: outer, timers = [] }) => {
    const pending = checkpoint.owed
      .filter((work) => work.kind === "timer")
      .filter(({ state, at }) => state === outer && at === undefined);
    // A state's timers fire in the order in which they are listed, so the pending ones are the last.
    const declared = timers.slice(timers.length - pending.length);
    return pending.filter((_, index) => (declared[index]?.delayMs ?? 0) <= delayMs).map(({ due }) => Date.parse(due));
  });
  return Math.max(0, ...deadlines);
}

export const isoTime = (time: number): string => new Date(Math.min(time, LAST_DEADLINE)).toISOString();

/** Returns the timers that start as these states are entered. A deadline that has passed is due at once. */
export function timersStarted(
  { enteredAt, head }: { enteredAt: number; head?: Head },
  entered: State[],
  times: DeadlineTimes = {},
): StartedTimer[] | undefined {
  const started = entered.flatMap((state): StartedTimer[] => [
    ...deadlinesOf(state).map(({ id, signal, at }) => {
      const due = Math.max(enteredAt, times[id] ?? 0);
      return {
        state: state.path,
        signal,
        due: isoTime(due),
        at: at.source,
        ...(due === enteredAt && { passed: true }),
      };
    }),
    ...(state.timers ?? []).map(({ signal, delayMs }) => {
      const due = Math.max(enteredAt + delayMs, head ? notBefore(head, entered, state.path, delayMs) : 0);
      return { state: state.path, signal, due: isoTime(due) };
    }),
  ]);
  return started.length > 0 ? started : undefined;
}

/** How long the run waits to try its action again after this answer. Undefined if the answer is the action's outcome. */
export function waitToRetry({ model, checkpoint }: Head, answer: ActorAnswer): number | undefined {
  const { action } = chartOf(model).state(checkpoint.state);
  if (!action || !("output" in answer)) return undefined;
  return waitAfter(action, owedAction(checkpoint)?.attempt ?? 1, answer.output as ActionResult);
}

/** Records a failed attempt that another will follow, and returns whether this answer is one. */
export function recordRetry(journal: Journal, answer: ActorAnswer): boolean {
  const wait = waitToRetry(journal.head, answer);
  if (wait === undefined) return false;
  const { checkpoint } = journal.head;
  const { output: result, excerpt } = answer as ActorAnswer & { output: ActionResult };
  const [attempt, due] = [owedAction(checkpoint)?.attempt ?? 1, isoTime(journal.enteredAt + wait)];
  journal.add("RUNTIME_ACTION_RETRYING", { state: checkpoint.state, attempt, result, excerpt, due }, "action");
  return true;
}

/** `inputs` is a string where they cannot be worked out, and says why. */
export type StartedCall = { call: Call; inputs: JsonObject[] | string };

/** A call starts only in the leaf where the step comes to rest. `isFirst` is for the step that starts the run. */
export function callStarted(model: Model, { trace, rest }: Settled, isFirst: boolean): StartedCall | undefined {
  const chart = chartOf(model);
  const call = rest && chart.state(rest.state).call;
  if (!call) return undefined;
  const starts =
    isFirst || trace.some((entry) => entry.kind === "move" && entry.to === rest.state && chart.startsCall(entry));
  return starts ? { call, inputs: evaluateInputs(call, rest.context) } : undefined;
}

export function recordCallStart(journal: Journal, { call, inputs }: StartedCall): void {
  const { model, checkpoint } = journal.head;
  const [items, error] = typeof inputs === "string" ? [[], inputs] : [inputs];
  const folder = referencedName(checkpoint.skillDir ?? "", call.skill);
  journal.add("CALL_STARTED", {
    state: checkpoint.state,
    id: newRunId(),
    skill: folder || chartOf(model).childOf(call).name,
    count: items.length,
    concurrency: call.concurrency,
    error,
  });
  for (const [index, input] of items.entries()) journal.add("CALL_INPUT", { index, input });
}
