import type { Argument, Arrow, BinaryOperator, LogicalOperator, Node, Spread } from "@rsa/schemas";
import type * as js from "acorn";
import { closest } from "../model/wording.ts";
import { member } from "./build.ts";
import {
  convertConstant,
  convertLiteral,
  convertName,
  fixedKey,
  libraryName,
  type Site,
  withoutParentheses,
} from "./convert-leaf.ts";
import { bind, namesIn } from "./convert-parameters.ts";
import { callbackPosition, FUNCTIONS, ITERATORS, LOOPS, METHODS, MUTATORS, UNARY_FUNCTIONS } from "./library.ts";
import { forbidden, MAX_DEPTH, tooDeep } from "./problem.ts";
import { nodesOf } from "./walk.ts";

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

const INSTEAD = new Map([
  ["push", "Use concat()."],
  ["unshift", "Use concat()."],
  ["forEach", "Use every() or some()."],
  ["contains", "Use includes()."],
  ["localeCompare", "It depends on the machine's locale: compare with < and >."],
  ["toLocaleLowerCase", "It depends on the machine's locale: use toLowerCase()."],
  ["toLocaleUpperCase", "It depends on the machine's locale: use toUpperCase()."],
  ["Math.random", "A guard gives the same answer each time."],
  ["Object.assign", "Use a spread: { ...a, ...b }."],
]);

/** Calls whose result is an array that nothing else holds. */
const MAKES_ARRAY =
  /^(Array(\.from|\.of)?|Object\.(keys|values|entries)|concat|fill|filter|flat|flatMap|map|match|reverse|slice|sort|split|toReversed|toSorted|toSpliced|with)$/;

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

function convertItem(syntax: js.AnyNode, site: Site): Node | Spread {
  if (syntax.type !== "SpreadElement") return convert(syntax, site);
  return { kind: "spread", value: convert(syntax.argument, { ...site, iterated: true }) };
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
  return member(object, value, optional);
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

function convertCall(syntax: js.CallExpression, site: Site, iterated: boolean): Node {
  const callee = withoutParentheses(syntax.callee);
  if (callee.type === "ArrowFunctionExpression") {
    const arrow = convertArrow(callee, site);
    return { kind: "apply", arrow, args: syntax.arguments.map((arg) => convertItem(arg, site)) };
  }
  const name = libraryName(callee, site);
  if (name) {
    if (!FUNCTIONS.has(name)) throw forbidden(callee, `A guard cannot call ${name}().`, insteadOf(name, FUNCTIONS));
    return { kind: "builtin", name, args: convertArguments(syntax, name, site) };
  }
  if (callee.type === "MemberExpression") return convertMethod(syntax, callee, site, iterated);
  if (callee.type !== "Identifier") convert(callee, site);
  throw forbidden(callee, `A guard cannot call ${callee.type === "Identifier" ? `${callee.name}()` : "a value"}.`);
}

function convertMethod(syntax: js.CallExpression, callee: js.MemberExpression, site: Site, iterated: boolean): Node {
  const object = convert(callee.object, site);
  const { property } = callee;
  const name = fixedKey(property, callee.computed);
  if (name === undefined) throw forbidden(property, "A guard cannot compute the name of a method.");
  if (!METHODS.has(name)) throw forbidden(property, `A guard cannot call .${name}().`, insteadOf(name, METHODS));
  if (MUTATORS.has(name) && !isNewArray(object)) {
    throw forbidden(property, `.${name}() would change the array.`, `Use ${MUTATORS.get(name)}.`);
  }
  if (ITERATORS.has(name) && !iterated) {
    const mend = `Spread it: [...value.${name}()]${name === "matchAll" ? "" : `, or use Object.${name}(value)`}.`;
    throw forbidden(property, `.${name}() gives an iterator, which is not a value in a guard.`, mend);
  }
  const args = convertArguments(syntax, name, site);
  return { kind: "method", object, name, args, optional: callee.optional, optionalCall: syntax.optional };
}

function insteadOf(name: string, allowed: ReadonlySet<string>): string | undefined {
  const slip = closest(name, allowed);
  return INSTEAD.get(name) ?? (slip && `Did you mean ${slip}()?`);
}

function isNewArray(node: Node): boolean {
  return node.kind === "array" || ((node.kind === "method" || node.kind === "builtin") && MAKES_ARRAY.test(node.name));
}

function convertArguments(call: js.CallExpression, name: string, site: Site): Argument[] {
  const position = call.arguments[0]?.type === "SpreadElement" ? undefined : callbackPosition(name);
  const args = call.arguments.map((outer, index): Argument => {
    const syntax = withoutParentheses(outer);
    if (index !== position) return convertItem(syntax, { ...site, iterated: name === "Array.from" && index === 0 });
    if (syntax.type === "ArrowFunctionExpression") return convertArrow(syntax, site);
    const builtin = libraryName(syntax, site);
    if (!builtin || !UNARY_FUNCTIONS.has(builtin)) return convertItem(syntax, site);
    const body: Node = { kind: "builtin", name: builtin, args: [{ kind: "name", name: "item" }] };
    return { kind: "arrow", params: ["item"], body };
  });
  if (LOOPS.has(name) && args[0]?.kind !== "arrow") {
    throw forbidden(call.arguments[0] ?? call, `.${name}() needs an arrow.`, `Write .${name}(item => …).`);
  }
  return args;
}

function convertArrow(syntax: js.ArrowFunctionExpression, site: Site): Arrow {
  if (syntax.async) throw forbidden(syntax, "An arrow in a guard cannot be async.");
  if (syntax.body.type === "BlockStatement") {
    throw forbidden(syntax.body, "An arrow in a guard cannot have a block.", "Write item => item.ok, without braces.");
  }
  const names = syntax.params.flatMap((param) => namesIn(param, site.depth));
  // Each pattern becomes one more arrow around the body.
  const depth = site.depth + 1 + 2 * names.filter((name) => name === undefined).length;
  const params = [...site.params, ...names.filter((name) => name !== undefined)];
  const body = convert(syntax.body, { ...site, params, depth });
  const taken = new Set([...params, ...nodesOf(body).flatMap((node) => (node.kind === "name" ? [node.name] : []))]);
  return bind(syntax.params, body, taken);
}
