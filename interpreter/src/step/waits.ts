// The timers and the call that a step starts.

import { basename, resolve } from "node:path";
import { chartOf, evaluateInputs } from "@rsa/compiler/machine";
import { referencedFolder } from "@rsa/compiler/node";
import type { Call, JsonObject, Model, State, StatePath } from "@rsa/schemas";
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
    const pending = checkpoint.owed.filter((work) => work.kind === "timer").filter(({ state }) => state === outer);
    // A state's timers fire in the order in which they are listed, so the pending ones are the last.
    const declared = timers.slice(timers.length - pending.length);
    return pending.filter((_, index) => (declared[index]?.delayMs ?? 0) <= delayMs).map(({ due }) => Date.parse(due));
  });
  return Math.max(0, ...deadlines);
}

/** Returns the timers that start as these states are entered. */
export function timersStarted(
  { enteredAt, head }: { enteredAt: number; head?: Head },
  entered: State[],
): StartedTimer[] | undefined {
  const started = entered.flatMap(({ path, timers = [] }) =>
    timers.map(({ signal, delayMs }) => {
      const due = Math.max(enteredAt + delayMs, head ? notBefore(head, entered, path, delayMs) : 0);
      return { state: path, signal, due: new Date(Math.min(due, LAST_DEADLINE)).toISOString() };
    }),
  );
  return started.length > 0 ? started : undefined;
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
  const folder = basename(referencedFolder(resolve("/", checkpoint.skillDir ?? ""), call.skill));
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
