// The branches that the first search for witnesses missed may need variables to have certain values. The graph gives
// routes to such values, or shows that there are none.

import { getOrMake, memoized, type Transition } from "@rsa/schemas";
import type { Chart } from "../../machine/model/chart.ts";
import type { Choices } from "../choices.ts";
import type { GraphEdge } from "../graph.ts";
import { type Route, shortestRoutes } from "../routes.ts";
import { only } from "../values/domain.ts";
import { suspects } from "../values/refine.ts";
import { routesFrom } from "../values/search.ts";
import type { Unfolder, ValuedEdge, ValuedVertex } from "../values/unfold.ts";
import { follow } from "./follower.ts";
import { branchOfMove, type Found } from "./found.ts";
import type { Trial } from "./trials.ts";

/** How many vertices are visited in the search near a run, and for each vertex of the graph in the one from the start. */
const NEARBY = 200;
const SWEEP_FACTOR = 16;

/** A branch without a witness. */
interface Goal {
  key: string;
  edges: GraphEdge[];
  /** The variables that its edges read. */
  names: string[];
}

/** Tries the cheapest search first. Gives the variables that were followed for each transition that none reached. */
export function settleRemaining(
  chart: Chart,
  choices: Choices,
  unfolder: Unfolder,
  found: Found,
): Map<Transition, string[]> {
  const { effects } = unfolder;
  const edgesOf = new Map<string, GraphEdge[]>();
  for (const edge of unfolder.graph.flatMap(({ edges }) => edges)) {
    const key = branchOfMove(edge.move);
    if (key && !found.paths.has(key)) getOrMake(edgesOf, key, () => []).push(edge);
  }
  let goals = [...edgesOf].map(([key, edges]): Goal => {
    const names = edges.flatMap((edge) => effects.of(edge)?.touched ?? []);
    return { key, edges, names: [...effects.withSources(names)] };
  });
  const isOpen = ({ key }: Goal): boolean => !found.paths.has(key);

  function tryNear(run: Trial, { key, names }: Goal): void {
    const standing = unfolder.standingOf(run, names);
    for (const route of standing ? routesFrom(effects, standing, new Set(names), NEARBY) : [])
      if (branchOfMove(route.edge.move) === key) return void found.add(follow(chart, choices, [route], run));
  }
  for (const goal of goals.filter(({ names }) => names.length > 0)) {
    const run = goal.edges.flatMap(({ move }) => found.standing.get(move?.from ?? "") ?? [])[0];
    if (run && isOpen(goal)) tryNear(run, goal);
  }

  // One search from the start heads for the values that all goals need, so that their runs share their beginnings.
  goals = goals.filter(isOpen);
  const needs = goals.flatMap(({ edges }) => effects.of(edges[0] as GraphEdge)?.needs ?? []);
  const wishes = needs.flatMap((need) => effects.valuations.partsOf(need));
  const wanted = new Set(goals.map(({ key }) => key));
  const names = new Set(goals.flatMap((goal) => goal.names));
  const start = { ...unfolder.start, values: only(names, effects.opening) };
  const swept: Route[] = [];
  for (const route of names.size > 1
    ? routesFrom(effects, start, names, SWEEP_FACTOR * unfolder.graph.length, wishes)
    : []) {
    if (wanted.delete(branchOfMove(route.edge.move))) swept.push(route);
    if (wanted.size === 0) break;
  }
  if (swept.length > 0) found.add(follow(chart, choices, swept));

  const followed = new Map<Transition, string[]>();
  const routes = goals.filter(isOpen).flatMap(({ key, edges, names }) => {
    const answer = suspects(unfolder, { names, find: (vertices) => routesTo(vertices, key) });
    followed.set(edges[0]?.move?.transition as Transition, answer.names);
    return answer.routes;
  });
  if (routes.length > 0) found.add(follow(chart, choices, routes));
  return followed;
}

/** For each branch, a shortest route whose last move takes it. It has a bypass or a preemption only if it must. */
const routesToBranches = memoized((vertices: ValuedVertex[]): Map<string, Route> => {
  const routes = new Map<string, Route>();
  const isChosen = ({ move, unscripted }: ValuedEdge): boolean => !unscripted && (!move || !!move.transition);
  for (const isUsable of [isChosen, ({ unscripted }: ValuedEdge) => !unscripted, () => true])
    for (const [{ edges }, before] of shortestRoutes(vertices, isUsable))
      for (const edge of edges.filter(isUsable))
        if (!routes.has(branchOfMove(edge.move))) routes.set(branchOfMove(edge.move), { edge: edge.base, before });
  return routes;
});

function routesTo(vertices: ValuedVertex[], key: string): Route[] {
  const route = routesToBranches(vertices).get(key);
  return route ? [route] : [];
}
