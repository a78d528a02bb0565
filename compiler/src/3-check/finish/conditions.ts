// What a leg does to the context, as expressions over the context before it.
import type { Node, State, ValueRule } from "@rsa/schemas";
import { CONTEXT, literal, member, objectOf } from "../../machine/guards/build.ts";
import { type Need, substitute } from "../../machine/guards/needs.ts";
import { nodesOf, pathsRead } from "../../machine/guards/walk.ts";
import type { Chart } from "../../machine/model/chart.ts";
import { isMetBy, partsOf, textOf } from "../logic/conditions.ts";
import { resultOf } from "../logic/syntax.ts";
import { isKnown, type Values } from "../values/domain.ts";
import { type Write, writesOfHooks } from "../writes.ts";
import type { Leg } from "./ways.ts";

/** Needs that read only the context, all of which must be met. The empty condition always holds. */
export type Condition = Need[];

type Bindings = Map<string, Node>;

const UNKNOWN = "$pending unknown ";
/** Each use of a value repeats its expression, so one that grows past this many nodes counts as unknown. */
const LARGEST = 2000;

let unknowns = 0;

/** A value of which nothing is known. It is written as a context key that no skill can have. */
export const unknown = (name: string = String(unknowns++)): Node => member(CONTEXT, UNKNOWN + name);
export const isUnknown = (key: string): boolean => key.startsWith(UNKNOWN);

/** What a leg gets from outside the skill. */
export interface Given {
  payload: Node;
  /** The payload's fields, where each is known. */
  fields?: [string, Node][];
  /** Context that the signal sets before its guard is asked. */
  early?: [string, Node][];
  /** Context that its move sets. */
  late?: [string, Node][];
  /** What an action or a call records before its signal is sent. */
  recorded?: [string, Node][];
}

/** Each function rewrites a need about some moment of the leg into one about the context before the leg. */
export interface Passage {
  before(need: Need): Need;
  atGuard(need: Need): Need;
  after(need: Need): Need;
  /** The values that it assigns, with the rules that they must obey. */
  stored: [Node, ValueRule][];
  /** The values that the deadlines which it starts take for their times. */
  times: Node[];
}

const asBindings = (root: string, values: [string, Node][] = []): [string, Node][] =>
  values.map(([key, node]) => [`${root}.${key}`, node]);

export function bound(node: Node, bindings: Bindings): Node {
  const paths = pathsRead(node);
  if (paths.length === 0) return node;
  // No binding reaches a key that is computed, as in `context[name]`.
  if (paths.some(([root, key]) => root === "context" && key === undefined)) return unknown();
  const result = substitute(node, bindings);
  return nodesOf(result).length > Math.max(LARGEST, 2 * nodesOf(node).length) ? unknown() : result;
}

/** Makes the writes on `context`, and gives what they store. */
function write(context: Bindings, writes: Write[], scope = context): [string, Node][] {
  return writes.flatMap(({ values }) => {
    const results = values.map(([key, node]): [string, Node] => [key, bound(node, scope)]);
    for (const [key, node] of results) context.set(`context.${key}`, node);
    return results;
  });
}

/** Runs the entry hooks of these states on `context`. A state's deadlines are read after its own hooks. */
export function enter(context: Bindings, states: State[]): { written: [string, Node][]; times: Node[] } {
  const [written, times]: [[string, Node][], Node[]] = [[], []];
  for (const { onEnter, deadlines = [] } of states) {
    written.push(...write(context, writesOfHooks(onEnter)));
    times.push(...deadlines.map(({ at }) => bound(at.ast, context)));
  }
  return { written, times };
}

/** Follows the order of `machine/lower/runtime.ts`. `values` are what is known of the variables before the leg. */
export function passageOf(chart: Chart, leg: Leg, values: Values, given: Given): Passage {
  const known = [...values].flatMap(([name, value]): [string, Node][] =>
    isKnown(value) ? [[name, literal(value)]] : [],
  );
  const before = new Map(asBindings("context", known));
  const after = new Map([...before, ...asBindings("context", given.recorded)]);
  const event = objectOf([
    ["id", literal("id")],
    ["type", literal("SIGNAL_EMITTED")],
    ["state", literal(leg.leaf)],
    ["payload", given.payload],
  ]);
  const atGuard = new Map([
    ...after,
    ...asBindings("context", given.early),
    ...asBindings("payload", given.fields),
    ["payload", given.payload],
    ["event.payload", given.payload],
    ["event", event],
  ]);
  const move = leg.last.move ?? leg.last.undone;
  const moved = leg.last.undone ? new Map(after) : after;
  const written: [string, Node][] = [];
  const times: Node[] = [];
  if (move) {
    const { exits, entries } = chart.crossing(move.from, move.to);
    written.push(...write(moved, writesOfHooks(exits.flatMap(({ onExit }) => onExit))));
    const early = given.early?.filter(([key]) => !written.some(([other]) => other === key)) ?? [];
    written.push(
      ...write(
        moved,
        leg.writes.filter(({ isOwn }) => isOwn),
        atGuard,
      ),
    );
    for (const [name, node] of asBindings("context", [...early, ...(given.late ?? [])])) moved.set(name, node);
    const entered = enter(moved, entries);
    written.push(...entered.written);
    times.push(...entered.times);
  }
  write(after, leg.memory.writes);
  const within =
    (bindings: Bindings) =>
    ({ node, want }: Need): Need => ({ node: bound(node, bindings), want });
  const stored = written.flatMap(([key, node]): Passage["stored"] => {
    const rule = chart.variable(key);
    return rule ? [[node, rule]] : [];
  });
  return { before: within(before), atGuard: within(atGuard), after: within(after), stored, times };
}

/** The needs without those that are met whatever the context. Undefined if one is never met. */
export function simplified(needs: Need[]): Condition | undefined {
  const open = new Map<string, Need>();
  for (const need of needs.flatMap(partsOf)) {
    if (pathsRead(need.node).length > 0) open.set(textOf(need), need);
    else if (!isMetBy(need, resultOf(need.node, {}))) return undefined;
  }
  return [...open.values()];
}
