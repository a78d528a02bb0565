import type { Argument } from "@rsa/schemas";

export type NodeOf<Kind extends Argument["kind"]> = Extract<Argument, { kind: Kind }>;

/** The direct parts of a node, in the order in which they are written. */
export function childrenOf(node: Argument): Argument[] {
  switch (node.kind) {
    case "literal":
    case "constant":
    case "regex":
    case "name":
      return [];
    case "template":
      return node.values;
    case "array":
      return node.items;
    case "object":
      return node.entries.flatMap((entry): Argument[] =>
        entry.kind === "spread" ? [entry] : [entry.key, entry.value],
      );
    case "member":
      return [node.object, node.key];
    case "chain":
    case "arrow":
      return [node.body];
    case "unary":
      return [node.operand];
    case "binary":
    case "logical":
      return [node.left, node.right];
    case "conditional":
      return [node.test, node.consequent, node.alternate];
    case "builtin":
      return node.args;
    case "method":
      return [node.object, ...node.args];
    case "apply":
      return [node.arrow, ...node.args];
    case "spread":
      return [node.value];
  }
}

/** The node and everything below it, parents first. */
export function nodesOf(node: Argument, found: Argument[] = []): Argument[] {
  found.push(node);
  for (const child of childrenOf(node)) nodesOf(child, found);
  return found;
}

/** `payload.a?.b[0]` is `["payload", "a", "b", "0"]`. Anything but a name followed by fixed keys is no path. */
export function pathOf(node: Argument): string[] | undefined {
  if (node.kind === "name") return [node.name];
  if (node.kind === "chain") return pathOf(node.body);
  if (node.kind !== "member" || node.key.kind !== "literal") return undefined;
  const parent = pathOf(node.object);
  return parent && [...parent, String(node.key.value)];
}

/** `event.payload` is `payload`. */
export const withoutEvent = (path: string[]): string[] =>
  path[0] === "event" && path[1] === "payload" ? path.slice(1) : path;

/** Each path that a node reads from outside itself, at its full length. Parameters of its own arrows are left out. */
export function pathsRead(node: Argument): string[][] {
  const paths: string[][] = [];
  const visit = (part: Argument, params: string[]): void => {
    const path = pathOf(part);
    if (!path)
      for (const child of childrenOf(part)) visit(child, part.kind === "arrow" ? [...params, ...part.params] : params);
    else if (!params.includes(path[0] as string)) paths.push(path);
  };
  visit(node, []);
  return paths;
}
