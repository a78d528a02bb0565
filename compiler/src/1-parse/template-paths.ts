import { isJsonObject } from "@rsa/schemas";

/** The parts of Handlebars' syntax nodes that are looked at. */
export interface SyntaxNode {
  type?: string;
  original?: unknown;
  parts?: string[];
  depth?: number;
  data?: boolean;
  path?: SyntaxNode;
  name?: SyntaxNode;
  params?: SyntaxNode[];
  program?: SyntaxNode;
  /** As Handlebars counts: lines from 1, columns from 0. */
  loc: Record<"start" | "end", { line: number; column: number }>;
}

const LOOP_DATA = ["index", "key", "first", "last"];

export const childrenOf = (node: SyntaxNode): SyntaxNode[] =>
  Object.values(node)
    .flat()
    .filter((child) => isJsonObject(child) && "type" in child);

/**
 * The paths into its variables that a parsed template may read. A path stands for all that is under it, so the empty
 * one is everything. The body of `each` and `with` is `nested`: its `this` lies under a path that is listed already.
 */
export function pathsRead(node: SyntaxNode, nested = false): string[][] {
  const { type, path, params = [], parts = [] } = node;
  if (type === "PathExpression") {
    const [first = "", ...rest] = parts;
    if (node.data) return LOOP_DATA.includes(first) ? [] : [first === "root" ? rest : []];
    // How far `../` climbs depends on the values, so it may always reach the top.
    return nested && !node.depth ? [] : [first === "" ? [] : parts];
  }
  const name = path?.original;
  return childrenOf(node).flatMap((child) => {
    if (child === node.name && child.type !== "SubExpression") return [];
    if (child !== path)
      return pathsRead(child, nested || (child === node.program && (name === "each" || name === "with")));
    // With arguments it names a helper. Without, a variable, even as a literal: `{{"a b"}}`.
    return params.length > 0 ? [] : pathsRead({ parts: [String(name)], ...path, type: "PathExpression" }, nested);
  });
}

export const readsVariable = (paths: string[][], name: string): boolean =>
  paths.some(([first = name]) => first === name);
