import type { Node } from "@rsa/schemas";
import { TESTS } from "../library.ts";
import { type NodeOf, pathOf } from "../walk.ts";
import {
  asOneOf,
  atLeast,
  type Code,
  freshName,
  helperCall,
  isPlainName,
  listed,
  type Printer,
  paid,
  primary,
  quote,
  RANK,
  type StaticType,
  unnarrowed,
} from "./printer.ts";

type Link = NodeOf<"member" | "method">;

const SCOPE_OBJECT = /^(payload|context|event|event\.payload)$/;
const EACH_KIND_OF_VALUE: object[] = [{}, [], Object(""), Object(0), Object(true), /./];

/** The common functions of one argument, which need no cast. */
const SIGNATURES: [name: RegExp, takes: "anything" | StaticType, returns: StaticType][] = [
  [/^(Boolean|Array\.isArray|Number\.is\w+)$/, "anything", "boolean"],
  [/^Number$/, "anything", "number"],
  [/^String$/, "anything", "string"],
  [/^Math\.(abs|ceil|floor|round|sign|sqrt|trunc)$/, "number", "number"],
  [/^(Number\.)?parse(Int|Float)$/, "string", "number"],
  [/^Object\.(keys|values|entries)$/, "loose", "list"],
  [/^JSON\.parse$/, "string", "loose"],
];

/** Whether a key can only name data, and never a prototype or one of its functions. */
export function isDataKey(key: Node, object: Node, printer: Printer): boolean {
  if (key.kind === "unary") return key.operator !== "typeof";
  if (key.kind === "binary") return key.operator !== "+";
  if (key.kind !== "literal") return false;
  const path = pathOf(object) ?? [];
  const isScopeObject = SCOPE_OBJECT.test(path.join(".")) && !printer.params.has(path[0] ?? "");
  const name = String(key.value);
  const owners = isScopeObject ? [{}] : EACH_KIND_OF_VALUE;
  return name !== "__proto__" && owners.every((owner) => typeof Reflect.get(owner, name) !== "function");
}

export function printBuiltin({ name, args }: NodeOf<"builtin">, printer: Printer): Code {
  if (printer.metered && !TESTS.has(name))
    return helperCall(printer, "callBuiltin", name, `[${printer.list(args, printer)}]`);
  const [only] = args;
  const [, takes, returns] = SIGNATURES.find(([pattern]) => pattern.test(name)) ?? [];
  if (takes && returns && args.length === 1 && only && only.kind !== "spread" && only.kind !== "arrow") {
    const code = printer.node(only, printer);
    const arg = name === "Array.isArray" ? unnarrowed(code) : takes === "anything" ? code : asOneOf(code, takes);
    return primary(`${name}(${arg.text})`, returns);
  }
  return primary(`${name.replace(/^\w+/, "($& as Loose)")}(${printer.list(args, printer)})`, "loose");
}

/** A run of members and method calls, such as `payload.a?.b.trim()`. */
export function printChain(node: Node, printer: Printer): Code {
  const links: Link[] = [];
  let base = node;
  for (; base.kind === "member" || base.kind === "method"; base = base.object) links.unshift(base);
  return printLinks(printer.node(base, printer), links, printer);
}

function needsHelper(link: Link, printer: Printer): boolean {
  return link.kind === "method" ? printer.metered : !isDataKey(link.key, link.object, printer);
}

function printLinks(base: Code, links: Link[], printer: Printer): Code {
  const [link, ...rest] = links;
  if (!link) return base;
  const isOptional = link.optional || (link.kind === "method" && link.optionalCall);
  if (!isOptional || !links.some((later) => needsHelper(later, printer))) {
    return printLinks(printLink(base, link, printer), rest, printer);
  }
  // A helper's call cannot stand in an optional chain, so the short circuit is spelled out.
  const value = freshName(printer, "value");
  const stopsAtMethod = !link.optional && link.kind === "method";
  const required: Link = stopsAtMethod ? { ...link, optionalCall: false } : { ...link, optional: false };
  const { text } = printLinks(primary(value, "loose"), [required, ...rest], printer);
  const tested = stopsAtMethod ? `${value}.${link.name}` : value;
  const body = `(${tested} == null ? undefined :${printer.space}${text})`;
  return primary(`((${value}: Loose): Loose =>${printer.space}${body})(${base.text})`, "loose");
}

function printLink(object: Code, link: Link, printer: Printer): Code {
  const owner = atLeast(RANK.primary, asOneOf(object));
  const dot = link.optional ? "?." : ".";
  if (link.kind === "method") {
    const args = printer.list(link.args, printer);
    if (printer.metered) return helperCall(printer, "callMethod", listed(object), quote(link.name), `[${args}]`);
    if (isTypedTest(link)) return primary(`${object.text}.${link.name}(${args})`, "boolean");
    return primary(`${owner}${dot}${link.name}${link.optionalCall ? "?." : ""}(${args})`, "loose");
  }
  const key = printer.node(link.key, printer);
  if (needsHelper(link, printer))
    return helperCall(printer, "field", listed(object), listed(paid(printer, "operand", key)));
  const name = link.key.kind === "literal" ? link.key.value : undefined;
  if (name === "length" && !link.optional && (object.type === "list" || object.type === "string")) {
    return primary(`${atLeast(RANK.primary, object)}.length`, "number");
  }
  if (typeof name === "string" && isPlainName(name)) return primary(`${owner}${dot}${name}`, "loose");
  return primary(`${owner}${link.optional ? dot : ""}[${asOneOf(key, "number", "string").text}]`, "loose");
}

/** `["a", "b"].includes(payload.x)` and `/a/.test(payload.x)` are common, and need no cast. */
function isTypedTest({ object, name, args, optional, optionalCall }: NodeOf<"method">): boolean {
  const [only] = args;
  const path = only && args.length === 1 ? pathOf(only) : undefined;
  if (!path || optional || optionalCall) return false;
  if (object.kind === "regex") return name === "test";
  const isWord = (item: { kind: string; value?: unknown }): boolean => item.kind === "literal" && item.value !== null;
  return name === "includes" && object.kind === "array" && object.items.length > 0 && object.items.every(isWord);
}
