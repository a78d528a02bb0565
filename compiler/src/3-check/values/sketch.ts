// Most questions are about a few edges, and a skill may ask one for each of its states. A sketch of the graph keeps
// those edges and the vertices that they leave, and merges all other vertices into one. It allows every path that the
// graph does, so what never happens in it never happens, and its size does not depend on the skill's.
import type { GraphEdge, Vertex } from "../graph.ts";
import type { GraphIndex } from "../graph-index.ts";

/** All that a question tells apart. It must take any other edge as it would an edge without a move. */
export interface Focus {
  edges: GraphEdge[];
  vertices: Vertex[];
}

/** The graph or a sketch of it, as an unfolding walks it. */
export interface Terrain {
  /** The vertex that stands for this one. */
  placeOf(vertex: Vertex): Vertex;
  edgesAt(place: Vertex): GraphEdge[];
}

export const WHOLE: Terrain = { placeOf: (vertex) => vertex, edgesAt: ({ edges }) => edges };

export function sketchOf(index: GraphIndex, focus: Focus): Terrain {
  const kept = new Set(focus.edges);
  const near = new Set([...focus.vertices, ...focus.edges.map((edge) => index.sourceOf(edge))]);
  const elsewhere: Vertex = { leaf: "", atRest: true, phase: "idle", edges: [] };
  const placeOf = (vertex: Vertex): Vertex => (near.has(vertex) ? vertex : elsewhere);
  const bare = (targets: Vertex[]): GraphEdge[] => [...new Set(targets)].map((to) => ({ to }));

  const entrances = [...near].filter((to) => index.arrivalsAt(to).some((edge) => !near.has(index.sourceOf(edge))));
  const edges = new Map([[elsewhere, bare(entrances)]]);
  for (const vertex of near) {
    const others = vertex.edges.filter((edge) => !kept.has(edge)).map(({ to }) => placeOf(to));
    edges.set(vertex, [...vertex.edges.filter((edge) => kept.has(edge)), ...bare(others)]);
  }
  return { placeOf, edgesAt: (place) => edges.get(place) ?? [] };
}
