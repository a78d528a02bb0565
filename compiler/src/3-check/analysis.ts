import type { Model, StatePath, Transition } from "@rsa/schemas";
import type { Finding } from "../diagnostics/catalogue.ts";
import { type Branch, branchesOf, type Chart, chartOf } from "../machine/model/chart.ts";
import { branchKey, Choices } from "./choices.ts";
import { traverse } from "./graph.ts";
import type { BareMove } from "./moves.ts";
import { type Route, shortestRoutes } from "./routes.ts";
import { Unfolder, type ValuedVertex } from "./values/unfold.ts";
import { byMemory, explore } from "./witness/explorer.ts";
import { follow } from "./witness/follower.ts";
import { movesOf, type Trial, type WitnessPath } from "./witness/trials.ts";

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
  /** The start comes first. */
  vertices: ValuedVertex[];
  /** Only for a skill with variables, history or timers. */
  unfolder?: Unfolder;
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

export type Rule = (analysis: Analysis) => Finding[];

const analyses = new WeakMap<Model, Analysis>();

/** Whether a called skill can reach this state. Its analysis is cached, because each of its callers asks. */
function canEndIn(child: Model, state: StatePath): boolean {
  const analysis = analyses.get(child) ?? analyse(child);
  analyses.set(child, analysis);
  return analysis.reachable.has(state);
}

export function analyse(model: Model): Analysis {
  const known = analyses.get(model);
  if (known) return known;
  const chart = chartOf(model);
  const choices = new Choices(chart, canEndIn);
  // Concrete runs are tried first, because a guard that one of them passes needs no proof.
  const found: Found = { paths: new Map(), entered: new Set([chart.entryLeaf(model.initial)]), runaways: [] };
  const { paths, entered, runaways } = found;
  const strategy = { admits: () => true, assumeLast: true };
  collect(found, explore(chart, choices, strategy));
  const graph = traverse(chart, choices);
  const unfolder = byMemory(chart) && new Unfolder(chart, choices, graph);
  const vertices = unfolder?.unfold() ?? graph;

  const open = new Set<Transition>();
  const possible = new Set<string>();
  const seen = new Set<BareMove>();
  for (const { move, unscripted } of vertices.flatMap(({ edges }) => edges)) {
    if (!move?.transition || !move.branch || seen.has(move)) continue;
    open.add(move.transition);
    if (unscripted) continue;
    seen.add(move);
    const key = branchKey(move.transition, move.branch);
    if (!possible.has(key) && choices.leadingTo(move).some((choice) => !choices.isRefuted(choice))) possible.add(key);
  }

  const missing = (): Set<string> => new Set([...possible].filter((key) => !paths.has(key)));
  if (unfolder && missing().size > 0) collect(found, follow(chart, choices, routesTo(vertices, missing())));
  if (unfolder && missing().size > 0)
    collect(found, explore(chart, choices, { ...strategy, variantOf: byMemory(chart) }));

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
  return { chart, choices, vertices, unfolder, reachable, open, visited: withAncestors(entered), statuses, runaways };
}

/** For each of these branches, a shortest route whose last move takes it. Those that no run can choose come last. */
function routesTo(vertices: ValuedVertex[], wanted: Set<string>): Route[] {
  const found: Route[] = [];
  for (const withJumps of [false, true]) {
    const routes = shortestRoutes(
      vertices,
      ({ move, unscripted }) => !unscripted && (withJumps || !move || !!move.transition),
    );
    for (const [{ edges }, before] of routes) {
      for (const { move, unscripted } of edges) {
        if (move?.transition && move.branch && !unscripted && wanted.delete(keyOfMove(move)))
          found.push({ move, before });
      }
    }
    if (wanted.size === 0) break;
  }
  return found;
}

const keys = new WeakMap<BareMove, string>();

/** Many vertices share one move. */
function keyOfMove(move: BareMove): string {
  const key = keys.get(move) ?? branchKey(move.transition as Transition, move.branch as Branch);
  keys.set(move, key);
  return key;
}

interface Found {
  paths: Map<string, WitnessPath>;
  entered: Set<StatePath>;
  runaways: Trial[];
}

function collect({ paths, entered, runaways }: Found, runs: Iterable<Trial>): void {
  for (const run of runs) {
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
}
