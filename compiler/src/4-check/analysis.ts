import type { Model, StatePath, Transition } from "@rsa/schemas";
import type { Finding } from "../diagnostics/catalogue.ts";
import { type Branch, branchesOf, type Chart, chartOf } from "../model/chart.ts";
import { branchKey, Choices } from "./choices.ts";
import { traverse, type Vertex } from "./graph.ts";
import { explore } from "./witness/explorer.ts";
import { movesOf, type Run, type Story } from "./witness/runs.ts";

/** One branch of one transition, and what is known of it. */
export interface Standing {
  transition: Transition;
  branch: Branch;
  /** Nothing proves that no run takes it. */
  possible: boolean;
  /** A run whose last call takes it. */
  story?: Story;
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
  standings: Standing[];
  /** Runs whose hooks went past the limit, on no made-up answer. */
  runaways: Run[];
}

export type Rule = (analysis: Analysis) => Finding[];

export function analyse(model: Model): Analysis {
  const chart = chartOf(model);
  const choices = new Choices(chart);
  // Runs come first: a guard that one of them passes needs no proof.
  const { stories, entered, runaways } = collectRuns(chart, choices);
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

  const standings = model.states
    .flatMap((state) => state.transitions)
    .flatMap((transition) =>
      branchesOf(transition).map((branch): Standing => {
        const key = branchKey(transition, branch);
        return { transition, branch, possible: possible.has(key) || stories.has(key), story: stories.get(key) };
      }),
    );
  const withAncestors = (leaves: Set<StatePath>): Set<StatePath> =>
    new Set([...leaves].flatMap((leaf) => chart.lineage(leaf).map((state) => state.path)));
  const reachable = withAncestors(new Set(vertices.map(({ leaf }) => leaf)));
  return { chart, choices, vertices, reachable, open, visited: withAncestors(entered), standings, runaways };
}

function collectRuns(
  chart: Chart,
  choices: Choices,
): { stories: Map<string, Story>; entered: Set<StatePath>; runaways: Run[] } {
  const stories = new Map<string, Story>();
  const entered = new Set([chart.entryLeaf(chart.model.initial)]);
  const runaways: Run[] = [];
  for (const run of explore(chart, choices, { admits: () => true, assumeLast: true })) {
    if (run.step.runaway) {
      if (!run.hooksAssumed) runaways.push(run);
      continue;
    }
    for (const { to, transition, branch } of movesOf(run)) {
      entered.add(to);
      if (!transition || !branch) continue;
      const key = branchKey(transition, branch);
      const known = stories.get(key);
      if (!known || (known.assumed && !run.story.assumed)) stories.set(key, run.story);
    }
  }
  return { stories, entered, runaways };
}
