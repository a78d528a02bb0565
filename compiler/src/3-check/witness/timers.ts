import type { Deadline, State, StatePath, Timer } from "@rsa/schemas";
import type { Move } from "../../machine/engine/types.ts";
import { type Chart, isWithin, timersAndDeadlinesOf } from "../../machine/model/chart.ts";

/** A timer of a witness. Any time may pass before a step, and none within one, so `since` counts steps. */
export type PendingTimer = (Timer | Deadline) & { state: StatePath; since: number };

export const timersOf = (entered: State[], since: number): PendingTimer[] =>
  entered.flatMap((state) => timersAndDeadlinesOf(state).map((timer) => ({ ...timer, state: state.path, since })));

export function afterMoves(chart: Chart, before: PendingTimer[], moves: Move[], since: number): PendingTimer[] {
  let pending = before;
  for (const { from, to } of moves)
    pending = [
      ...pending.filter(({ state }) => isWithin(to, state)),
      ...timersOf(chart.crossing(from, to).entries, since),
    ];
  return pending;
}

/** A timer with this signal that no other is sure to come before. The list is in the order in which they were started. */
export function nextTimer(pending: PendingTimer[], signal: string): PendingTimer | undefined {
  const precedes = (other: PendingTimer, timer: PendingTimer): boolean =>
    "delayMs" in other &&
    "delayMs" in timer &&
    other.since <= timer.since &&
    (other.delayMs - timer.delayMs || pending.indexOf(other) - pending.indexOf(timer)) < 0;
  return pending.find((timer) => timer.signal === signal && !pending.some((other) => precedes(other, timer)));
}
