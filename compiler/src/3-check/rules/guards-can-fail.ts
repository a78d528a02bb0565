import type { Node } from "@rsa/schemas";
import { nodesOf } from "../../machine/guards/walk.ts";
import type { Rule } from "../analysis.ts";
import { nameOf } from "../describe.ts";

const LIST_METHODS = new Set(["filter", "map", "flat", "flatMap", "split", "toSorted", "toReversed"]);
const LIST_FUNCTIONS = new Set(["Object.keys", "Object.values", "Object.entries", "Array.from"]);
const ORDERINGS = new Set(["<", "<=", ">", ">="]);

/** No condition of a guard is one that JavaScript finds true whatever the payload holds. */
export const guardsCanFail: Rule = ({ chart }) =>
  chart.model.states
    .flatMap((state) => state.transitions)
    .flatMap((transition) => {
      const { guard, at } = transition;
      const help =
        guard &&
        (conditionsOf(guard.ast).map(alwaysTrue).find(Boolean) ?? nodesOf(guard.ast).map(misleading).find(Boolean));
      const message = `The guard of ${nameOf(transition)} has a condition that does not depend on the payload as it seems to.`;
      return help ? [{ code: "weak-guard", message, help, at: `${at}/guard` }] : [];
    });

/** The parts whose truth alone decides. */
function conditionsOf(node: Node): Node[] {
  if (node.kind === "chain") return conditionsOf(node.body);
  return node.kind === "logical" && node.operator !== "??" ? [node.left, node.right].flatMap(conditionsOf) : [node];
}

function alwaysTrue(node: Node): string | undefined {
  const isList =
    node.kind === "array" ||
    (node.kind === "method" && LIST_METHODS.has(node.name)) ||
    (node.kind === "builtin" && LIST_FUNCTIONS.has(node.name));
  if (isList) return "A list is true even when it is empty. Test its `length`, or use `some` or `every`.";
  const isConstant =
    node.kind === "literal" ? node.value && node.value !== true : node.kind === "object" || node.kind === "regex";
  return isConstant
    ? "A text, number or object by itself is always true. Compare it, as in `a === 'x' || a === 'y'`."
    : undefined;
}

const isOrdering = (node: Node): boolean => node.kind === "binary" && ORDERINGS.has(node.operator);

function misleading(node: ReturnType<typeof nodesOf>[number]): string | undefined {
  if (node.kind !== "binary") return undefined;
  if (isOrdering(node) && isOrdering(node.left))
    return "`a < x < b` compares true or false with `b`. Write `a < x && x < b`.";
  const sides = [node.left, node.right];
  const isNoText = (side: Node): boolean =>
    side.kind === "constant" || (side.kind === "literal" && typeof side.value !== "string");
  const comparesType =
    node.operator.includes("=") && sides.some((side) => side.kind === "unary" && side.operator === "typeof");
  return comparesType && sides.some(isNoText)
    ? '`typeof` gives a text. Compare it with one, such as `"undefined"`.'
    : undefined;
}
