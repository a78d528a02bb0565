import type { Argument, Arrow, Node } from "@rsa/schemas";
import { stepsOf } from "../closures.ts";
import { type NodeOf, pathsRead } from "../walk.ts";
import { printBuiltin, printChain } from "./access.ts";
import { printBinary, printConditional, printLogical, printUnary } from "./operators.ts";
import {
  asOneOf,
  type Code,
  cast,
  freshName,
  HELPERS_NAME,
  helperCall,
  isPlainName,
  listed,
  type Printer,
  paid,
  primary,
  quote,
  RANK,
} from "./printer.ts";

/** Names that a guard's parameter may have, but not a module's; and names that printed code needs for itself. */
const RESERVED = new Set([
  ..."arguments await eval implements interface let package private protected public static yield".split(" "),
  ...["Infinity", "RegExp", "undefined", HELPERS_NAME],
]);

/** TypeScript is stricter with a regex literal than JavaScript is. It takes every pattern of this form. */
const PLAIN_PATTERN =
  /^(?:\\[dDsSwWbBnrt!-/:-@[-^`{-~]|\{\d+(?:,\d*)?\}|\(\?:|\((?!\?)|\[(?:\\[dswnrt](?!-[^\]])|\\[!-/[-^]|[ -Z^-~])+\]|[ -')-Z^-z|~])+$/;

export function printNode(node: Node, printer: Printer): Code {
  switch (node.kind) {
    case "literal": {
      const { value } = node;
      const type = value === null ? "other" : (typeof value as "string" | "number" | "boolean");
      return { ...primary(typeof value === "string" ? quote(value) : String(value), type), known: true };
    }
    case "constant":
      return { ...primary(node.name, node.name === "undefined" ? "other" : "number"), known: true };
    case "regex": {
      const { pattern, flags } = node;
      const isPlain = PLAIN_PATTERN.test(pattern);
      return primary(isPlain ? `/${pattern}/${flags}` : `new RegExp(${quote(pattern)}, ${quote(flags)})`, "other");
    }
    case "template": {
      const values = node.values.map((value) => `\${${paid(printer, "operand", printNode(value, printer)).text}}`);
      const texts = node.texts.map((text) =>
        quote(text)
          .slice(1, -1)
          .replace(/`|\$(?=\{)/g, "\\$&"),
      );
      const text = texts.map((part, at) => part + (values[at] ?? "")).join("");
      return paid(printer, "made", { ...primary(`\`${text}\``, "string"), known: true });
    }
    case "name":
      return primary(printer.params.get(node.name) ?? node.name, "loose");
    case "array":
      return primary(`[${printList(node.items, printer)}]`, "list");
    case "object":
      return printObject(node, printer);
    case "chain":
      return { ...printChain(node.body, printer), rank: RANK.chain };
    case "member":
    case "method":
      return printChain(node, printer);
    case "builtin":
      return printBuiltin(node, printer);
    case "unary":
      return printUnary(node, printer);
    case "binary":
      return printBinary(node, printer);
    case "logical":
      return printLogical(node, printer);
    case "conditional":
      return printConditional(node, printer);
    case "apply": {
      const { arrow, args } = node;
      const fits = args.length === arrow.params.length && args.every((arg) => arg.kind !== "spread");
      const callee = `(${printArrow(arrow, printer)})`;
      return primary(
        `${fits ? callee : `(${callee} as Loose)`}(${printList(args, printer)})`,
        fits ? "other" : "loose",
      );
    }
  }
}

/** A node as the body of an arrow, where a brace would start a block. */
export function printBody(node: Node, printer: Printer): string {
  const { text } = printNode(node, printer);
  return text.startsWith("{") ? `(${text})` : text;
}

export function printList(nodes: Argument[], printer: Printer): string {
  const print = (node: Argument): string => {
    if (node.kind === "arrow") return printArrow(node, printer);
    if (node.kind === "spread") return `...${listed(asOneOf(paid(printer, "items", printNode(node.value, printer))))}`;
    const code = printNode(node, printer);
    return nodes.length > 1 ? listed(code) : code.text;
  };
  return nodes.map(print).join(`,${printer.space}`);
}

function printArrow(arrow: Arrow, outer: Printer): string {
  const used = new Set(pathsRead(arrow.body).map(([root]) => root));
  const params = new Map(outer.params);
  const declared = arrow.params.map((name) => {
    const plain = isPlainName(name) ? name : "item";
    const wanted = used.has(name) || plain.startsWith("_") ? plain : `_${plain}`;
    const printed = wanted === name && !RESERVED.has(name) ? name : freshName(outer, wanted);
    params.set(name, printed);
    return `${printed}: Loose`;
  });
  const printer = { ...outer, params };
  const body = printBody(arrow.body, printer);
  if (!printer.metered) return `(${declared.join(", ")}) =>${printer.space}${body}`;
  const payment = helperCall(printer, "spend", String(Math.ceil(arrow.params.length + stepsOf(arrow.body))));
  return `(${declared.join(", ")}) => (${payment.text}, ${body})`;
}

function printObject(node: NodeOf<"object">, printer: Printer): Code {
  const seen = new Set<string>();
  const entries = node.entries.map((entry) => {
    const value = printNode(entry.value, printer);
    if (entry.kind === "spread") return `...${listed(asOneOf(paid(printer, "fields", value)))}`;
    const name = entry.key.kind === "literal" ? String(entry.key.value) : undefined;
    // A computed key sets no prototype, and TypeScript lets it repeat.
    if (name === undefined || name === "__proto__" || seen.has(name)) {
      return `[${cast(paid(printer, "operand", printNode(entry.key, printer))).text}]: ${listed(value)}`;
    }
    seen.add(name);
    return `${isPlainName(name) ? name : quote(name)}: ${listed(value)}`;
  });
  return primary(entries.length > 0 ? `{ ${entries.join(`,${printer.space}`)} }` : "{}", "other");
}
