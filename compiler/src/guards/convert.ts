import type { BinaryOperator, LogicalOperator, Node, Spread } from "@rsa/schemas";
import type * as js from "acorn";
import { closest } from "../diagnostics/wording.ts";
import { convertCall } from "./convert-call.ts";
import { CONSTANTS, FUNCTIONS, NAMESPACES, SCOPE_NAMES } from "./library.ts";
import { forbidden, MAX_DEPTH, Rejection, tooDeep } from "./problem.ts";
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

const NOT_ALLOWED: Partial<Record<js.AnyNode["type"], [message: string, mend?: string]>> = {
  AssignmentExpression: ["A guard cannot assign.", "To compare, write ===."],
  UpdateExpression: ["A guard cannot change a value.", "Write + 1 or - 1."],
  SequenceExpression: ["A guard cannot use the comma operator.", "Join conditions with && or ||."],
  NewExpression: ["A guard cannot use new."],
  ThisExpression: ["A guard cannot use this."],
  AwaitExpression: ["A guard cannot await."],
  ImportExpression: ["A guard cannot import a module."],
  TaggedTemplateExpression: ["A guard cannot use a tagged template."],
  FunctionExpression: ["A guard cannot declare a function.", "Write an arrow, such as item => item.ok."],
  ArrowFunctionExpression: ["An arrow is not a value in a guard.", "Call it at once, or pass it as a callback."],
};

/** Globals that an author may reach for, which are no slip for a field of the payload. */
const HOST_NAMES = /^(process|require|module|global|globalThis|window|fetch|eval|console|[A-Z][a-z]+[A-Za-z]*|Intl)$/;

export function withoutParentheses(syntax: js.AnyNode): js.AnyNode {
  let inner = syntax;
  while (inner.type === "ParenthesizedExpression") inner = inner.expression;
  return inner;
}

/** Turns acorn's tree into the safe language, or throws a `Rejection` at the first thing outside it. */
export function convert(outer: js.AnyNode, parent: Site): Node {
  const syntax = withoutParentheses(outer);
  if (parent.depth >= MAX_DEPTH) throw tooDeep(syntax);
  const site: Site = { ...parent, depth: parent.depth + 1, iterated: false };
  const part = (child: js.AnyNode): Node => convert(child, site);
  switch (syntax.type) {
    case "Literal":
      return convertLiteral(syntax);
    case "Identifier":
      return convertName(syntax, site);
    case "TemplateLiteral": {
      const texts = syntax.quasis.map((quasi) => quasi.value.cooked ?? "");
      return { kind: "template", texts, values: syntax.expressions.map(part) };
    }
    case "ArrayExpression": {
      const items = syntax.elements.map((item) => {
        if (item) return convertItem(item, site);
        throw forbidden(syntax, "An array in a guard cannot have a hole.", "Remove the extra comma.");
      });
      return { kind: "array", items };
    }
    case "ObjectExpression":
      return { kind: "object", entries: syntax.properties.map((property) => convertEntry(property, site)) };
    case "MemberExpression":
      return convertMember(syntax, site);
    case "ChainExpression":
      return { kind: "chain", body: convert(syntax.expression, { ...site, iterated: parent.iterated }) };
    case "CallExpression":
      return convertCall(syntax, site, parent.iterated === true);
    case "UnaryExpression": {
      const { operator } = syntax;
      if (operator === "delete" || operator === "void") throw forbidden(syntax, `A guard cannot use ${operator}.`);
      return { kind: "unary", operator, operand: part(syntax.argument) };
    }
    case "BinaryExpression": {
      if (syntax.operator === "instanceof") {
        throw forbidden(syntax, "A guard cannot use instanceof.", "Use Array.isArray() or typeof.");
      }
      const operator: BinaryOperator = syntax.operator;
      return { kind: "binary", operator, left: part(syntax.left), right: part(syntax.right) };
    }
    case "LogicalExpression":
      return convertRun(operandsOf(syntax), syntax.operator, parent);
    case "ConditionalExpression": {
      const { test, consequent, alternate } = syntax;
      return { kind: "conditional", test: part(test), consequent: part(consequent), alternate: part(alternate) };
    }
    default:
      throw forbidden(syntax, ...(NOT_ALLOWED[syntax.type] ?? ["This is not part of the guard language."]));
  }
}

