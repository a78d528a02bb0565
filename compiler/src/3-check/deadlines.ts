// What the checker knows of timers whose order is not settled by their delays.
import type { Json, Model, State } from "@rsa/schemas";
import { CONTEXT, equals, member } from "../machine/guards/build.ts";
import { type Need, passing } from "../machine/guards/needs.ts";
import { pathsRead } from "../machine/guards/walk.ts";
import { type Chart, chartOf } from "../machine/model/chart.ts";
import type { BareMove } from "./moves.ts";
import type { Write } from "./writes.ts";

const FAR_OFF = "2100-01-01T00:00:00Z";

const overtaking = new WeakMap<Chart, boolean>();

/** Whether some timer cancels an action, and so may fire before an earlier one that has to wait for that action. */
export function timersMayOvertake(chart: Chart): boolean {
  const cancels = ({ path }: State): boolean =>
    chart.lineage(path).some(({ timers = [] }) => timers.some(({ signal }) => chart.cancels(signal, path)));
  const found = overtaking.get(chart) ?? chart.leaves.some(cancels);
  overtaking.set(chart, found);
  return found;
}

/** Whether a move is refused if the context has no time for a deadline. */
export const startsDeadline = (chart: Chart, { from, to }: Pick<BareMove, "from" | "to">): boolean =>
  chart.crossing(from, to).entries.some(({ deadlines }) => deadlines);

/** For each context key that these states' deadlines read, a time that a witness does not reach by itself. */
export function exampleTimes(model: Model, states = model.states): Map<string, Json> {
  const paths = states.flatMap(({ deadlines = [] }) => deadlines.flatMap(({ at }) => pathsRead(at.ast)));
  return new Map(
    paths.flatMap(([, key, deeper]): [string, Json][] => {
      if (key === undefined || deeper !== undefined) return [];
      const { type = "string", max = Infinity } = chartOf(model).variable(key) ?? {};
      if (type === "number") return max >= Date.parse(FAR_OFF) ? [[key, Date.parse(FAR_OFF)]] : [];
      return type === "string" ? [[key, FAR_OFF]] : [];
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
