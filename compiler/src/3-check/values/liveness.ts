import type { Chart } from "../../machine/model/chart.ts";
import type { GraphEdge, Vertex } from "../graph.ts";
import type { GraphIndex } from "../graph-index.ts";
import type { Effect, Effects } from "./effects.ts";

/** Variables that a question reads at some vertices, beside those that the edges read. */
export interface Watch {
  names: string[];
  isAt(vertex: Vertex): boolean;
}

/**
 * The followed variables that some path from each vertex reads before it writes them. The others need not tell
 * vertices apart.
 */
export function liveness(
  chart: Chart,
  { effects, graph, index }: { effects: Effects; graph: Vertex[]; index: GraphIndex },
  followed: Set<string>,
  watch?: Watch,
): Map<Vertex, string[]> {
  const live = new Map<Vertex, string[]>();
  if (followed.size === 0) return live;
  const telling = effects.edgesTouching(followed);
  const agenda = new Set<Vertex>();
  const add = (vertex: Vertex, names: string[]): void => {
    const known = live.get(vertex) ?? [];
    const all = new Set([...known, ...names.filter((name) => followed.has(name))]);
    if (all.size === known.length) return;
    live.set(vertex, [...all]);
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

  // The graph lists the nearest vertices first, and so one pass from its end settles most of them.
  for (const vertex of graph.toReversed()) {
    if (watch?.isAt(vertex)) add(vertex, watch.names);
    for (const edge of vertex.edges) if (telling.has(edge)) add(vertex, before(edge, []));
  }
  for (const vertex of agenda) {
    agenda.delete(vertex);
    for (const edge of index.arrivalsAt(vertex)) add(index.sourceOf(edge), before(edge, live.get(vertex) ?? []));
  }
  return live;
}
