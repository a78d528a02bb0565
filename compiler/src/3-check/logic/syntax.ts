import { type Argument, type Arrow, type Expression, type GuardScope, memoized, type Node } from "@rsa/schemas";
import { literal } from "../../machine/guards/build.ts";
import { evaluate } from "../../machine/guards/evaluate.ts";
import { substitute } from "../../machine/guards/needs.ts";
import { childrenOf, pathsRead } from "../../machine/guards/walk.ts";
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

/** The evaluator caches its code by expression, so each node keeps one. A part may have been cut out of a `?.` chain. */
const expressionOf = memoized((body: Node): Expression => ({ source: "", ast: { kind: "chain", body } }));

/** The value of any part of an expression, or `THROWS`. */
export function resultOf(node: Node, scope: Partial<GuardScope>): unknown {
  if (node.kind === "literal") return node.value;
  checkSkillBudget();
  const result = evaluate(expressionOf(node), scope);
  return "error" in result ? THROWS : result.value;
}

/** The value of an expression that reads nothing. */
export function constantOf(node: Node): { value: unknown } | undefined {
  return pathsRead(node).length === 0 ? { value: resultOf(node, {}) } : undefined;
}
