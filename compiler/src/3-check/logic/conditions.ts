import type { Expression, Node, Transition } from "@rsa/schemas";
import { allOf, literal } from "../../machine/guards/build.ts";
import { pathsRead } from "../../machine/guards/walk.ts";
import { conditionsOf } from "../../machine/lower/conditions.ts";
import { substitute } from "./syntax.ts";

/** What an expression must do. One that `fails` is falsy or throws, as a guard that refuses is. */
export interface Need {
  node: Node;
  want: "truthy" | "falsy" | "fails";
}

export const passing = (node: Node): Need => ({ node, want: "truthy" });
export const failing = (node: Node): Need => ({ node, want: "fails" });

/** An expression of a transition with its state's name filled in, so that it can stand beside another state's. */
export function inPlace({ ast }: Pick<Expression, "ast">, { from }: Transition): Node {
  const names = ["state", "currentState"];
  const readsName = pathsRead(ast).some(([root = ""]) => names.includes(root));
  return readsName ? substitute(ast, new Map(names.map((name) => [name, literal(from)]))) : ast;
}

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
