// What a run remembers beside its context, as variables, so that the checker follows it as it does the skill's own.

import type { Node, State, Variable } from "@rsa/schemas";
import { binary, CONTEXT, isOneOf, literal, member } from "../../machine/guards/build.ts";
import { type Need, passing } from "../../machine/guards/needs.ts";
import { type Chart, isWithin, timersAndDeadlinesOf } from "../../machine/model/chart.ts";
import { timersMayOvertake } from "../deadlines.ts";
import type { GraphEdge } from "../graph.ts";
import { runtimeEdges } from "../moves.ts";
import type { Write } from "../writes.ts";

/** The leaf at which a state with history was left, and how many of a state's timers have fired since it was entered. */
const leftAt = ({ path }: State): string => `$pending left ${path}`;
const fired = ({ path }: State): string => `$pending fired ${path}`;

/** A timer that has no known place in the order is remembered by itself. */
const firedAlone = ({ path }: State, index: number): string => `$pending fired ${index} of ${path}`;
const unordered = (chart: Chart, state: State): number[] =>
  [...timersAndDeadlinesOf(state).keys()].slice(timersMayOvertake(chart) ? 0 : (state.timers?.length ?? 0));

export const isMemory = (name: string): boolean => name.startsWith("$pending ");

export function memoryOf(chart: Chart): [string, Variable][] {
  return chart.model.states.flatMap((state) => {
    const memory: [string, Variable][] = [];
    if (state.timers)
      memory.push([fired(state), { type: "number", integer: true, min: 0, max: state.timers.length, initial: 0 }]);
    for (const index of unordered(chart, state))
      memory.push([firedAlone(state, index), { type: "boolean", initial: false }]);
    if (!state.history) return memory;
    const leaves = chart.leaves.flatMap(({ path }) => (isWithin(path, state.path) ? path : []));
    return [...memory, [leftAt(state), { type: "string", enum: ["", ...leaves], initial: "" }]];
  });
}

/** What an edge needs of that memory, and writes to it. */
export function memoryOn(chart: Chart, { move, undone, fires }: GraphEdge): { needs: Need[]; writes: Write[] } {
  const needs: Node[] = [];
  const writes: Write[] = [];
  const read = (name: string): Node => member(CONTEXT, name);
  if (fires && unordered(chart, fires.state).includes(fires.index)) {
    needs.push(binary(read(firedAlone(fires.state, fires.index)), "===", literal(false)));
    writes.push({ values: [[firedAlone(fires.state, fires.index), literal(true)]] });
  } else if (fires) {
    const { state, index } = fires;
    const delay = state.timers?.[index]?.delayMs ?? 0;
    needs.push(binary(read(fired(state)), "===", literal(index)));
    // An enclosing state was entered at the same time or earlier, so its timers with an equal or shorter delay fire
    // first.
    for (const outer of chart.lineage(state.path).slice(1)) {
      const sooner = outer.timers?.filter(({ delayMs }) => delayMs <= delay).length ?? 0;
      if (sooner > 0) needs.push(binary(read(fired(outer)), ">=", literal(sooner)));
    }
    writes.push({ values: [[fired(state), literal(index + 1)]] });
  }
  const tried = move ?? undone;
  const named =
    tried && (tried.branch?.to ?? runtimeEdges(chart, tried.from).find(({ type }) => type === tried.signal)?.to);
  const resumed = tried && chart.hasHistory && named !== undefined ? chart.resumed(tried.from, named) : undefined;
  if (tried && resumed)
    needs.push(
      isOneOf(read(leftAt(resumed)), tried.to === chart.entryLeaf(resumed.path) ? ["", tried.to] : [tried.to]),
    );
  if (move) {
    const { exits, entries } = chart.crossing(move.from, move.to);
    const values = [
      ...exits.flatMap((state): Write["values"] => (state.history ? [[leftAt(state), literal(move.from)]] : [])),
      ...entries.flatMap((state): Write["values"] => (state.timers ? [[fired(state), literal(0)]] : [])),
      ...entries.flatMap((state) =>
        unordered(chart, state).map((index): Write["values"][number] => [firedAlone(state, index), literal(false)]),
      ),
    ];
    if (values.length > 0) writes.push({ values });
  }
  return { needs: needs.map(passing), writes };
}
