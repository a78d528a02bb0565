import type { Arrow, Node, Spread } from "@rsa/schemas";
import type * as js from "acorn";
import { member } from "./build.ts";
import { fixedKey } from "./convert-leaf.ts";
import { forbidden, MAX_DEPTH, tooDeep } from "./problem.ts";

/** The names that a parameter binds, with `undefined` for each pattern on the way to them. */
export function namesIn(param: js.AnyNode | null, depth: number): (string | undefined)[] {
  if (param === null) return [];
  if (depth >= MAX_DEPTH) throw tooDeep(param);
  if (param.type === "Identifier") return [param.name];
  if (param.type === "Property" && fixedKey(param.key, param.computed) !== undefined)
    return namesIn(param.value, depth);
  const parts = param.type === "ArrayPattern" ? param.elements : param.type === "ObjectPattern" ? param.properties : [];
  if (parts.length > 0) return [undefined, ...parts.flatMap((part) => namesIn(part, depth + 1))];
  const mend = "Use plain names, [key, value] or { name }, with no default and no rest.";
  throw forbidden(param, "A guard's arrow cannot have this kind of parameter.", mend);
}

/** `([a, b]) => body` becomes `item => ((a, b) => body)(...item)`, and `({ a }) => body` likewise, with `item.a`. */
export function bind(patterns: (js.AnyNode | null)[], inner: Node, taken: Set<string>): Arrow {
  let body = inner;
  const params = patterns.map((pattern) => {
    if (pattern?.type === "Identifier") return pattern.name;
    let name = "item";
    for (let count = taken.size; taken.has(name); count++) name = `item${count}`;
    taken.add(name);
    const object: Node = { kind: "name", name };
    if (pattern?.type === "ArrayPattern") {
      const spread: Spread = { kind: "spread", value: object };
      body = { kind: "apply", arrow: bind(pattern.elements, body, taken), args: [spread] };
    } else if (pattern?.type === "ObjectPattern") {
      const properties = pattern.properties.filter((property) => property.type === "Property");
      const args = properties.map(({ key, computed }) => member(object, fixedKey(key, computed) ?? ""));
      const values = properties.map(({ value }) => value);
      body = { kind: "apply", arrow: bind(values, body, taken), args };
    }
    return name;
  });
  return { kind: "arrow", params, body };
}
