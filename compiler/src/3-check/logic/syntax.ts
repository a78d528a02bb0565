import type { Argument, Arrow, Expression, GuardScope, Node } from "@rsa/schemas";
import { literal } from "../../machine/guards/build.ts";
import { evaluate } from "../../machine/guards/evaluate.ts";
import { substitute } from "../../machine/guards/needs.ts";
import { childrenOf } from "../../machine/guards/walk.ts";
import { checkSkillBudget } from "./effort.ts";

export function isNode(argument: Argument | undefined): argument is Node {
  return argument !== undefined && argument.kind !== "arrow" && argument.kind !== "spread";
}

/** Each use of a parameter repeats its argument, so nested arrows could spell out a body of exponential size. */
const LARGEST_BODY = 20_000;

/** An arrow's body with the arguments in place of its parameters. One that grows too large reads as `undefined`. */
export function applied({ params, body }: Arrow, args: Node[]): Node {
  const inlined = substitute(body, new Map(params.map((name, index) => [name, args[index] ?? literal(undefined)])));
  const parts: Argument[] = [inlined];
  for (const part of parts) {
    if (parts.push(...childrenOf(part)) > LARGEST_BODY) return literal(undefined);
  }
  return inlined;
}

export const THROWS = Symbol("throws");

/** The evaluator caches its compiled code by expression, so each node keeps one expression object. */
const expressions = new WeakMap<Node, Expression>();

/** The value of any part of an expression, or `THROWS`. */
export function resultOf(node: Node, scope: Partial<GuardScope>): unknown {
  if (node.kind === "literal") return node.value;
  let expression = expressions.get(node);
  if (!expression) {
    // A part may have been cut out of a `?.` chain.
    expression = { source: "", ast: { kind: "chain", body: node } };
    expressions.set(node, expression);
  }
  checkSkillBudget();
  const result = evaluate(expression, scope);
  return "error" in result ? THROWS : result.value;
}
