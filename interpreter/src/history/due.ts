import { chartOf } from "@rsa/compiler/machine";
import { hasOutcome, nextItems } from "./call-progress.ts";
import { owedCall } from "./checkpoint.ts";
import type { Head } from "./head.ts";
import type { OwedTimer, OwedWork } from "./owed-work.ts";

type Stored = Pick<Head, "model" | "checkpoint"> & { archived?: boolean };

const isStopped = ({ checkpoint: { awaiting, supervised } }: Stored): boolean =>
  awaiting?.kind === "hold" || supervised?.output === "contain";

/** The timers that have yet to fire, in the order in which they will. */
export function timersOf({ model, checkpoint, archived }: Stored): OwedTimer[] {
  const timers = checkpoint.owed.filter((work) => work.kind === "timer");
  if (timers.length === 0 || archived || chartOf(model).isFinished(checkpoint.state)) return [];
  return timers.sort((a, b) => Date.parse(a.due) - Date.parse(b.due));
}

/** Whether a called child has come to its outcome. */
export const isAtEnd = ({ model, checkpoint }: Stored): boolean =>
  !checkpoint.owed.some(({ kind }) => kind === "action" || kind === "call") &&
  chartOf(model).isFinished(checkpoint.state);

/** Returns what the run has to do next at the time `now`. The order of owed work is decided here alone. */
export function dueWork(run: Stored, now: number): OwedWork | undefined {
  const { owed, actionStopped } = run.checkpoint;
  if (owed.length === 0 || run.archived) return undefined;
  if (run.checkpoint.isPausedFork) return undefined;
  const first = owed.find(({ kind }) => kind === "stop" || kind === "child" || kind === "action");
  if (first) return first;
  if (isAtEnd(run)) return owed.find(({ kind }) => kind === "report");
  if (isStopped(run)) return undefined;
  const [timer] = timersOf(run);
  if (timer && Date.parse(timer.due) <= now) return timer;
  const call = actionStopped === undefined ? owedCall(run.checkpoint) : undefined;
  return call && (hasOutcome(call) || nextItems(call).length > 0) ? call : undefined;
}

/** From when the run has work to do, in milliseconds since 1970. Zero for work that waits for no time. */
export function dueAt(run: Stored): number | undefined {
  if (dueWork(run, 0)) return 0;
  const work = dueWork(run, Infinity);
  return work?.kind === "timer" ? Date.parse(work.due) : undefined;
}

/** Whether only its children or a timer can move the run on. With a signal to send, a timer is just a deadline. */
export const waitsForRuntime = (head: Stored): boolean =>
  owedCall(head.checkpoint) !== undefined ||
  (timersOf(head).length > 0 && chartOf(head.model).openSignals(head.checkpoint.state).length === 0);
