import { memoized, type Node, type Transition } from "@rsa/schemas";
import { allOf } from "../../machine/guards/build.ts";
import type { Need } from "../../machine/guards/needs.ts";
import { inPlace } from "../../machine/guards/needs.ts";
import { pathsRead } from "../../machine/guards/walk.ts";
import { conditionsOf } from "../../machine/lower/conditions.ts";
import type { Chart } from "../../machine/model/chart.ts";
import { THROWS } from "./syntax.ts";

/** All that is checked before any actor is asked, as one expression: the contract, the guard, the preconditions. */
export const conditionOf = memoized(
  (transition: Transition): Node => allOf(conditionsOf(transition).map((one) => inPlace(one, transition))),
);

/** Splits a need into smaller ones that together mean exactly the same. */
export function partsOf(need: Need): Need[] {
  const { node, want } = need;
  if (want === "fails") return [need];
  if (node.kind === "unary" && node.operator === "!")
    return partsOf({ node: node.operand, want: want === "truthy" ? "falsy" : "truthy" });
  if (node.kind !== "logical" || node.operator !== (want === "truthy" ? "&&" : "||")) return [need];
  return [...partsOf({ node: node.left, want }), ...partsOf({ node: node.right, want })];
}

/** Whether a need's expression, which came to this result, meets it. */
export const isMetBy = ({ want }: Need, result: unknown): boolean =>
  result === THROWS ? want === "fails" : Boolean(result) === (want === "truthy");

const textOfNode = memoized((node: Node): string => JSON.stringify(node));

/** A text that is the same for two needs that are written alike. */
export const textOf = ({ node, want }: Need): string => want + textOfNode(node);

/** The context keys that needs read. The empty name stands for a use of the context as a whole. */
export function contextKeysIn(needs: Need[]): string[] {
  return needs.flatMap(({ node }) => pathsRead(node)).flatMap(([root, key = ""]) => (root === "context" ? [key] : []));
}

/** Whether an expression reads only the payload and variables. Other context can change between a guard and its move. */
export const isSteady = (chart: Chart, node: Node): boolean =>
  pathsRead(node).every(([root, key = ""]) => root === "payload" || (root === "context" && chart.variable(key)));
