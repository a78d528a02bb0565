import { type Assertion, getOrMake, type JsonObject } from "@rsa/schemas";
import { failing } from "../../machine/guards/needs.ts";
import { isWithin } from "../../machine/model/chart.ts";
import type { Analysis } from "../analysis.ts";
import type { Vertex } from "../graph.ts";
import { isMetBy } from "../logic/conditions.ts";
import { resultOf } from "../logic/syntax.ts";
import type { Breach } from "../order/breach.ts";
import { movesOn, type Route, shortestRoutes } from "../routes.ts";
import { Driver } from "../witness/driver.ts";
import { byMemory, explore } from "../witness/explorer.ts";
import { follow } from "../witness/follower.ts";
import { historyOf, movesOf, type Trial } from "../witness/trials.ts";
import { keyOf } from "./domain.ts";
import { verticesInDoubt } from "./induction.ts";
import { suspects } from "./refine.ts";
import type { ValuedVertex } from "./unfold.ts";

/** How many routes to a doubtful vertex are tried with a concrete run. */
const SUSPECTS = 8;

const isFalse = ({ always }: Assertion, context: JsonObject): boolean =>
  isMetBy(failing(always.ast), resultOf(always.ast, { context }));

/** Undefined if the assertion is proved. */
export function breachOfAssertion(analysis: Analysis, assertion: Assertion): Breach | undefined {
  const routes = routesToDoubt(analysis, assertion);
  if (routes.length === 0) return undefined;
  const run = runThatBreaks(analysis, assertion, routes);
  return { run, moves: run ? historyOf(run).flatMap(movesOf) : movesOn(routes[0]) };
}

/** Routes to where the assertion may be false. With none, it is proved. */
export function routesToDoubt({ chart, choices, unfolder }: Analysis, { always, state }: Assertion): Route[] {
  const { valuations } = unfolder.effects;
  const { names } = valuations.readsOf(always.ast);
  const broken = [failing(always.ast)];
  const answers = new Map<string, boolean>();
  const mayFail = ({ values }: ValuedVertex): boolean =>
    getOrMake(answers, keyOf(names, values), () =>
      valuations.cases(values, names).some((one) => valuations.admit(broken, "", one)),
    );
  const isAt = ({ atRest, leaf }: Vertex): boolean => atRest && (state === undefined || isWithin(leaf, state));
  const find = (vertices: ValuedVertex[]): Route[] => {
    if (!vertices.some((vertex) => isAt(vertex.base) && mayFail(vertex))) return [];
    const doubted = verticesInDoubt(chart, choices, vertices, always.ast, mayFail);
    return [...shortestRoutes(vertices)]
      .flatMap(([vertex, route]) => (isAt(vertex.base) && doubted.has(vertex) ? [route] : []))
      .slice(0, SUSPECTS);
  };
  const focus = { edges: [], vertices: state === undefined ? [] : unfolder.graph.filter(isAt) };
  return suspects(unfolder, { names, find, watch: { names, isAt }, focus }).routes;
}

function runThatBreaks({ chart, choices }: Analysis, assertion: Assertion, routes: Route[]): Trial | undefined {
  const driver = new Driver(chart, choices);
  const isWatched = ({ step: { runaway, position } }: Trial): boolean =>
    !runaway && isWithin(position.state, assertion.state ?? position.state);
  const breaks = (run: Trial): boolean => isWatched(run) && isFalse(assertion, run.step.position.context);
  const strategy = { admits: () => true, assumeLast: false, variantOf: byMemory(chart) };
  for (const search of [follow(chart, choices, routes), explore(chart, choices, strategy)]) {
    for (const run of search) {
      const broken = breaks(run)
        ? run
        : isWatched(run) && driver.endingWith(run, failing(assertion.always.ast), breaks);
      if (broken) return broken;
    }
  }
  return undefined;
}