export function convertItem(syntax: js.AnyNode, site: Site): Node | Spread {
  if (syntax.type !== "SpreadElement") return convert(syntax, site);
  return { kind: "spread", value: convert(syntax.argument, { ...site, iterated: true }) };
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

function convertLiteral(syntax: js.Literal): Node {
  const { value, regex } = syntax;
  if (regex) return convertRegex(syntax, regex.pattern, regex.flags);
  if (value === Infinity) return { kind: "constant", name: "Infinity" };
  if (typeof value === "bigint") throw forbidden(syntax, "A guard cannot use a BigInt.", "Remove the n.");
  return { kind: "literal", value: value as string | number | boolean | null };
}

function convertRegex(syntax: js.Literal, pattern: string, flags: string): Node {
  let reason = "a repeated part matches the same text in two ways, which can take exponential time";
  try {
    if (growthOf(new RegExp(pattern, flags)) !== "exponential") return { kind: "regex", pattern, flags };
  } catch (error) {
    if (!(error instanceof SyntaxError)) {
      const help = "Use smaller counts, compare the text's length instead, or move it to a guardFunction.";
      throw new Rejection("limit-exceeded", syntax, "The regular expression is too large to check.", help);
    }
    reason = error.message;
  }
  const mend = reason.includes("exponential") ? "Give each repetition one reading: a+ and not (a+)+." : undefined;
  throw forbidden(syntax, `A guard cannot use this regular expression: ${reason}.`, mend);
}

function convertName(syntax: js.Identifier, site: Site): Node {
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

function convertConstant(syntax: js.AnyNode, name: string): Node {
  if (CONSTANTS.has(name)) return { kind: "constant", name };
  if (FUNCTIONS.has(name)) throw forbidden(syntax, `${name} is not a value in a guard.`, `Call it: ${name}(…).`);
  const mend = name === "Object.prototype" ? "To test for a field, use Object.hasOwn()." : undefined;
  throw forbidden(syntax, `A guard cannot use ${name}.`, mend);
}

function convertMember(syntax: js.MemberExpression, site: Site): Node {
  const name = libraryName(syntax, site);
  if (name) return convertConstant(syntax, name);
  const { property, computed, optional } = syntax;
  const object = convert(syntax.object, site);
  if (computed) return { kind: "member", object, key: convert(property, site), optional };
  const value = fixedKey(property, computed) ?? "";
  if (value === "constructor" || value === "__proto__") {
    const mend = `To read a field of that name, write ["${value}"].`;
    throw forbidden(property, `A guard cannot reach a prototype through .${value}.`, mend);
  }
  return { kind: "member", object, key: { kind: "literal", value }, optional };
}

function convertEntry(
  syntax: js.Property | js.SpreadElement,
  site: Site,
): Spread | { kind: "entry"; key: Node; value: Node } {
  if (syntax.type === "SpreadElement") return { kind: "spread", value: convert(syntax.argument, site) };
  const name = fixedKey(syntax.key, syntax.computed);
  if (name === "__proto__" && !syntax.computed) {
    throw forbidden(syntax.key, "A guard cannot set a prototype.", 'For a field of that name, write ["__proto__"].');
  }
  const key: Node = name === undefined ? convert(syntax.key, site) : { kind: "literal", value: name };
  return { kind: "entry", key, value: convert(syntax.value, site) };
}

function operandsOf(syntax: js.LogicalExpression): js.AnyNode[] {
  const operands: js.AnyNode[] = [];
  let left: js.AnyNode = syntax;
  for (; left.type === "LogicalExpression" && left.operator === syntax.operator; left = left.left) {
    operands.push(left.right);
  }
  return [left, ...operands.reverse()];
}

/** `a && b && c` means the same however it is grouped, so a long run is split in halves and stays shallow. */
function convertRun(operands: js.AnyNode[], operator: LogicalOperator, parent: Site): Node {
  const [only] = operands;
  if (only && operands.length === 1) return convert(only, parent);
  const site: Site = { ...parent, depth: parent.depth + 1, iterated: false };
  const split = operands.length > 16 ? operands.length >> 1 : operands.length - 1;
  const left = convertRun(operands.slice(0, split), operator, site);
  return { kind: "logical", operator, left, right: convertRun(operands.slice(split), operator, site) };
}
