import type { Model, StatePath, Transition } from "@rsa/schemas";
import type { Finding } from "../diagnostics/catalogue.ts";
import { type Branch, branchesOf, type Chart, chartOf } from "../model/chart.ts";
import { branchKey, Choices } from "./choices.ts";
import { traverse, type Vertex } from "./graph.ts";
import { explore } from "./witness/explorer.ts";
import { movesOf, type Trial, type WitnessPath } from "./witness/trials.ts";

/** One branch of one transition, and what is known of it. */
export interface BranchStatus {
  transition: Transition;
  branch: Branch;
  /** Nothing proves that no run takes it. */
  possible: boolean;
  /** A run whose last call takes it. */
  path?: WitnessPath;
}

/** All that the rules look at. The graph holds every run that can happen; the runs are some that do. */
export interface Analysis {
  chart: Chart;
  choices: Choices;
  /** The start comes first. */
  vertices: Vertex[];
  /** The states in the graph, composite ones too. */
  reachable: Set<StatePath>;
  /** The transitions that have an edge in the graph. */
  open: Set<Transition>;
  /** The states that some concrete run entered. */
  visited: Set<StatePath>;
  /** In the manifest's order. */
  statuses: BranchStatus[];
  /** Runs whose hooks went past the limit, on no made-up answer. */
  runaways: Trial[];
}

export type Rule = (analysis: Analysis) => Finding[];

export function analyse(model: Model): Analysis {
  const chart = chartOf(model);
  const choices = new Choices(chart);
  // Runs come first: a guard that one of them passes needs no proof.
  const { paths, entered, runaways } = collectRuns(chart, choices);
  const vertices = traverse(chart, choices);

  const open = new Set<Transition>();
  const possible = new Set<string>();
  for (const { from, transition } of vertices.flatMap(({ edges }) => edges.flatMap(({ move }) => move ?? []))) {
    if (!transition || open.has(transition)) continue;
    open.add(transition);
    for (const choice of choices.of(from, transition.signal)) {
      if (choice.transition !== transition || !choice.branch || choices.isRefuted(choice)) continue;
      possible.add(branchKey(transition, choice.branch));
    }
  }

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
  const reachable = withAncestors(new Set(vertices.map(({ leaf }) => leaf)));
  return { chart, choices, vertices, reachable, open, visited: withAncestors(entered), statuses, runaways };
}

function collectRuns(
  chart: Chart,
  choices: Choices,
): { paths: Map<string, WitnessPath>; entered: Set<StatePath>; runaways: Trial[] } {
  const paths = new Map<string, WitnessPath>();
  const entered = new Set([chart.entryLeaf(chart.model.initial)]);
  const runaways: Trial[] = [];
  for (const run of explore(chart, choices, { admits: () => true, assumeLast: true })) {
    if (run.step.runaway) {
      if (!run.hooksAssumed) runaways.push(run);
      continue;
    }
    for (const { to, transition, branch } of movesOf(run)) {
      entered.add(to);
      if (!transition || !branch) continue;
      const key = branchKey(transition, branch);
      const known = paths.get(key);
      if (!known || (known.assumed && !run.path.assumed)) paths.set(key, run.path);
    }
  }
  return { paths, entered, runaways };
}
