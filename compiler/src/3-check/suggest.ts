import type { JsonObject, Model, Transition } from "@rsa/schemas";
import { possibleRulings } from "../machine/actors/rulings.ts";
import type { Position } from "../machine/engine/types.ts";
import { failing, type Need, passing } from "../machine/guards/needs.ts";
import { isScripted } from "../machine/guards/script.ts";
import { lower } from "../machine/lower/lower.ts";
import { chartOf } from "../machine/model/chart.ts";
import { conditionOf } from "./logic/conditions.ts";
import { solve } from "./solver/solve.ts";
import { suggestedBy } from "./solver/values.ts";

/**
 * A payload that passes a transition's contract and guard from this position, if one can be derived from their syntax.
 * Where it can, the payload also passes a scripted judgment, and fails the transitions that are tried first.
 */
export function suggestPayload(model: Model, position: Position, transition: Transition): JsonObject | undefined {
  const { signal, judgment } = transition;
  const chain = chartOf(model).transitionsOn(signal, position.state);
  const rivals = chain.slice(0, Math.max(0, chain.indexOf(transition))).map((rival) => failing(conditionOf(rival)));
  const script =
    judgment && isScripted(judgment.ask) ? possibleRulings(transition, judgment.ask)[0]?.script : undefined;
  const own = passing(conditionOf(transition));
  const extras = [...rivals, ...(script ? [script] : [])];

  const payloadFor = (needs: Need[]): JsonObject | undefined => {
    const problem = { machine: lower(model), position, signal, needs };
    const fixedContext = (): boolean => false;
    const spare = (): unknown[] => suggestedBy(needs.map(({ node }) => node));
    return (solve(problem, fixedContext) ?? solve(problem, fixedContext, spare()))?.payload;
  };
  return (extras.length > 0 ? payloadFor([own, ...extras]) : undefined) ?? payloadFor([own]);
}
