import type { Chart } from "../../machine/model/chart.ts";
import type { GraphEdge, Vertex } from "../graph.ts";
import type { Effect, Effects } from "./effects.ts";

/** Variables that a question reads at some vertices, beside those that the edges read. */
export interface Watch {
  names: string[];
  isAt(vertex: Vertex): boolean;
}

/**
 * The followed variables that some path from each vertex reads before it writes them. The others need not tell
 * vertices apart. `telling` are the edges that touch a followed variable.
 */
export function liveness(
  chart: Chart,
  effects: Effects,
  graph: Vertex[],
  followed: Set<string>,
  telling: Set<GraphEdge>,
  watch?: Watch,
): Map<Vertex, string[]> {
  const live = new Map<Vertex, string[]>();
  if (followed.size === 0) return live;
  const agenda = new Set<Vertex>();
  const add = (vertex: Vertex, names: string[]): void => {
    const known = live.get(vertex) ?? [];
    const fresh = names.filter((name) => followed.has(name) && !known.includes(name));
    if (fresh.length === 0) return;
    live.set(vertex, [...new Set([...known, ...fresh])]);
    agenda.add(vertex);
  };
  // A value can break such a rule, so what the variable is assigned matters even if nothing reads it.
  const isBounded = (name: string): boolean => {
    const { min, max, enum: listed } = chart.variable(name) ?? {};
    return (min ?? max ?? listed) !== undefined;
  };
  const before = (edge: GraphEdge, after: string[]): string[] => {
    if (!telling.has(edge)) return after;
    const { noted, tested, writes } = effects.of(edge) as Effect;
    const older = after.filter((name) => !noted.some(({ values }) => values.some(([key]) => key === name)));
    const late = new Set(edge.undone ? [] : older);
    const early = [...tested, ...(edge.undone ? older : [])];
    for (const { values, isOwn } of writes.toReversed()) {
      const needed = values.filter(([name]) => late.delete(name) || isBounded(name) || edge.undone);
      for (const name of needed.flatMap(([, node]) => effects.valuations.readsOf(node).names))
        isOwn ? early.push(name) : late.add(name);
    }
    return [...late, ...early];
  };

  const arrivals = arrivalsIn(graph);
  for (const vertex of graph) {
    if (watch?.isAt(vertex)) add(vertex, watch.names);
    for (const edge of vertex.edges) if (telling.has(edge)) add(vertex, before(edge, []));
  }
  for (const vertex of agenda) {
    agenda.delete(vertex);
    for (const [source, edge] of arrivals.get(vertex) ?? []) add(source, before(edge, live.get(vertex) ?? []));
  }
  return live;
}

const known = new WeakMap<Vertex[], Map<Vertex, [Vertex, GraphEdge][]>>();

/** The edges that lead to each vertex, with their sources. */
function arrivalsIn(graph: Vertex[]): Map<Vertex, [Vertex, GraphEdge][]> {
  let arrivals = known.get(graph);
  if (arrivals) return arrivals;
  arrivals = new Map(graph.map((vertex) => [vertex, []]));
  for (const vertex of graph) for (const edge of vertex.edges) arrivals.get(edge.to)?.push([vertex, edge]);
  known.set(graph, arrivals);
  return arrivals;
}
