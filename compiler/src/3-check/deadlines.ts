// What the checker knows of timers whose order is not settled by their delays.

import { type Json, type Model, memoized, type Node, type State } from "@rsa/schemas";
import { CONTEXT, call, equals, member } from "../machine/guards/build.ts";
import { IS_TIME } from "../machine/guards/library.ts";
import { type Need, passing } from "../machine/guards/needs.ts";
import { pathsRead } from "../machine/guards/walk.ts";
import { timeIn } from "../machine/lower/attempts.ts";
import { faultsOf } from "../machine/lower/value-rules.ts";
import { type Chart, chartOf } from "../machine/model/chart.ts";
import { contextKeysIn } from "./logic/conditions.ts";
import type { BareMove } from "./moves.ts";
import type { Write } from "./writes.ts";

export const FAR_OFF = "2100-01-01T00:00:00Z";

/** Whether some timer cancels an action, and so may fire before an earlier one that has to wait for that action. */
export const timersMayOvertake = memoized((chart: Chart): boolean => {
  const cancels = ({ path }: State): boolean =>
    chart.lineage(path).some(({ timers = [] }) => timers.some(({ signal }) => chart.cancels(signal, path)));
  return chart.leaves.some(cancels);
});

/** Whether a move is refused if the context has no time for a deadline. */
export const startsDeadline = (chart: Chart, { from, to }: Pick<BareMove, "from" | "to">): boolean =>
  chart.crossing(from, to).entries.some(({ deadlines }) => deadlines);

export const isTime = (node: Node): Need => passing(call(IS_TIME, node));

/** What the context before a move must meet for its deadlines. Those that read what the move writes are left out. */
export function timesNeeded(chart: Chart, { from, to }: BareMove, writes: Write[]): Need[] {
  const isWritten = (key: string): boolean => writes.some(({ values }) => values.some(([name]) => name === key));
  return chart
    .crossing(from, to)
    .entries.flatMap(({ deadlines = [] }) => deadlines.map(({ at }) => isTime(at.ast)))
    .filter((need) => !contextKeysIn([need]).some(isWritten));
}

/** The context keys that these states' deadlines read. */
export const keysOfDeadlines = (entered: readonly State[]): string[] =>
  contextKeysIn(entered.flatMap(({ deadlines = [] }) => deadlines.map(({ at }) => passing(at.ast))));

/** For each context key that these states' deadlines read, a time that a witness does not reach by itself. */
export function exampleTimes(model: Model, states = model.states): Map<string, Json> {
  const paths = states.flatMap(({ deadlines = [] }) => deadlines.flatMap(({ at }) => pathsRead(at.ast)));
  return new Map(
    paths.flatMap(([, key, deeper]): [string, Json][] => {
      if (key === undefined || deeper !== undefined) return [];
      const rule = chartOf(model).variable(key) ?? { type: "string" };
      const times = [FAR_OFF, Date.parse(FAR_OFF), ...(rule.enum ?? []), rule.const, rule.max];
      const time = times.find((one) => timeIn(one) !== undefined && faultsOf(key, one, rule).length === 0);
      return time === undefined ? [] : [[key, time]];
    }),
  );
}

/** What a witness prefers on a move, so that the deadlines of this state and of later ones have a time. */
export function timesWanted(chart: Chart, { from, to }: Pick<BareMove, "from" | "to">, writes: Write[]): Need[] {
  const [all, read] = [exampleTimes(chart.model), exampleTimes(chart.model, chart.crossing(from, to).entries)];
  const written = writes.flatMap(({ values }) => values).filter(([key]) => all.has(key));
  const others = [...read].filter(([key]) => !chart.variable(key));
  return [
    ...written.map(([key, value]) => equals(value, all.get(key) as Json)),
    ...others.map(([key, time]) => equals(member(CONTEXT, key), time)),
  ].map(passing);
}
