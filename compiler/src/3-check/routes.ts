import type { GraphEdge, Vertex } from "./graph.ts";
import type { BareMove } from "./moves.ts";

/** The moves from the start, as the last of them and those before it. The empty route is undefined. */
export type Route = { move: BareMove; before: Route } | undefined;

export function movesOn(route: Route): BareMove[] {
  const moves: BareMove[] = [];
  for (let step = route; step; step = step.before) moves.push(step.move);
  return moves.reverse();
}

/** A shortest route to each vertex that usable edges lead to, the nearest first. */
export function shortestRoutes<One extends Vertex>(
  [start]: One[],
  isUsable: (edge: GraphEdge) => boolean,
): Map<One, Route> {
  const routes = new Map<One, Route>([[start as One, undefined]]);
  for (const [{ edges }, before] of routes) {
    for (const edge of edges) {
      const [to, { move }] = [edge.to as One, edge];
      if (!routes.has(to) && isUsable(edge)) routes.set(to, move ? { move, before } : before);
    }
  }
  return routes;
}
