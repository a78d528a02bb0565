import type { Finding } from "../../diagnostics/catalogue.ts";
import { quote } from "../../machine/model/wording.ts";
import type { Analysis, Rule } from "../analysis.ts";
import { pathOf, routeOf } from "../describe.ts";
import type { Vertex } from "../graph.ts";
import { type BareMove, isSameMove } from "../moves.ts";
import { movesOn, shortestRoutes } from "../routes.ts";
import { ANY, isKnown } from "../values/domain.ts";
import { isMemory } from "../values/memory.ts";
import { follow } from "../witness/follower.ts";
import { historyOf, movesOf } from "../witness/trials.ts";

/**
 * The skill has a finished state, and one can be reached from every reachable state.
 * A bypass or a preemption is no way out, since no run can choose it.
 */
export const runsCanFinish: Rule = (analysis) => {
  const { chart, vertices, reachable } = analysis;
  const finished = new Set(chart.leaves.map(({ path }) => path).filter((leaf) => chart.isFinished(leaf)));
  if (finished.size === 0) {
    return [{ code: "never-finishes", message: "The skill has no finished state.", at: "/states", on: "key" }];
  }

  const sources = new Map(vertices.map((vertex): [Vertex, Vertex[]] => [vertex, []]));
  for (const vertex of vertices) {
    for (const { to, move } of vertex.edges) if (!move || move.transition) sources.get(to)?.push(vertex);
  }
  const canFinish = new Set(vertices.filter(({ leaf }) => finished.has(leaf)));
  for (const vertex of canFinish) for (const source of sources.get(vertex) ?? []) canFinish.add(source);

  const free = new Set([...canFinish].map(({ leaf }) => leaf));
  const traps = chart.leaves
    .filter(({ path }) => reachable.has(path) && !free.has(path))
    .map(({ path, at }): Finding => {
      const message = `A run that enters ${quote(path)} can never finish: no path leads from it to a finished state.`;
      return { code: "trap-state", message, at, on: "key" };
    });
  const isStuck = (vertex: Vertex): boolean => vertex.atRest && !canFinish.has(vertex) && free.has(vertex.leaf);
  return traps.length === 0 && analysis.unfolder && vertices.some(isStuck) ? stuckRuns(analysis, isStuck) : traps;
};

/** A state may be a trap only for some values of the variables. The proof is a run that gets there with them. */
function stuckRuns({ chart, choices, vertices }: Analysis, isStuck: (vertex: Vertex) => boolean): Finding[] {
  const routes = shortestRoutes(vertices, ({ unscripted, restarts }) => !unscripted && !restarts);
  const stuck = [...routes].filter(([vertex]) => isStuck(vertex));
  const nearest = new Map(
    stuck.reverse().map(([vertex, route]) => [vertex.leaf, { values: [...(vertex.values ?? [])], route }]),
  );
  const findings = new Map<string, Finding>();
  for (const run of follow(
    chart,
    choices,
    [...nearest.values()].map(({ route }) => route),
  )) {
    const {
      position: { state, context },
      waitingFor,
      runaway,
    } = run.step;
    const known = nearest.get(state)?.values.filter(([, value]) => value !== ANY) ?? [];
    const moves = known.length > 0 && !waitingFor && !runaway ? historyOf(run).flatMap(movesOf) : undefined;
    const route = movesOn(nearest.get(state)?.route);
    const isThere =
      moves?.length === route.length && route.every((move, index) => isSameMove(move, moves[index] as BareMove));
    if (
      !isThere ||
      findings.has(state) ||
      !known.every(([name, value]) => !isKnown(value) || isMemory(name) || context[name] === value)
    )
      continue;
    const values = known
      .flatMap(([name]) => (isMemory(name) ? [] : ` and ${name} is ${JSON.stringify(context[name])}`))
      .join("");
    const message = `A run can never finish once it is in ${quote(state)}${values || " by this way"}: ${routeOf(moves) || "it starts so"}.`;
    const help = "Add a transition for these values, such as one that gives up or asks a person.";
    findings.set(state, {
      code: "trap-state",
      message,
      help,
      at: chart.state(state).at,
      on: "key",
      path: pathOf(chart, moves),
    });
  }
  return [...findings.values()];
}
