// What a run remembers beside its context, as variables, so that the checker follows it as it does the skill's own.

import { getOrMake, memoized, type Node, type State, type StatePath, type Variable } from "@rsa/schemas";
import { OUTCOMES } from "../../machine/actors/runtime-action.ts";
import { binary, CONTEXT, isOneOf, literal, member } from "../../machine/guards/build.ts";
import { type Need, passing } from "../../machine/guards/needs.ts";
import { type Chart, isWithin, timersAndDeadlinesOf } from "../../machine/model/chart.ts";
import { timersMayOvertake } from "../deadlines.ts";
import type { GraphEdge } from "../graph.ts";
import { runtimeEdges } from "../moves.ts";
import type { Trial } from "../witness/trials.ts";
import type { Write } from "../writes.ts";

/** The leaf at which a state with history was left, and how many of a state's timers have fired since it was entered. */
const leftAt = ({ path }: State): string => `$pending left ${path}`;
const fired = ({ path }: State): string => `$pending fired ${path}`;

/** A timer that has no known place in the order is remembered by itself. */
const firedAlone = ({ path }: State, index: number): string => `$pending fired ${index} of ${path}`;
const unordered = (chart: Chart, state: State): number[] =>
  [...timersAndDeadlinesOf(state).keys()].slice(timersMayOvertake(chart) ? 0 : (state.timers?.length ?? 0));

/** The outcome that a leaf's call has come to since it was started. A paused call keeps it. */
const kept = ({ path }: State): string => `$pending kept ${path}`;

export const isMemory = (name: string): boolean => name.startsWith("$pending ");

export function memoryOf(chart: Chart): [string, Variable][] {
  return chart.model.states.flatMap((state) => {
    const memory: [string, Variable][] = [];
    if (state.timers)
      memory.push([fired(state), { type: "number", integer: true, min: 0, max: state.timers.length, initial: 0 }]);
    for (const index of unordered(chart, state))
      memory.push([firedAlone(state, index), { type: "boolean", initial: false }]);
    if (state.call) memory.push([kept(state), { type: "string", enum: ["", ...OUTCOMES], initial: "" }]);
    if (!state.history) return memory;
    const leaves = chart.leaves.flatMap(({ path }) => (isWithin(path, state.path) ? path : []));
    return [...memory, [leftAt(state), { type: "string", enum: ["", ...leaves], initial: "" }]];
  });
}

/** The value of each part of that memory in a concrete run. */
export function memoryIn(chart: Chart, { step, timers, keptCall }: Trial): [string, string | number | boolean][] {
  const { state: leaf, history = {} } = step.position;
  return [
    ...Object.entries(history).map(([path, left]): [string, string] => [leftAt(chart.state(path)), left]),
    ...chart.lineage(leaf).flatMap((state): [string, number | boolean][] => {
      const pending = timers.filter((timer) => timer.state === state.path);
      const all = timersAndDeadlinesOf(state);
      const alone = unordered(chart, state).map((index): [string, boolean] => [
        firedAlone(state, index),
        !pending.some(({ signal }) => signal === all[index]?.signal),
      ]);
      const count = (state.timers?.length ?? 0) - pending.filter((timer) => "delayMs" in timer).length;
      return state.timers ? [[fired(state), count], ...alone] : alone;
    }),
    ...(keptCall ? [[kept(chart.state(leaf)), keptCall.outcome] as [string, string]] : []),
  ];
}

const resumingNeeds = memoized((_: State) => new Map<StatePath, Need>());

/** What history must hold to resume a state at this leaf. All such edges share one need, so it is worked out once. */
function resumingAt(chart: Chart, state: State, leaf: StatePath): Need {
  const values = leaf === chart.entryLeaf(state.path) ? ["", leaf] : [leaf];
  return getOrMake(resumingNeeds(state), leaf, () => passing(isOneOf(member(CONTEXT, leftAt(state)), values)));
}

/** What an edge from this leaf needs of that memory, and writes to it. */
export function memoryOn(
  chart: Chart,
  leaf: StatePath,
  { move, undone, fires, cause }: GraphEdge,
): { needs: Need[]; writes: Write[] } {
  const needs: Node[] = [];
  const writes: Write[] = [];
  const read = (name: string): Node => member(CONTEXT, name);
  if (cause?.outcome && chart.state(leaf).call) {
    const name = kept(chart.state(leaf));
    needs.push(binary(read(name), "===", literal(cause.isKept ? cause.outcome : "")));
    if (!cause.isKept) writes.push({ values: [[name, literal(cause.outcome)]] });
  }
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
  const resuming = tried && resumed ? [resumingAt(chart, resumed, tried.to)] : [];
  if (move) {
    const { exits, entries } = chart.crossing(move.from, move.to);
    const values = [
      ...exits.flatMap((state): Write["values"] => (state.history ? [[leftAt(state), literal(move.from)]] : [])),
      ...entries.flatMap((state): Write["values"] => (state.timers ? [[fired(state), literal(0)]] : [])),
      ...entries.flatMap((state) =>
        unordered(chart, state).map((index): Write["values"][number] => [firedAlone(state, index), literal(false)]),
      ),
    ];
    if (chart.startsCall(move)) values.push([kept(chart.state(move.to)), literal("")]);
    if (values.length > 0) writes.push({ values });
  }
  return { needs: [...needs.map(passing), ...resuming], writes };
}
