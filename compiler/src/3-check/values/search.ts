import type { Need } from "../../machine/guards/needs.ts";
import type { GraphEdge, Vertex } from "../graph.ts";
import { Queue } from "../queue.ts";
import type { Route } from "../routes.ts";
import { keyOf, type Values } from "./domain.ts";
import type { Effects } from "./effects.ts";
import type { Standing, ValuedVertex } from "./unfold.ts";

/** How many valuations of one vertex a sample goes on from. */
const SAMPLED = 3;

interface Limits {
  /** How many vertices are visited in all, and how many of them with one base. */
  visits: number;
  perBase?: number;
}

/**
 * Yields routes from a vertex, edge by edge, and gives it and those behind it their edges. It follows `names`. The
 * nearest vertices come first, among those at which the fewest `wishes` are unmet.
 */
function* search(
  effects: Effects,
  start: ValuedVertex,
  names: Set<string>,
  wishes: Need[],
  limits: Limits,
): Generator<NonNullable<Route>> {
  const { valuations } = effects;
  const wishesOn = new Map([...names].map((name): [string, Need[]] => [name, []]));
  for (const wish of wishes) for (const name of valuations.readsOf(wish.node).names) wishesOn.get(name)?.push(wish);
  const unmet = (among: Need[], values: Values): number => among.filter((wish) => valuations.miss(wish, values)).length;
  const isTelling = (edge: GraphEdge): boolean => !!effects.of(edge)?.touched.some((name) => names.has(name));

  type Entry = { vertex: ValuedVertex; key: string; route: Route };
  const queues = Array.from({ length: wishes.length + 1 }, () => new Queue<Entry>());
  const seen = new Map<Vertex, Map<string, ValuedVertex>>();
  const visited = new Map<Vertex, number>();
  const isFull = (base: Vertex): boolean => (visited.get(base) ?? 0) >= (limits.perBase ?? Infinity);
  const enqueue = (entry: Entry, rank: number): ValuedVertex => {
    const { vertex, key } = entry;
    const copies = seen.get(vertex.base) ?? new Map<string, ValuedVertex>();
    const known = copies.get(key);
    if (known) return known;
    seen.set(vertex.base, copies.set(key, vertex));
    queues[rank]?.add(entry);
    return vertex;
  };

  enqueue({ vertex: start, key: keyOf(names, start.values), route: undefined }, unmet(wishes, start.values));
  for (let visits = 0; visits < limits.visits; ) {
    const rank = queues.findIndex((queue) => queue.size > 0);
    const entry = queues[rank]?.take();
    if (!entry) return;
    const { base, values: before, edges } = entry.vertex;
    if (isFull(base)) continue;
    visited.set(base, (visited.get(base) ?? 0) + 1);
    visits++;
    // No run can choose a bypass or a preemption.
    for (const edge of base.edges.filter(({ cause, unscripted, to }) => cause && !unscripted && !isFull(to))) {
      const route = { edge, before: entry.route };
      const passings = isTelling(edge) ? effects.through(edge, before, names) : [{ values: before, unscripted: false }];
      for (const passing of passings.filter(({ unscripted }) => !unscripted)) {
        yield route;
        const changed =
          passing.values === before
            ? []
            : [...passing.values].filter(([name, value]) => names.has(name) && before.get(name) !== value);
        const values = changed.length > 0 ? new Map(before) : undefined;
        for (const [name, value] of changed) values?.set(name, value);
        const affected = [...new Set(changed.flatMap(([name]) => wishesOn.get(name) ?? []))];
        const gain = unmet(affected, before) - unmet(affected, values ?? before);
        const vertex = { base: edge.to, values: values ?? before, edges: [] };
        const to = enqueue({ vertex, key: values ? keyOf(names, values) : entry.key, route }, rank - gain);
        edges.push({ base: edge, to, move: edge.move });
      }
    }
  }
}

/** Routes from a standing, without unfolding the whole graph. */
export const routesFrom = (
  effects: Effects,
  start: Standing,
  names: Set<string>,
  visits: number,
  wishes: Need[] = [],
): Iterable<NonNullable<Route>> => search(effects, { ...start, edges: [] }, names, wishes, { visits });

/** A part of the graph unfolded by all variables, with a few valuations of each vertex. The start comes first. */
export function sampleOf(effects: Effects, base: Vertex, wishes: Need[]): ValuedVertex[] {
  const start = { base, values: effects.opening, edges: [] };
  for (const _ of search(effects, start, new Set(effects.names), wishes, { visits: Infinity, perBase: SAMPLED }));
  const vertices = new Set<ValuedVertex>([start]);
  for (const { edges } of vertices) for (const { to } of edges) vertices.add(to);
  return [...vertices];
}
