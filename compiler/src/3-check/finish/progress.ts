// Loops that end because a counter passes a bound, however far away that is. Such a loop is no trap if a run can always
// either finish or step the counter on, and can finish once the counter is past every bound.

import type { Node } from "@rsa/schemas";
import { failing, type Need, passing } from "../../machine/guards/needs.ts";
import { nodesOf, pathsRead } from "../../machine/guards/walk.ts";
import type { Chart } from "../../machine/model/chart.ts";
import { contextKeysIn } from "../logic/conditions.ts";
import { isField, stepOf } from "../values/domain.ts";
import type { ValuedVertex } from "../values/unfold.ts";
import { changes } from "./arrivals.ts";
import type { Terms } from "./escape.ts";
import { type Board, spread } from "./escape.ts";
import { ruleOf } from "./fits.ts";
import type { Way } from "./ways.ts";

const FEW = 4;
/** How many vertices a loop may have, to be looked at by itself. */
const SHORT_LOOP = 8;

/** What a way adds to a counter. Undefined if it assigns it in any other way. */
function stepOn({ leg }: Way, name: string): number | undefined {
  const values = leg.last.move ? leg.writes.flatMap((write) => write.values.filter(([key]) => key === name)) : [];
  const [[, node] = []] = values;
  return !node ? 0 : values.length === 1 ? stepOf(name, node) : undefined;
}

/** More vertices that are free by that argument, in a graph that follows no variable. */
export function freeByProgress(
  chart: Chart,
  board: Board,
  outset: Set<ValuedVertex>,
  frontier: Set<ValuedVertex>,
): ValuedVertex[] {
  const free = new Set(outset);
  const ways = [...board.ways.values()].flat().filter(({ from }) => !free.has(from));
  const exits = ways.filter(({ from }) => frontier.has(from));
  const counters = new Set(
    exits.flatMap(({ leg }) => leg.touched).filter((name) => chart.variable(name)?.type === "number"),
  );
  const tests = [
    ...new Set(ways.flatMap(({ leg }) => [leg.first, leg.last]).flatMap(({ condition }) => condition?.checks ?? [])),
  ];
  const comparisons = [...new Set(tests.flatMap(({ node }) => nodesOf(node)))].filter((node) => node.kind === "binary");

  for (const name of counters) {
    for (const direction of [1, -1]) {
      const advance = (way: Way): number => direction * (stepOn(way, name) ?? Number.NaN);
      const given = comparisons.flatMap((node) => farOut(chart, node, name, direction));
      const bounds = [...new Set(contextKeysIn(given))].filter((key) => key !== name);
      // Among many counters, each is tried only on the ways that touch no other, so that their conditions do not multiply.
      const isApart = ({ leg }: Way): boolean =>
        counters.size <= FEW || leg.touched.every((key) => key === name || bounds.includes(key) || !counters.has(key));
      const allows = (way: Way): boolean =>
        advance(way) >= 0 && isApart(way) && !bounds.some((key) => changes(chart, way.leg, key));
      const steps = ways.filter((way) => !free.has(way.from) && advance(way) > 0 && allows(way));
      if (given.length === 0 || steps.length === 0) continue;
      let inside = [...spread(board, free, { allows, given }).free].filter((vertex) => !free.has(vertex));
      while (inside.length > 0) {
        const ends = new Set(inside);
        const moving = spread(board, free, { allows, enough: steps.filter(({ to }) => ends.has(to)) }).free;
        if (inside.every((vertex) => moving.has(vertex))) break;
        inside = inside.filter((vertex) => moving.has(vertex));
      }
      for (const vertex of inside) free.add(vertex);
    }
  }
  return [...free].filter((vertex) => !outset.has(vertex));
}

/** The same argument on the few vertices that a run can get to from one, which costs the same in a skill of any size. */
export function progressNear(chart: Chart, board: Board): NonNullable<Terms["rescue"]> {
  const departures = new Map([...board.ways.keys()].map((vertex): [ValuedVertex, Way[]] => [vertex, []]));
  for (const way of [...board.ways.values()].flat()) departures.get(way.from)?.push(way);

  function within(size: number, start: ValuedVertex, free: ReadonlySet<ValuedVertex>): ValuedVertex[] {
    const region = new Set([start]);
    const ways = new Map<ValuedVertex, Way[]>([[start, []]]);
    for (const vertex of region) {
      for (const way of departures.get(vertex) ?? []) {
        if (!free.has(way.to) && region.size < size) region.add(way.to);
        if (free.has(way.to) || region.has(way.to)) ways.set(way.to, [...(ways.get(way.to) ?? []), way]);
      }
    }
    const outset = new Set([...ways.keys()].filter((vertex) => free.has(vertex)));
    return freeByProgress(chart, { ...board, ways }, outset, new Set([start]));
  }
  return (vertex, free) => {
    const alone = within(1, vertex, free);
    return alone.length > 0 ? alone : within(SHORT_LOOP, vertex, free);
  };
}

/** How a comparison of the counter with a bound comes out once the counter has gone far enough in this direction. */
function farOut(chart: Chart, node: Extract<Node, { kind: "binary" }>, name: string, direction: number): Need[] {
  const isCounter = (side: Node): boolean => isField(side, name) || stepOf(name, side) !== undefined;
  if (!/^[<>]=?$/.test(node.operator) || isCounter(node.left) === isCounter(node.right)) return [];
  const bound = isCounter(node.left) ? node.right : node.left;
  const isSteady = pathsRead(bound).every(
    ([root, key = ""]) =>
      root === "context" && key !== name && (chart.variable(key) || chart.ownedKeys().includes(key)),
  );
  if (!isSteady) return [];
  const isLeftLarger = isCounter(node.left) === direction > 0;
  const holds = node.operator.startsWith(">") === isLeftLarger;
  if (ruleOf(bound, (key) => chart.variable(key))?.type !== "number") return holds ? [] : [failing(node)];
  return [holds ? passing(node) : { node, want: "falsy" }];
}
