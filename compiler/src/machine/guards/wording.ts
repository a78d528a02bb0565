import type { Argument } from "@rsa/schemas";

const SHORT = 60;

function isIdentifier(text: string): boolean {
  return /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u.test(text);
}

function cut(text: string): string {
  return text.length > SHORT ? `${text.slice(0, SHORT).replace(/\p{Surrogate}$/u, "")}…` : text;
}

/** A path as an author writes it: `payload.items[0]["a-b"]`. */
export function spellPath([root = "", ...keys]: string[]): string {
  const spellKey = (key: string): string => (/^\d+$/.test(key) ? `[${key}]` : `[${showValue(key)}]`);
  return root + keys.map((key) => (isIdentifier(key) ? `.${key}` : spellKey(key))).join("");
}

/** Enough of a node for its author to find it. */
export function spell(node: Argument): string {
  switch (node.kind) {
    case "name":
    case "constant":
      return node.name;
    case "literal":
      return showValue(node.value);
    case "chain":
      return spell(node.body);
    case "member":
      if (node.key.kind === "literal") return spellPath([spell(node.object), String(node.key.value)]);
      return `${spell(node.object)}[${spell(node.key)}]`;
    case "method":
      return `${spell(node.object)}.${node.name}(${node.args.length > 0 ? "…" : ""})`;
    case "builtin":
      return `${node.name}(${cut(node.args.map(spell).join(", "))})`;
    case "logical":
    case "binary":
      return `(${cut(`${spell(node.left)} ${node.operator} ${spell(node.right)}`)})`;
    default:
      return "(…)";
  }
}

/** A value on one short line, however large it is. */
export function showValue(value: unknown, depth = 0): string {
  if (typeof value === "string") return cut(JSON.stringify(value.slice(0, SHORT)));
  if (typeof value !== "object" || value === null) return String(value);
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  if (depth > 1) return `${open}…${close}`;
  const parts = Array.isArray(value)
    ? value.slice(0, SHORT / 2).map((item) => showValue(item, depth + 1))
    : Object.entries(value)
        .slice(0, SHORT / 2)
        .map(([key, item]) => `${showValue(key)}: ${showValue(item, depth + 1)}`);
  return cut(`${open}${parts.join(", ")}${close}`);
}
