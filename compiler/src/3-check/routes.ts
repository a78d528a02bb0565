import type { GraphEdge } from "./graph.ts";
import type { BareMove } from "./moves.ts";
import type { ValuedEdge, ValuedVertex } from "./values/unfold.ts";

/** A path through the graph, as its last edge and the path before that. The empty route is undefined. */
export type Route = { edge: GraphEdge; before: Route } | undefined;

export function edgesOn(route: Route): GraphEdge[] {
  const edges: GraphEdge[] = [];
  for (let step = route; step; step = step.before) edges.push(step.edge);
  return edges.reverse();
}

export const movesOn = (route: Route): BareMove[] => edgesOn(route).flatMap(({ move }) => move ?? []);

/** A shortest route to each vertex that usable edges lead to, the nearest first. */
export function shortestRoutes(
  [start]: ValuedVertex[],
  isUsable: (edge: ValuedEdge) => boolean = () => true,
): Map<ValuedVertex, Route> {
  const routes = new Map<ValuedVertex, Route>([[start as ValuedVertex, undefined]]);
  for (const [{ edges }, before] of routes)
    for (const edge of edges)
      if (!routes.has(edge.to) && isUsable(edge)) routes.set(edge.to, { edge: edge.base, before });
  return routes;
}
