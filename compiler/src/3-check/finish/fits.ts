// Whether an assigned value obeys its variable's rule, as far as the rules of what it is made from tell.

import { type Argument, type Json, jsonTypeOf, type Node, type ValueRule } from "@rsa/schemas";
import { allOf, anyOf, binary, call, literal } from "../../machine/guards/build.ts";
import { type Need, passing } from "../../machine/guards/needs.ts";
import { faultsOf, obeys } from "../../machine/lower/value-rules.ts";
import { isTime } from "../deadlines.ts";
import { isComparison } from "../logic/comparisons.ts";
import { constantOf, isNode, THROWS } from "../logic/syntax.ts";
import type { Passage } from "./conditions.ts";

/** The rule that a context key is known to obey. */
export type KeyRules = (key: string) => ValueRule | undefined;

const [TEXT, FLAG]: [ValueRule, ValueRule] = [{ type: "string" }, { type: "boolean" }];
const isPlain = (rule: ValueRule | undefined): rule is ValueRule => !!rule && !["array", "object"].includes(rule.type);
const optionsOf = (rule: ValueRule): Json[] | undefined => (rule.const === undefined ? rule.enum : [rule.const]);

/** A constant as it would be stored. */
function storedConstant(node: Node): { value?: Json } | undefined {
  const constant = constantOf(node);
  return constant && (constant.value === THROWS ? {} : JSON.parse(JSON.stringify(constant)));
}

/** A rule that the expression's value is sure to obey. Undefined also where it may throw. */
export function ruleOf(node: Argument, keys: KeyRules): ValueRule | undefined {
  if (!isNode(node)) return undefined;
  const { value } = storedConstant(node) ?? {};
  if (typeof value === "number")
    return { type: "number", min: value, max: value, ...(Number.isInteger(value) && { integer: true }) };
  if (value !== undefined) return { type: jsonTypeOf(value), const: value };
  const of = (part: Argument): ValueRule | undefined => ruleOf(part, keys);
  switch (node.kind) {
    case "chain":
      return of(node.body);
    case "member": {
      if (node.key.kind !== "literal") return undefined;
      const key = String(node.key.value);
      if (node.object.kind === "name") return node.object.name === "context" ? keys(key) : undefined;
      const { type, min = 0, max, fields = {} } = of(node.object) ?? {};
      if (key === "length" && (type === "string" || type === "array"))
        return { type: "number", integer: true, min, max };
      return Object.hasOwn(fields, key) && fields[key]?.required ? fields[key] : undefined;
    }
    case "template":
      return node.values.every((part) => isPlain(of(part))) ? { ...TEXT, min: node.texts.join("").length } : undefined;
    case "unary":
      return node.operator === "!" && of(node.operand) ? FLAG : undefined;
    case "logical": {
      const [left, right] = [of(node.left), of(node.right)];
      return isPlain(left) && left.type === right?.type ? { type: left.type } : undefined;
    }
    case "binary":
      return ruleOfBinary(node.operator, of(node.left), of(node.right));
    case "builtin": {
      const args = node.args.map(of);
      if (args.length === 0 || !args.every(isPlain)) return undefined;
      if (node.name === "String" || node.name === "Boolean") return node.name === "String" ? TEXT : FLAG;
      if (!/^Math\.(min|max|abs|floor|ceil|round)$/.test(node.name) || args.some(({ type }) => type !== "number"))
        return undefined;
      const isWhole = /floor|ceil|round/.test(node.name) || args.every(({ integer }) => integer);
      const mins = args.map(({ min = -Infinity }) => min);
      const maxes = args.map(({ max = Infinity }) => max);
      const pick = { "Math.min": Math.min, "Math.max": Math.max }[node.name];
      return { type: "number", ...(isWhole && { integer: true }), min: pick?.(...mins), max: pick?.(...maxes) };
    }
    case "method": {
      const { type, items, max } = of(node.object) ?? {};
      if ((type !== "string" && type !== "array") || !node.args.every((arg) => isPlain(of(arg)))) return undefined;
      if (node.name === "slice") return { type, items, max };
      if (node.name === "includes") return FLAG;
      if (type === "array") return undefined;
      if (node.name === "split") return { type: "array", items: TEXT };
      return /^(trim.*|to(Lower|Upper)Case)$/.test(node.name)
        ? TEXT
        : /^(starts|ends)With$/.test(node.name)
          ? FLAG
          : undefined;
    }
    default:
      return undefined;
  }
}

function ruleOfBinary(operator: string, left?: ValueRule, right?: ValueRule): ValueRule | undefined {
  if (!isPlain(left) || !isPlain(right)) return undefined;
  if (isComparison(operator)) return FLAG;
  if (operator === "+" && [left.type, right.type].includes("string")) return TEXT;
  if (left.type !== "number" || right.type !== "number" || !["+", "-", "*"].includes(operator)) return undefined;
  const number: ValueRule = { type: "number", ...(left.integer && right.integer && { integer: true }) };
  if (operator === "*") return number;
  const [{ min: a = -Infinity, max: b = Infinity }, { min: c = -Infinity, max: d = Infinity }] = [left, right];
  return operator === "+" ? { ...number, min: a + c, max: b + d } : { ...number, min: a - d, max: b - c };
}

