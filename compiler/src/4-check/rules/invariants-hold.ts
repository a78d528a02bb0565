import type { Invariant, StatePath } from "@rsa/schemas";
import type { Finding } from "../../diagnostics/catalogue.ts";
import { quote } from "../../diagnostics/wording.ts";
import { isWithin } from "../../model/chart.ts";
import type { Analysis, Rule } from "../analysis.ts";
import { pathOf, routeOf } from "../evidence.ts";
import type { Vertex } from "../graph.ts";
import type { BareMove } from "../moves.ts";
import { explore } from "../witness/explorer.ts";
import { historyOf, movesOf, type Trial } from "../witness/trials.ts";

/**
 * Every path from the start to an invariant's `state` passes through its `only_after`.
 * The graph proves that it holds; only a concrete run proves that it does not.
 */
export const invariantsHold: Rule = (analysis) =>
  analysis.chart.model.invariants.flatMap((invariant): Finding[] => {
    const suspect = shortestBreach(analysis.vertices, invariant);
    if (!suspect) return [];
    const { at, state, onlyAfter } = invariant;
    const proof = suspect.length === 0 ? [] : runThatBreaks(analysis, invariant);
    const moves = proof ?? suspect;
    const route = moves.length === 0 ? "a run starts there" : routeOf(moves);
    const claim = `be reached without ${quote(onlyAfter)}: ${route}.`;
    const path = pathOf(analysis.chart, moves);
    if (proof) return [{ code: "invariant-violated", message: `${quote(state)} can ${claim}`, at, path }];
    const message = `${quote(state)} may ${claim} No run along this path was found, and none was ruled out.`;
    return [{ code: "unproven-invariant", message, at, path }];
  });

function shortestBreach(vertices: Vertex[], { state, onlyAfter }: Invariant): BareMove[] | undefined {
  const arrivals = new Map<Vertex, { from: Vertex; move?: BareMove } | undefined>([[vertices[0] as Vertex, undefined]]);
  for (const vertex of arrivals.keys()) {
    if (isWithin(vertex.leaf, onlyAfter)) continue;
    if (isWithin(vertex.leaf, state)) {
      const moves: BareMove[] = [];
      for (let step = arrivals.get(vertex); step; step = arrivals.get(step.from)) if (step.move) moves.push(step.move);
      return moves.reverse();
    }
    for (const { to, move } of vertex.edges) if (!arrivals.has(to)) arrivals.set(to, { from: vertex, move });
  }
  return undefined;
}

function runThatBreaks({ chart, choices }: Analysis, { state, onlyAfter }: Invariant): BareMove[] | undefined {
  const enters = (run: Trial, path: StatePath): boolean => movesOf(run).some(({ to }) => isWithin(to, path));
  for (const run of explore(chart, choices, { admits: (one) => !enters(one, onlyAfter), assumeLast: false })) {
    if (run.step.runaway || !enters(run, state)) continue;
    const moves = historyOf(run).flatMap(movesOf);
    const end = moves.findIndex(({ to }) => isWithin(to, state) || isWithin(to, onlyAfter));
    if (!isWithin((moves[end] as BareMove).to, onlyAfter)) return moves.slice(0, end + 1);
  }
  return undefined;
}
