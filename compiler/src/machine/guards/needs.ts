// Statements about expressions, which the rulings of a judgment and the checker both use.
import type { Argument, Expression, Node, Transition } from "@rsa/schemas";
import { literal } from "./build.ts";
import { pathsRead } from "./walk.ts";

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

/** Replaces free names, and fields such as `context.tries`. An arrow's own parameters hide them. */
export function substitute(root: Node, bindings: Map<string, Node>): Node {
  const copy = (part: unknown): unknown => {
    if (typeof part !== "object" || part === null) return part;
    if (Array.isArray(part)) return part.map(copy);
    const node = part as Argument;
    if (node.kind === "literal") return node;
    if (node.kind === "name") return bindings.get(node.name) ?? node;
    if (node.kind === "member" && node.object.kind === "name" && node.key.kind === "literal") {
      const field = bindings.get(`${node.object.name}.${node.key.value}`);
      if (field) return field;
    }
    if (node.kind !== "arrow")
      return Object.fromEntries(Object.entries(node).map(([key, inner]) => [key, copy(inner)]));
    const outer = [...bindings].filter(([name]) => !node.params.includes(name.split(".")[0] as string));
    return { ...node, body: substitute(node.body, new Map(outer)) };
  };
  return copy(root) as Node;
}
