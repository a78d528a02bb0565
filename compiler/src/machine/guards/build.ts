import type { Argument, BinaryOperator, Json, LogicalOperator, Node } from "@rsa/schemas";

export const PAYLOAD: Node = { kind: "name", name: "payload" };
export const CONTEXT: Node = { kind: "name", name: "context" };

export function literal(value: Json | undefined): Node {
  if (value === undefined) return { kind: "constant", name: "undefined" };
  if (typeof value !== "object" || value === null) return { kind: "literal", value };
  if (Array.isArray(value)) return { kind: "array", items: value.map(literal) };
  return objectOf(Object.entries(value).map(([key, item]) => [key, literal(item)]));
}

export function member(object: Node, key: string | number, optional = false): Node {
  return { kind: "member", object, key: literal(key), optional };
}

export function binary(left: Node, operator: BinaryOperator, right: Node): Node {
  return { kind: "binary", operator, left, right };
}

export function call(name: string, ...args: Node[]): Node {
  return { kind: "builtin", name, args };
}

export function isOneOf(node: Node, options: Json[]): Node {
  const object = literal(options);
  return { kind: "method", object, name: "includes", args: [node], optional: false, optionalCall: false };
}

export function withEach(object: Node, name: "every" | "map", params: string[], body: Node): Node {
  const args: Argument[] = [{ kind: "arrow", params, body }];
  return { kind: "method", object, name, args, optional: false, optionalCall: false };
}

export function objectOf(values: [string, Node][]): Node {
  return { kind: "object", entries: values.map(([key, value]) => ({ kind: "entry", key: literal(key), value })) };
}

/** Joins the nodes as a balanced tree, so that a long list does not nest deeply. */
function joined(operator: LogicalOperator, nodes: Node[]): Node {
  if (nodes.length < 2) return nodes[0] ?? literal(operator === "&&");
  const half = Math.ceil(nodes.length / 2);
  const [left, right] = [joined(operator, nodes.slice(0, half)), joined(operator, nodes.slice(half))];
  return { kind: "logical", operator, left, right };
}

export const allOf = (nodes: Node[]): Node => joined("&&", nodes);
export const anyOf = (nodes: Node[]): Node => joined("||", nodes);

export function hasType(node: Node, type: string): Node {
  if (type === "null") return binary(node, "===", literal(null));
  const isArray = call("Array.isArray", node);
  if (type === "array") return isArray;
  const isOfType = binary({ kind: "unary", operator: "typeof", operand: node }, "===", literal(type));
  if (type !== "object") return isOfType;
  return allOf([isOfType, binary(node, "!==", literal(null)), { kind: "unary", operator: "!", operand: isArray }]);
}

/** Equality by value. The order of an object's keys means nothing. */
export function equals(node: Node, value: Json): Node {
  if (typeof value !== "object" || value === null) return binary(node, "===", literal(value));
  const isList = Array.isArray(value);
  const entries = isList ? [...value.entries()] : Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return allOf([
    hasType(node, isList ? "array" : "object"),
    ...entries.map(([key, item]) => equals(member(node, key), item)),
    binary(member(isList ? node : call("Object.keys", node), "length"), "===", literal(entries.length)),
  ]);
}
