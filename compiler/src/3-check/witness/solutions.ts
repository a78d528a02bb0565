import type { JsonObject, ValueRule } from "@rsa/schemas";
import { resultRule } from "../../machine/actors/call.ts";
import type { Position } from "../../machine/engine/types.ts";
import { CONTEXT, member } from "../../machine/guards/build.ts";
import { type Need, passing } from "../../machine/guards/needs.ts";
import { lower } from "../../machine/lower/lower.ts";
import { faultsOf, obeys } from "../../machine/lower/value-rules.ts";
import type { Chart } from "../../machine/model/chart.ts";
import type { Demand } from "../choices.ts";
import { contextKeysIn } from "../logic/conditions.ts";
import { fuzz } from "../solver/fuzz.ts";
import type { Problem, Settable, Solution } from "../solver/guess.ts";
import { isHopeless, solve } from "../solver/solve.ts";
import { suggestedBy } from "../solver/values.ts";
import { settableIn } from "./amend.ts";

/**
 * Returns payloads and patches that meet a demand. The cheapest search comes first, then the prover, then slower
 * searches.
 * Undefined if the demand rests on context that no run can choose.
 */
export function solutionsFor(
  chart: Chart,
  position: Position,
  { signal, needs: asked, preferences }: Demand,
  fixedPayload: JsonObject | undefined,
  { isRefuted, thorough }: { isRefuted(): boolean; thorough: boolean },
): Iterable<Solution> | undefined {
  const free = settableIn(chart);
  const chosen = chart.model.variables ? [...new Set(contextKeysIn(asked))].filter(free) : [];
  const rules = chosen.flatMap((name) => {
    const rule = chart.variable(name);
    return rule ? passing(obeys(member(CONTEXT, name), rule)) : [];
  });
  const needs = [...asked, ...rules, ...realChildren(chart, position, asked)];
  const problem: Problem = { machine: lower(chart.model), position, signal, needs, fixedPayload };
  if (isHopeless(problem, free)) return undefined;
  const problems = preferences.length > 0 ? [{ ...problem, needs: [...needs, ...preferences] }, problem] : [problem];
  const frozen: Settable = () => false;
  // Entry hooks overwrite what the step into their state sets.
  const unhooked: Settable = (key) =>
    free(key) &&
    !chart
      .lineage(position.state)
      .some(({ onEnter }) => onEnter.some(({ setContext }) => Object.hasOwn(setContext ?? {}, key)));

  function* attempts(): Generator<Solution | undefined> {
    for (const one of problems) {
      yield solve(one, frozen);
      if (isRefuted()) return;
      if (contextKeysIn(one.needs).length > 0) for (const settable of [unhooked, free]) yield solve(one, settable);
    }
    if (!thorough) return;
    const spare = suggestedBy(needs.map(({ node }) => node));
    yield solve(problem, frozen, spare);
    if (contextKeysIn(needs).length > 0) yield solve(problem, unhooked, spare);
    yield fuzz(problem, unhooked);
  }
  return found(attempts());
}

/** The search may change how a call's children ended, but not their number, and only within their outputs' rules. */
function realChildren(chart: Chart, { context }: Position, asked: Need[]): Need[] {
  if (!chart.model.children) return [];
  const keys = contextKeysIn(asked);
  return chart.model.states.flatMap(({ call }) => {
    if (call?.recordAs === undefined || !keys.includes(call.recordAs)) return [];
    const [child, held] = [chart.childOf(call), context[call.recordAs]];
    const one = resultRule(
      child,
      child.states.map(({ path }) => path),
    );
    const rule: ValueRule = Array.isArray(held)
      ? { type: "array", items: one, min: held.length, max: held.length }
      : one;
    return faultsOf("", held, rule).length === 0 ? passing(obeys(member(CONTEXT, call.recordAs), rule)) : [];
  });
}

function* found(attempts: Iterable<Solution | undefined>): Generator<Solution> {
  for (const solution of attempts) if (solution) yield solution;
}