/** Whether every value that obeys `inner` obeys `outer`. */
export function implies(inner: ValueRule | undefined, outer: ValueRule): boolean {
  const options = inner && optionsOf(inner);
  if (options) return options.every((option) => faultsOf("", option, outer).length === 0);
  if (inner?.type !== outer.type || optionsOf(outer) || (outer.integer && !inner.integer)) return false;
  if (outer.pattern !== undefined && outer.pattern !== inner.pattern) return false;
  const { min = inner.type === "number" ? -Infinity : 0, max = Infinity, items, fields = {} } = inner;
  const hasFields = Object.entries(outer.fields ?? {}).every(
    ([key, rule]) =>
      Object.hasOwn(fields, key) && (fields[key]?.required || !rule.required) && implies(fields[key], rule),
  );
  return (
    min >= (outer.min ?? min) && max <= (outer.max ?? max) && hasFields && (!outer.items || implies(items, outer.items))
  );
}

function surelyFits(node: Node, rule: ValueRule | undefined, keys: KeyRules): boolean {
  const constant = storedConstant(node);
  if (constant) return constant.value !== undefined && (!rule || faultsOf("", constant.value, rule).length === 0);
  const fits = (part: Node, inner?: ValueRule): boolean => surelyFits(part, inner, keys);
  if (node.kind === "conditional") return fits(node.test) && fits(node.consequent, rule) && fits(node.alternate, rule);
  const isOpen = !rule || (rule.type === node.kind && !optionsOf(rule));
  if (node.kind === "array" && isOpen) {
    const { items, min = 0, max } = rule ?? {};
    const singles = node.items.filter(isNode).length;
    const hasRoom = max === undefined || (singles === node.items.length && singles <= max);
    const itemFits = (item: Argument): boolean =>
      item.kind === "spread" ? fits(item.value, { type: "array", items }) : fits(item as Node, items);
    return singles >= min && hasRoom && node.items.every(itemFits);
  }
  if (node.kind === "object" && isOpen) {
    const fields = new Map(Object.entries(rule?.fields ?? {}));
    const keyOf = (entry: (typeof node.entries)[number]): string | undefined =>
      entry.kind === "entry" && entry.key.kind === "literal" ? String(entry.key.value) : undefined;
    const given = node.entries.map(keyOf);
    const isWhole = [...fields].every(([key, { required }]) => !required || given.includes(key));
    return (
      isWhole && node.entries.every(({ value }, at) => given[at] !== undefined && fits(value, fields.get(given[at])))
    );
  }
  return rule ? implies(ruleOf(node, keys), rule) : ruleOf(node, keys) !== undefined;
}

/** What must hold for a value to be stored in a variable with this rule. */
function needsToFit(node: Node, rule: ValueRule, keys: KeyRules): Need[] {
  if (surelyFits(node, rule, keys)) return [];
  if (storedConstant(node)) return [passing(literal(false))];
  const { min, max, ...unbounded } = rule;
  if (rule.type !== "number") return [passing(obeys(node, rule))];
  if (!surelyFits(node, unbounded, keys)) return [obeys(node, rule), call("Number.isFinite", node)].map(passing);
  // The prover knows no arithmetic, so a whole step is moved over to the bound.
  const own = ruleOf(node, keys);
  const step =
    own?.integer && node.kind === "binary" && node.operator !== "*" ? storedConstant(node.right)?.value : undefined;
  const [subject, shift] =
    node.kind === "binary" && typeof step === "number" ? [node.left, node.operator === "+" ? -step : step] : [node, 0];
  return [
    ...(min === undefined || (own?.min ?? -Infinity) >= min ? [] : [binary(subject, ">=", literal(min + shift))]),
    ...(max === undefined || (own?.max ?? Infinity) <= max ? [] : [binary(subject, "<=", literal(max + shift))]),
  ].map(passing);
}

/** Each number in this range is a time. */
const MILLISECONDS: ValueRule = { type: "number", min: 0, max: Date.UTC(10_000, 0) - 1 };

/** What is enough for a value to give a deadline a time. */
function needsToBeTime(node: Node, keys: KeyRules): Need[] {
  if (ruleOf(node, keys)?.type !== "number" || storedConstant(node)) return [isTime(node)];
  const bounds = needsToFit(node, MILLISECONDS, keys).map((need) => need.node);
  return bounds.length === 0 ? [] : [passing(anyOf([allOf(bounds), isTime(node).node]))];
}

/** What is enough for a move not to be refused for the values that it stores, or for its deadlines. */
export function needsToMove({ stored, times }: Passage, keys: KeyRules): Need[] {
  return [
    ...stored.flatMap(([node, rule]) => needsToFit(node, rule, keys)),
    ...times.flatMap((node) => needsToBeTime(node, keys)),
  ];
}
