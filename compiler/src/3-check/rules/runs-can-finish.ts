import type { StatePath, Transition } from "@rsa/schemas";
import type { Finding } from "../../diagnostics/catalogue.ts";
import type { Chart } from "../../machine/model/chart.ts";
import { branchesOf } from "../../machine/model/chart.ts";
import { quote } from "../../machine/model/wording.ts";
import type { Analysis, Rule } from "../analysis.ts";
import { keysOfDeadlines } from "../deadlines.ts";
import { pathOf, routeOf } from "../describe.ts";
import { type Doubt, Doubts, withPathToEnd } from "../finish/doubts.ts";
import { runsTo, type Stuck, stuckRun } from "../finish/stuck.ts";
import { contextKeysIn } from "../logic/conditions.ts";
import { rootsOf } from "../roots.ts";
import { movesOn } from "../routes.ts";
import { shownRun } from "../witness/shown-run.ts";
import { historyOf, movesOf } from "../witness/trials.ts";

/** Each further cause takes a proof of its own. */
const MOST_CAUSES = 10;
const LONGEST_VALUE = 60;

/**
 * The skill has a finished state, and every run has a way to one, wherever it stands.
 * A bypass or a preemption is no way out, since no run can choose it.
 */
export const runsCanFinish: Rule = (analysis, earlier) => {
  const { chart, unfolder, reachable } = analysis;
  if (!chart.leaves.some(({ path }) => chart.isFinished(path))) {
    return [{ code: "never-finishes", message: "The skill has no finished state.", at: "/states", on: "key" }];
  }
  const hopeful = new Set([...withPathToEnd(analysis, unfolder.plain())].map(({ base }) => base.leaf));
  const hopeless = chart.leaves.map(({ path }) => path).filter((path) => reachable.has(path) && !hopeful.has(path));
  if (hopeless.length > 0 || analysis.runaways.length > 0) return deadEnds(analysis, hopeless, earlier);

  const findings: Finding[] = [];
  const doubts = new Doubts(analysis);
  for (let causes = doubts.next(); causes[0] && findings.length < MOST_CAUSES; causes = doubts.next()) {
    const stuck = stuckRun(analysis, causes);
    if (stuck) findings.push(trap(analysis, stuck));
    else if (!hasUnprovenExit(analysis, causes[0])) findings.push(unproven(analysis, causes[0]));
    doubts.waive(stuck?.leaves ?? new Set([causes[0].leaf]));
  }
  return findings;
};

/** One finding for each loop that has no way out, and none for the leaves that only lead to it. */
function deadEnds({ chart, unfolder }: Analysis, hopeless: StatePath[], earlier: Finding[]): Finding[] {
  const sources = new Map(hopeless.map((leaf): [StatePath, StatePath[]] => [leaf, []]));
  for (const { move } of unfolder.graph.flatMap(({ edges }) => edges))
    if (move?.transition && sources.has(move.from)) sources.get(move.to)?.push(move.from);
  const dead = earlier.filter(({ code }) => code === "dead-transition");
  const isDeadExit = (transition: Transition): boolean =>
    dead.some(({ at }) => `${at}/`.startsWith(`${transition.at}/`)) &&
    branchesOf(transition).some(({ to }) => !sources.has(chart.entryLeaf(to)));
  // A leaf whose way out is dead has its error already, and so has each leaf that leads to it.
  const explained = new Set(hopeless.filter((leaf) => chart.openTransitions(leaf).some(isDeadExit)));
  for (const leaf of explained) for (const source of sources.get(leaf) ?? []) explained.add(source);
  const roots = rootsOf(hopeless, (leaf) => sources.get(leaf) ?? []);
  return hopeless
    .filter((leaf) => roots.has(leaf) && !explained.has(leaf))
    .map((leaf) => {
      const message = `A run that enters ${quote(leaf)} can never finish: no path leads from it to a finished state.`;
      return { code: "trap-state", message, at: chart.state(leaf).at, on: "key" };
    });
}

/** Then no way out of the leaf has a witness, and the warning about those transitions names the cause. */
function hasUnprovenExit({ chart, statuses, visited }: Analysis, { leaf }: Doubt): boolean {
  const open = chart.openTransitions(leaf);
  const exits = statuses.filter(
    ({ transition, branch, possible }) => possible && branch.to !== leaf && open.includes(transition),
  );
  return visited.has(leaf) && exits.length > 0 && exits.every(({ path }) => !path);
}

/** The mend, where a way out of a leaf enters a state whose deadline reads one of these keys. */
function helpForDeadline(chart: Chart, leaf: StatePath, keys: string[]): string | undefined {
  const targets = chart.openTransitions(leaf).flatMap(branchesOf);
  const entered = targets.flatMap(({ to }) => chart.crossing(leaf, chart.entryLeaf(to)).entries);
  if (!keysOfDeadlines(entered).some((key) => keys.includes(key))) return undefined;
  return "A state with `after: {at}` cannot be entered unless `at` gives a time. Assign the value on the move into that state, declare it as a number with a `min` and a `max`, or add another way out.";
}

function trap({ chart }: Analysis, { run, names }: Stuck): Finding {
  const { state, context } = run.step.position;
  const moves = historyOf(run).flatMap(movesOf);
  const facts = [
    ...names.map((name) => ` and ${name} is ${JSON.stringify(context[name]).slice(0, LONGEST_VALUE)}`),
    ...(run.keptCall ? [` and its call has ended in ${run.keptCall.outcome}`] : []),
  ];
  const deadlineHelp = helpForDeadline(chart, state, names);
  return {
    // No rule can declare that a text is a time. An app that checks its input needs a finding that it can silence.
    code: deadlineHelp ? "unproven-finish" : "trap-state",
    message: `A run can never finish once it is in ${quote(state)}${facts.join("") || " by this way"}: ${routeOf(moves) || "it starts so"}.`,
    help: deadlineHelp ?? "Add a transition for these values, such as one that gives up or asks a person.",
    at: chart.state(state).at,
    on: "key",
    path: pathOf(chart, moves),
    run: shownRun(run),
  };
}

function unproven(analysis: Analysis, doubt: Doubt): Finding {
  const { chart } = analysis;
  const [run] = runsTo(analysis, doubt);
  const moves = run ? historyOf(run).flatMap(movesOf) : movesOn(doubt.route);
  const read = [...contextKeysIn(doubt.conditions.flat()), ...doubt.names];
  const keys = [...new Set(read)].filter((key) => key !== "" && !key.startsWith("$pending")).slice(0, 4);
  const cause =
    keys.length > 0 ? `, since its way out depends on ${keys.map((key) => quote(`context.${key}`)).join(", ")}` : "";

  return {
    code: "unproven-finish",
    help: helpForDeadline(chart, doubt.leaf, keys),
    message: `A run in ${quote(doubt.leaf)} may be unable to finish${cause}${moves.length > 0 ? `: ${routeOf(moves)}` : ""}.`,
    at: chart.state(doubt.leaf).at,
    on: "key",
    path: pathOf(chart, moves),
    ...(run && { run: shownRun(run) }),
  };
}
