import type { Node, Transition } from "@rsa/schemas";
import { allOf } from "../../machine/guards/build.ts";
import type { Need } from "../../machine/guards/needs.ts";
import { inPlace } from "../../machine/guards/needs.ts";
import { pathsRead } from "../../machine/guards/walk.ts";
import { conditionsOf } from "../../machine/lower/conditions.ts";
import { THROWS } from "./syntax.ts";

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

const texts = new WeakMap<Node, string>();

/** A text that is the same for two needs that are written alike. */
export function textOf({ node, want }: Need): string {
  const text = texts.get(node) ?? JSON.stringify(node);
  texts.set(node, text);
  return want + text;
}

/** The context keys that needs read. The empty name stands for a use of the context as a whole. */
export function contextKeysIn(needs: Need[]): string[] {
  return needs.flatMap(({ node }) => pathsRead(node)).flatMap(([root, key = ""]) => (root === "context" ? [key] : []));
}
