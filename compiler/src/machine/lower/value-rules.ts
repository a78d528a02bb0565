// What a rule for a field or a variable means, in the guard language.

import { type FieldRule, type Json, jsonTypeOf, type Node, type ValueRule } from "@rsa/schemas";
import {
  allOf,
  anyOf,
  binary,
  call,
  equals,
  hasType,
  isOneOf,
  literal,
  member,
  PAYLOAD,
  withEach,
} from "../guards/build.ts";
import { evaluate } from "../guards/evaluate.ts";
import { describeRule } from "../model/describe-rule.ts";
import { onPattern } from "../model/patterns.ts";

/** One thing that a rule asks of the value itself, and how to say so where it does not hold. */
type Test = { ast: Node; demand(value: Json): string };

const isPrimitive = (value: Json): boolean => value !== Object(value);

function testsOf(node: Node, { type, integer, const: only, enum: options, min, max, pattern }: ValueRule): Test[] {
  const typed =
    (demand: string) =>
    (value: Json): string =>
      jsonTypeOf(value) === type ? demand : `be of type ${integer ? "integer" : type}, not ${jsonTypeOf(value)}`;
  const tests: Test[] = [];
  if (only !== undefined) tests.push({ ast: equals(node, only), demand: typed(`be ${JSON.stringify(only)}`) });
  if (options) {
    const ast = options.every(isPrimitive) ? isOneOf(node, options) : anyOf(options.map((one) => equals(node, one)));
    tests.push({ ast, demand: () => `be one of ${options.map((one) => JSON.stringify(one)).join(", ")}` });
  }
  if (tests.length === 0) {
    const ast = integer ? call("Number.isInteger", node) : hasType(node, type);
    tests.push({ ast, demand: typed("be a whole number") });
  }
  const size = type === "number" ? node : member(node, "length");
  const demand = (bound: string) => (value: Json) =>
    typeof value === "number"
      ? `be ${bound}, not ${value}`
      : `have a length of ${bound}, not ${(value as Json[]).length}`;
  if (min !== undefined) tests.push({ ast: binary(size, ">=", literal(min)), demand: demand(`at least ${min}`) });
  if (max !== undefined) tests.push({ ast: binary(size, "<=", literal(max)), demand: demand(`at most ${max}`) });
  if (pattern !== undefined) tests.push({ ast: onPattern(pattern, "test", node), demand: () => `match /${pattern}/` });
  return tests;
}

/** True where the value of `node` obeys the rule. */
export function obeys(node: Node, rule: ValueRule | FieldRule, depth = 1): Node {
  const { items, fields = {} } = rule;
  const name = depth === 1 ? "item" : `item${depth}`;
  const fits = allOf([
    ...testsOf(node, rule).map(({ ast }) => ast),
    ...(items ? [withEach(node, "every", [name], obeys({ kind: "name", name }, items, depth + 1))] : []),
    ...Object.entries(fields).map(([key, inner]) => obeys(member(node, key), inner, depth)),
  ]);
  return isOptional(rule) ? anyOf([binary(node, "===", literal(undefined)), fits]) : fits;
}

const isOptional = (rule: ValueRule | FieldRule): boolean => "required" in rule && !rule.required;

const ownTests = new WeakMap<ValueRule, Test[]>();

/** Each way in which a value breaks a rule, under the path at which it does. */
export function faultsOf(path: string, value: Json | undefined, rule: ValueRule | FieldRule): string[] {
  if (value === undefined) return isOptional(rule) ? [] : [`${path} is missing (${describeRule(rule, "shape")})`];
  const tests = ownTests.get(rule) ?? testsOf(PAYLOAD, rule);
  ownTests.set(rule, tests);
  const failed = tests.find((test) => !(evaluate(test, { payload: value as never }) as { value?: unknown }).value);
  if (failed) return [`${path} must ${failed.demand(value)}`];
  const { items, fields = {} } = rule;
  const own = (key: string): Json | undefined => Object.getOwnPropertyDescriptor(value, key)?.value;
  return [
    ...(items ? (value as Json[]).flatMap((item, index) => faultsOf(`${path}[${index}]`, item, items)) : []),
    ...Object.entries(fields).flatMap(([key, inner]) => faultsOf(`${path}.${key}`, own(key), inner)),
  ];
}

const FAULTS_NAMED = 10;

export function listFaults(faults: string[]): string {
  const more = faults.length - FAULTS_NAMED;
  return (more > 1 ? [...faults.slice(0, FAULTS_NAMED), `and ${more} more`] : faults).join("; ");
}
