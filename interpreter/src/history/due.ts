import { chartOf } from "@rsa/compiler/machine";
import { hasOutcome, nextItems } from "./call-progress.ts";
import { owedAction, owedCall } from "./checkpoint.ts";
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

/** The timer that fires next. Until an action has ended, only those fire whose signal cancels it. */
function nextTimer(run: Stored): OwedTimer | undefined {
  const { model, checkpoint } = run;
  return timersOf(run).find(
    ({ signal }) => !owedAction(checkpoint) || chartOf(model).cancels(signal, checkpoint.state),
  );
}

/** When the next timer fires or the next attempt starts, in milliseconds since 1970. */
export function wakesAt(run: Stored): number | undefined {
  const times = [nextTimer(run), owedAction(run.checkpoint)].flatMap((work) => (work?.due ? Date.parse(work.due) : []));
  return times.length > 0 ? Math.min(...times) : undefined;
}

/** The signals that a caller can send now. Until an action has ended, those are the ones that cancel it. */
export function signalsTaken({ model, checkpoint }: Stored): string[] {
  const chart = chartOf(model);
  const open = chart.openSignals(checkpoint.state);
  return owedAction(checkpoint) ? open.filter((signal) => chart.cancels(signal, checkpoint.state)) : open;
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
  const first = owed.find(({ kind }) => kind === "stop" || kind === "child");
  if (first) return first;
  if (isAtEnd(run)) return owed.find(({ kind }) => kind === "report");
  const action = owedAction(run.checkpoint);
  if (isStopped(run)) return action?.due === undefined ? action : undefined;
  const timer = nextTimer(run);
  if (timer && Date.parse(timer.due) <= now) return timer;
  if (action) return action.due === undefined || Date.parse(action.due) <= now ? action : undefined;
  const call = actionStopped === undefined ? owedCall(run.checkpoint) : undefined;
  return call && (hasOutcome(call) || nextItems(call).length > 0) ? call : undefined;
}

/** Whether the history has yet to say how a cancelled attempt ended. That holds no other work up. */
export const isEndMissing = ({ checkpoint, archived }: Stored): boolean =>
  checkpoint.unended !== undefined && !archived;

/** From when the run has work to do, in milliseconds since 1970. Zero for work that waits for no time. */
export function dueAt(run: Stored): number | undefined {
  if (dueWork(run, 0) || isEndMissing(run)) return 0;
  return dueWork(run, Infinity) && wakesAt(run);
}

/** Whether only its children or a timer can move the run on. With a signal to send, a timer is just a deadline. */
export const waitsForRuntime = (head: Stored): boolean =>
  owedCall(head.checkpoint) !== undefined ||
  owedAction(head.checkpoint)?.due !== undefined ||
  (timersOf(head).length > 0 && chartOf(head.model).openSignals(head.checkpoint.state).length === 0);
