import { type Assignments, getOrMake, type Hook, type Node } from "@rsa/schemas";
import { call, literal } from "../machine/guards/build.ts";
import { inPlace, type Need, passing, substitute } from "../machine/guards/needs.ts";
import { obeys } from "../machine/lower/value-rules.ts";
import { type Chart, isPass } from "../machine/model/chart.ts";
import type { BareMove } from "./moves.ts";

/** Values that are stored together. A transition's own are worked out on the context from before the move. */
export interface Write {
  values: [key: string, value: Node][];
  isOwn?: true;
}

const nodesIn = (assign: Assignments): Write["values"] => assign.map(([name, { ast }]) => [name, ast]);

export function writesOfHooks(hooks: Hook[]): Write[] {
  return hooks.flatMap(({ setContext, assign }): Write[] => [
    ...(setContext
      ? [{ values: Object.entries(setContext).map(([key, value]): [string, Node] => [key, literal(value)]) }]
      : []),
    ...(assign ? [{ values: nodesIn(assign) }] : []),
  ]);
}

/** What the hooks of the first states write. */
export function openingWrites(chart: Chart): Write[] {
  return writesOfHooks(chart.firstStates().flatMap(({ onEnter }) => onEnter));
}

const known = new WeakMap<object, Write[]>();

/** What the skill itself writes on a move, in order. */
export function writesOf(chart: Chart, move: Omit<BareMove, "signal">): Write[] {
  return getOrMake(known, move, () => writesOn(chart, move));
}

function writesOn(chart: Chart, { from, to, transition, branch }: Omit<BareMove, "signal">): Write[] {
  const { exits, entries } = chart.crossing(from, to);
  const own = transition && branch && isPass(branch) ? transition.assign : undefined;
  const values = own?.map(([name, value]): [string, Node] => [
    name,
    inPlace(value, transition as NonNullable<typeof transition>),
  ]);
  return [
    ...writesOfHooks(exits.flatMap((state) => state.onExit)),
    ...(values ? [{ values, isOwn: true } as const] : []),
    ...writesOfHooks(entries.flatMap((state) => state.onEnter)),
  ];
}

/** Each use of a value repeats its expression, so a long row of hooks could spell out one of exponential size. */
export const LONGEST_ROW = 8;

/** The variables after these writes, in terms of the payload and the context before them, and what keeps each in its rule. */
export function composed(chart: Chart, writes: Write[]): { values: Map<string, Node>; needs: Need[] } {
  const values = new Map<string, Node>();
  const needs: Need[] = [];
  for (const write of writes.slice(0, LONGEST_ROW)) {
    const bindings = new Map(write.isOwn ? [] : [...values].map(([key, node]) => [`context.${key}`, node]));
    for (const [key, written] of write.values) {
      const node = bindings.size > 0 ? substitute(written, bindings) : written;
      const rule = chart.variable(key);
      if (rule) needs.push(passing(obeys(node, rule)));
      // A sum with a missing field is NaN, which is a number until it is stored.
      if (rule?.type === "number" && !rule.integer) needs.push(passing(call("Number.isFinite", node)));
      values.set(key, node);
    }
  }
  return { values, needs };
}
