import type { Node, Transition } from "@rsa/schemas";
import { allOf } from "../../machine/guards/build.ts";
import { inPlace } from "../../machine/guards/needs.ts";
import { conditionsOf } from "../../machine/lower/conditions.ts";

const conditions = new WeakMap<Transition, Node>();

/** All that is checked before any actor is asked, as one expression: the contract, the guard, the preconditions. */
export function conditionOf(transition: Transition): Node {
  let condition = conditions.get(transition);
  if (!condition) {
    condition = allOf(conditionsOf(transition).map((one) => inPlace(one, transition)));
    conditions.set(transition, condition);
  }
  return condition;
}
