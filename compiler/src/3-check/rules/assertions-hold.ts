import type { Assertion } from "@rsa/schemas";
import type { Finding } from "../../diagnostics/catalogue.ts";
import { failing } from "../../machine/guards/needs.ts";
import { isWithin } from "../../machine/model/chart.ts";
import { quote } from "../../machine/model/wording.ts";
import type { Analysis, Rule } from "../analysis.ts";
import { breachOf } from "../describe.ts";
import { resultOf, THROWS } from "../logic/syntax.ts";
import type { BareMove } from "../moves.ts";
import { movesOn, type Route, shortestRoutes } from "../routes.ts";
import { verticesInDoubt } from "../values/induction.ts";
import { keyOf, type ValuedVertex } from "../values/unfold.ts";
import { Driver } from "../witness/driver.ts";
import { byMemory, explore } from "../witness/explorer.ts";
import { follow } from "../witness/follower.ts";
import { historyOf, movesOf, type Trial } from "../witness/trials.ts";

/** How many routes to a doubtful vertex are tried with a concrete run. */
const SUSPECTS = 8;

/** Each `always` is true wherever a run is at rest or starts an action, whatever values the variables can have there. */
export const assertionsHold: Rule = (analysis) =>
  (analysis.chart.model.assertions ?? []).flatMap((assertion): Finding[] => {
    const { at, state, always } = assertion;
    const suspects = routesToDoubt(analysis, assertion);
    if (suspects.length === 0) return [];
    const claim = `be false${state === undefined ? "" : ` in ${quote(state)}`}`;
    const proof = runThatBreaks(analysis, assertion, suspects);
    const help =
      "Give a transition on the path a guard that says the same of the value that it assigns or passes on, or put the bound in the variable's `min`, `max` or `enum`.";
    return [{ ...breachOf(analysis.chart, at, quote(always.source.trim()), claim, proof, movesOn(suspects[0])), help }];
  });

const isFalse = ({ always }: Assertion, context: object): boolean => {
  const result = resultOf(always.ast, { context: context as never });
  return result === THROWS || !result;
};

function routesToDoubt({ chart, choices, unfolder, vertices }: Analysis, assertion: Assertion): Route[] {
  const { always, state } = assertion;
  const names = unfolder?.valuations.readsOf(always.ast).names ?? [];
  const answers = new Map<string, boolean>();
  const mayFail = ({ values = new Map() }: ValuedVertex): boolean => {
    if (!unfolder) return isFalse(assertion, {});
    const { valuations } = unfolder;
    const key = keyOf(names, values);
    const answer =
      answers.get(key) ??
      valuations.cases(values, names).some((one) => valuations.admit([failing(always.ast)], "", one));
    answers.set(key, answer);
    return answer;
  };
  const isAsserted = ({ atRest, leaf }: ValuedVertex): boolean => atRest && isWithin(leaf, state ?? leaf);
  const watched = unfolder?.unfold(assertion) ?? vertices;
  if (!watched.some((vertex) => isAsserted(vertex) && mayFail(vertex))) return [];
  const doubted = verticesInDoubt(chart, choices, watched, always.ast, mayFail);
  const doubtful = (vertex: ValuedVertex): boolean => isAsserted(vertex) && doubted.has(vertex);
  if (!watched.some(doubtful)) return [];
  return [...shortestRoutes(watched, () => true)]
    .flatMap(([vertex, route]) => (doubtful(vertex) ? [route] : []))
    .slice(0, SUSPECTS);
}

function runThatBreaks({ chart, choices }: Analysis, assertion: Assertion, suspects: Route[]): BareMove[] | undefined {
  const driver = new Driver(chart, choices);
  const isWatched = ({ step: { runaway, position } }: Trial): boolean =>
    !runaway && isWithin(position.state, assertion.state ?? position.state);
  const breaks = (run: Trial): boolean => isWatched(run) && isFalse(assertion, run.step.position.context);
  const strategy = { admits: () => true, assumeLast: false, variantOf: byMemory(chart) };
  for (const search of [follow(chart, choices, suspects), explore(chart, choices, strategy)]) {
    for (const run of search) {
      const broken = breaks(run)
        ? run
        : isWatched(run) && driver.endingWith(run, failing(assertion.always.ast), breaks);
      if (broken) return historyOf(broken).flatMap(movesOf);
    }
  }
  return undefined;
}
