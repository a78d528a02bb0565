import type { Node } from "@rsa/schemas";
import type * as js from "acorn";
import { closest } from "../model/wording.ts";
import { CONSTANTS, FUNCTIONS, NAMESPACES, SCOPE_NAMES } from "./library.ts";
import { forbidden, Rejection } from "./problem.ts";
import { growthOf } from "./regex-check.ts";

/** Where in an expression the conversion stands. */
export interface Site {
  names: readonly string[];
  /** The parameters of the enclosing arrows. */
  params: readonly string[];
  depth: number;
  /** Whether the value here is spread or copied at once, so that it may be an iterator. */
  iterated?: boolean;
}

/** Globals that an author may reach for, which are no slip for a field of the payload. */
const HOST_NAMES = /^(process|require|module|global|globalThis|window|fetch|eval|console|[A-Z][a-z]+[A-Za-z]*|Intl)$/;

export function withoutParentheses(syntax: js.AnyNode): js.AnyNode {
  let inner = syntax;
  while (inner.type === "ParenthesizedExpression") inner = inner.expression;
  return inner;
}

/** The key of `a.b`, `a["b"]` or `{ b: 1 }`. */
export function fixedKey(key: js.AnyNode, computed: boolean): string | undefined {
  if (key.type === "Identifier") return computed ? undefined : key.name;
  return key.type === "Literal" && !key.regex ? String(key.value) : undefined;
}

/** `Math.max` or `Number`, unless a parameter hides the name. What it names may not exist. */
export function libraryName(outer: js.AnyNode, site: Site): string | undefined {
  const syntax = withoutParentheses(outer);
  if (syntax.type === "Identifier") {
    const known = NAMESPACES.has(syntax.name) || FUNCTIONS.has(syntax.name);
    return known && !site.params.includes(syntax.name) ? syntax.name : undefined;
  }
  if (syntax.type !== "MemberExpression" || withoutParentheses(syntax.object).type !== "Identifier") return undefined;
  const owner = libraryName(syntax.object, site);
  const key = fixedKey(syntax.property, syntax.computed);
  return owner && key !== undefined ? `${owner}.${key}` : undefined;
}

export function convertLiteral(syntax: js.Literal): Node {
  const { value, regex } = syntax;
  if (regex) return convertRegex(syntax, regex.pattern, regex.flags);
  if (value === Infinity) return { kind: "constant", name: "Infinity" };
  if (typeof value === "bigint") throw forbidden(syntax, "A guard cannot use a BigInt.", "Remove the n.");
  return { kind: "literal", value: value as string | number | boolean | null };
}

function convertRegex(syntax: js.Literal, pattern: string, flags: string): Node {
  const refusal = (reason: string, mend?: string): Rejection =>
    forbidden(syntax, `A guard cannot use this regular expression: ${reason}.`, mend);
  try {
    if (growthOf(new RegExp(pattern, flags)) !== "exponential") return { kind: "regex", pattern, flags };
  } catch (error) {
    if (error instanceof SyntaxError) throw refusal(error.message);
    const help = "Use smaller counts, compare the text's length instead, or move it to a guardFunction.";
    throw new Rejection("limit-exceeded", syntax, "The regular expression is too large to check.", help);
  }
  const reason = "a repeated part matches the same text in two ways, which can take exponential time";
  throw refusal(reason, "Give each repetition one reading: a+ and not (a+)+.");
}

export function convertName(syntax: js.Identifier, site: Site): Node {
  const { name } = syntax;
  if (site.params.includes(name) || site.names.includes(name)) return { kind: "name", name };
  if (libraryName(syntax, site) || CONSTANTS.has(name)) return convertConstant(syntax, name);
  const inScope = `The names in scope are: ${site.names.join(", ")}.`;
  const isField = !HOST_NAMES.test(name) && !SCOPE_NAMES.includes(name);
  const owners = site.names.filter((owner) => isField && (owner === "payload" || owner === "context"));
  const asField = owners.map((owner) => `${owner}.${name}`);
  const slip = closest(name, [...site.params, ...site.names, ...NAMESPACES, "true", "false", "null", "undefined"]);
  const meant = (slip ? [slip, ...asField.slice(0, 1)] : asField).join(" or ");
  throw forbidden(syntax, `The name "${name}" is not in scope.`, meant ? `Did you mean ${meant}? ${inScope}` : inScope);
}

export function convertConstant(syntax: js.AnyNode, name: string): Node {
  if (CONSTANTS.has(name)) return { kind: "constant", name };
  if (FUNCTIONS.has(name)) throw forbidden(syntax, `${name} is not a value in a guard.`, `Call it: ${name}(…).`);
  const mend = name === "Object.prototype" ? "To test for a field, use Object.hasOwn()." : undefined;
  throw forbidden(syntax, `A guard cannot use ${name}.`, mend);
}
