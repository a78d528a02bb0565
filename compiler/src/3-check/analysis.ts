import { type Model, memoized, type StatePath, type Transition } from "@rsa/schemas";
import type { Finding } from "../diagnostics/catalogue.ts";
import { type Branch, branchesOf, type Chart, chartOf } from "../machine/model/chart.ts";
import { branchKey, Choices } from "./choices.ts";
import { traverse } from "./graph.ts";
import { shortestRoutes } from "./routes.ts";
import { Effects } from "./values/effects.ts";
import { suspects } from "./values/refine.ts";
import { Unfolder } from "./values/unfold.ts";
import { byMemory, explore } from "./witness/explorer.ts";
import { branchOfMove, Found } from "./witness/found.ts";
import { settleRemaining } from "./witness/remaining.ts";
import type { Trial, WitnessPath } from "./witness/trials.ts";

/** One branch of one transition, and what is known of it. */
export interface BranchStatus {
  transition: Transition;
  branch: Branch;
  /** The prover could not rule this branch out. */
  possible: boolean;
  /** A run whose last step takes it. */
  path?: WitnessPath;
}

/** All that the rules look at. The graph holds every run that can happen; the runs are some that do. */
export interface Analysis {
  chart: Chart;
  choices: Choices;
  unfolder: Unfolder;
  /** The variables that were followed for each transition that is hard to reach. */
  followed: Map<Transition, string[]>;
  /** The states in the graph, composite ones too. */
  reachable: Set<StatePath>;
  /** The transitions that have an edge in the graph. */
  open: Set<Transition>;
  /** The states that some concrete run entered. */
  visited: Set<StatePath>;
  /** In the manifest's order. */
  statuses: BranchStatus[];
  /** Runs whose hooks went past the limit without any assumed answer. */
  runaways: Trial[];
}

/** `earlier` are the findings of the rules before it, whose consequences it need not report. */
export type Rule = (analysis: Analysis, earlier: Finding[]) => Finding[];

/** A skill is analysed once, since each of its callers asks, and so do the checker and the diagram. */
export const analyse = memoized((model: Model): Analysis => {
  const chart = chartOf(model);
  const choices = new Choices(chart, (child, state) => analyse(child).reachable.has(state));
  // Concrete runs are tried first, because a guard that one of them passes needs no proof.
  const found = new Found();
  const { paths, entered, runaways } = found;
  entered.add(chart.entryLeaf(model.initial));
  const strategy = { admits: () => true, assumeLast: true };
  found.add(explore(chart, choices, strategy));
  const graph = traverse(chart, choices);
  const unfolder = new Unfolder(chart, new Effects(chart, choices, graph), graph);
  const hasVariables = unfolder.effects.names.length > 0;
  const followed = hasVariables ? settleRemaining(chart, choices, unfolder, found) : new Map();
  // History can be all that leads to a leaf, and then no branch stands for it.
  for (const { path } of chart.hasHistory ? chart.leaves.filter((leaf) => !entered.has(leaf.path)) : []) {
    suspects(unfolder, {
      find: (vertices) =>
        [...shortestRoutes(vertices)].flatMap(([{ base }, route]) => (base.leaf === path ? [route] : [])),
    });
  }

  const open = new Set<Transition>();
  const possible = new Set<string>();
  for (const { move, unscripted } of unfolder.graph.flatMap(({ edges }) => edges)) {
    if (!move?.transition) continue;
    open.add(move.transition);
    const key = branchOfMove(move);
    if (unscripted || possible.has(key)) continue;
    if (choices.leadingTo(move).some((choice) => !choices.isRefuted(choice))) possible.add(key);
  }
  if (hasVariables && [...possible].some((key) => !paths.has(key)))
    found.add(explore(chart, choices, { ...strategy, variantOf: byMemory(chart) }));

  const statuses = model.states
    .flatMap((state) => state.transitions)
    .flatMap((transition) =>
      branchesOf(transition).map((branch): BranchStatus => {
        const key = branchKey(transition, branch);
        return { transition, branch, possible: possible.has(key) || paths.has(key), path: paths.get(key) };
      }),
    );
  const withAncestors = (leaves: Set<StatePath>): Set<StatePath> =>
    new Set([...leaves].flatMap((leaf) => chart.lineage(leaf).map((state) => state.path)));
  const reachable = withAncestors(new Set(unfolder.graph.map(({ leaf }) => leaf)));
  return { chart, choices, unfolder, followed, reachable, open, visited: withAncestors(entered), statuses, runaways };
});
