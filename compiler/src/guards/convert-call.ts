import type { Argument, Arrow, Node, Spread } from "@rsa/schemas";
import type * as js from "acorn";
import { closest } from "../diagnostics/wording.ts";
import { convert, convertItem, fixedKey, libraryName, type Site, withoutParentheses } from "./convert.ts";
import { callbackPosition, FUNCTIONS, ITERATORS, LOOPS, METHODS, MUTATORS, UNARY_FUNCTIONS } from "./library.ts";
import { forbidden, MAX_DEPTH, tooDeep } from "./problem.ts";
import { nodesOf } from "./walk.ts";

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

export function convertCall(syntax: js.CallExpression, site: Site, iterated: boolean): Node {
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

/** The names that a parameter binds, with `undefined` for each pattern on the way to them. */
function namesIn(param: js.AnyNode | null, depth: number): (string | undefined)[] {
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
function bind(patterns: (js.AnyNode | null)[], inner: Node, taken: Set<string>): Arrow {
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
      const args = properties.map(({ key, computed }): Node => {
        const value = fixedKey(key, computed) ?? "";
        return { kind: "member", object, key: { kind: "literal", value }, optional: false };
      });
      const values = properties.map(({ value }) => value);
      body = { kind: "apply", arrow: bind(values, body, taken), args };
    }
    return name;
  });
  return { kind: "arrow", params, body };
}
