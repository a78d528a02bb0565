import type { Finding } from "../../diagnostics/catalogue.ts";
import { quote } from "../../diagnostics/wording.ts";
import type { Rule } from "../analysis.ts";
import type { Vertex } from "../graph.ts";

/**
 * The skill has a finished state, and one can be reached from every reachable state.
 * A bypass or a preemption is no way out, since no run can choose it.
 */
export const runsCanFinish: Rule = ({ chart, vertices, reachable }) => {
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
  return chart.leaves
    .filter(({ path }) => reachable.has(path) && !free.has(path))
    .map(
      ({ path, at }): Finding => ({
        code: "trap-state",
        message: `A run that enters ${quote(path)} can never finish: no path leads from it to a finished state.`,
        at,
        on: "key",
      }),
    );
};
