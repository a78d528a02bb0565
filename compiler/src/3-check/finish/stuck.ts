import type { StatePath } from "@rsa/schemas";
import { allOf, anyOf, CONTEXT, equals, member } from "../../machine/guards/build.ts";
import { failing } from "../../machine/guards/needs.ts";
import type { Analysis } from "../analysis.ts";
import { contextKeysIn } from "../logic/conditions.ts";
import { isMemory } from "../values/memory.ts";
import { Driver } from "../witness/driver.ts";
import { follow } from "../witness/follower.ts";
import type { Trial } from "../witness/trials.ts";
import { type Doubt, MOST_FOR_FINISHING } from "./doubts.ts";

/** How many doubts, and how many runs in all, are tried. */
const MOST_DOUBTS = 8;
const MOST_RUNS = 24;

/** A run that can never finish. */
export interface Stuck {
  run: Trial;
  /** The variables that keep it there. */
  names: string[];
  /** Where it can still go. */
  leaves: Set<StatePath>;
}

/** Plays runs to the doubts, until the graph shows that no path at all leads from one to a finished state. */
export function stuckRun(analysis: Analysis, doubts: Doubt[]): Stuck | undefined {
  const { chart, unfolder } = analysis;
  let tries = 0;
  for (const doubt of doubts.slice(0, MOST_DOUBTS)) {
    for (const run of runsTo(analysis, doubt)) {
      if (tries++ >= MOST_RUNS) return undefined;
      const standing = unfolder.standingOf(run, doubt.names);
      const future = standing && unfolder.unfoldFrom(standing, doubt.names, MOST_FOR_FINISHING);
      if (!future || future.some(({ base }) => chart.isFinished(base.leaf))) continue;
      const names = [...(future[0]?.values.keys() ?? [])].filter((name) => !isMemory(name));
      return { run, names, leaves: new Set(future.map(({ base }) => base.leaf)) };
    }
  }
  return undefined;
}

/** Runs that stand at a doubt's leaf, where possible in a context that meets none of its conditions. */
export function* runsTo({ chart, choices }: Analysis, { leaf, route, conditions, names }: Doubt): Generator<Trial> {
  const driver = new Driver(chart, choices);
  const isThere = (run: Trial | undefined): run is Trial => !run?.step.runaway && run?.step.position.state === leaf;
  const concrete = conditions.filter((one) => !contextKeysIn(one).some((key) => key.startsWith("$pending")));
  const holds = anyOf(
    concrete.map((one) =>
      allOf(one.map(({ node, want }) => (want === "truthy" ? node : { kind: "unary", operator: "!", operand: node }))),
    ),
  );
  for (const run of [...follow(chart, choices, [route])].filter(isThere).slice(-2).reverse()) {
    const shut = concrete.length > 0 ? driver.endingWith(run, failing(holds), isThere) : undefined;
    // A route does not say which values a caller chose on it, and the run's own may be those that let it finish.
    const varied = (concrete.length > 0 ? [] : names).flatMap((name) => {
      const value = run.step.position.context[name];
      if (value === undefined || typeof value === "object") return [];
      return driver.endingWith(run, failing(equals(member(CONTEXT, name), value)), isThere) ?? [];
    });
    for (const one of new Set([shut ?? run, run, ...varied])) {
      yield one;
      // A route leaves out an outcome that is refused.
      const outcomes = chart.state(leaf).call ? driver.outcomesAt(one) : [];
      yield* outcomes.map((outcome) => driver.endAction(one, outcome).run).filter(isThere);
    }
  }
}
