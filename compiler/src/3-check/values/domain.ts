// What the checker knows of one variable at one point of a run.

import type { Json, Node, Variable } from "@rsa/schemas";
import { binary, CONTEXT, literal, member } from "../../machine/guards/build.ts";
import { type Need, passing } from "../../machine/guards/needs.ts";
import { nodesOf, pathOf } from "../../machine/guards/walk.ts";
import { faultsOf, obeys } from "../../machine/lower/value-rules.ts";
import { isComparison } from "../logic/comparisons.ts";
import { constantOf } from "../logic/syntax.ts";

/** Any value that the rule allows. */
export const ANY = Symbol("any");
/** A number beyond the variable's horizon. */
export const ABOVE = Symbol("above");
export const BELOW = Symbol("below");

export type Value = string | number | boolean | null | typeof ANY | typeof ABOVE | typeof BELOW;

/** By variable. One that is left out is `ANY`. */
export type Values = ReadonlyMap<string, Value>;

export const isKnown = (value: Value | undefined): value is Exclude<Value, symbol> =>
  value !== undefined && typeof value !== "symbol";

/** A range of whole numbers up to this size is followed value by value, as an enum is. */
const WIDEST_RANGE = 64;
/** How far a counter is followed past its constants, where it is not merely compared with them. */
const SLACK = 16;

/** A counter is followed all the way to a `min` or a `max` of up to this size. */
const FARTHEST_LIMIT = 256;

export const isField = (node: Node, name: string): boolean => pathOf(node)?.join(".") === `context.${name}`;

/** What `name + 1` and the like add. */
export function stepOf(name: string, node: Node): number | undefined {
  if (node.kind !== "binary") return undefined;
  const { left, operator, right } = node;
  const step = isField(left, name)
    ? constantOf(right)?.value
    : isField(right, name) && operator === "+" && constantOf(left)?.value;
  if (typeof step !== "number") return undefined;
  return operator === "+" ? step : operator === "-" ? -step : undefined;
}

export function magnitudesIn(node: Node): number[] {
  return nodesOf(node).flatMap((part) =>
    part.kind === "literal" && typeof part.value === "number" ? Math.abs(part.value) : [],
  );
}

/**
 * The values of one variable. Beyond a bound, its horizon, no guard tells numbers apart, so even a counter has
 * finitely many.
 */
export class Domain {
  readonly name: string;
  /** All its values, if they are few. */
  readonly options: Value[] | undefined;
  readonly #rule: Variable;
  readonly #horizon: number;
  readonly #isWhole: boolean;

  /** `assigned` are its own values, `readers` the other expressions that read it, and `widest` the skill's largest constant. */
  constructor(name: string, rule: Variable, assigned: Node[], readers: Node[], widest: number) {
    this.name = name;
    this.#rule = rule;
    this.options = optionsOf(rule);
    const uses = readers.flatMap((node) => nodesOf(node));
    const reads = uses.filter((part) => part.kind === "member" && isField(part, name));
    const bounds = uses.flatMap((part) => {
      if (part.kind !== "binary" || !isComparison(part.operator)) return [];
      const bound = isField(part.left, name)
        ? constantOf(part.right)?.value
        : isField(part.right, name) && constantOf(part.left)?.value;
      return typeof bound === "number" ? Math.abs(bound) : [];
    });
    const steps = assigned.map((node) => stepOf(name, node) ?? constantOf(node)?.value);
    const limits = [rule.min, rule.max].filter((limit) => Math.abs(limit ?? 0) <= FARTHEST_LIMIT);
    const known = [rule.initial, ...(this.options ?? []), ...limits, ...steps].filter(
      (value) => typeof value === "number",
    );
    const slack = reads.length > bounds.length ? [widest + SLACK] : [];
    this.#horizon = [...bounds, ...known, ...slack].reduce((most, value) => Math.max(most, Math.abs(value)), 0);
    this.#isWhole = rule.integer ?? (!rule.input && [rule.initial, ...steps].every(Number.isInteger));
  }

  /** What is known of a value once it is stored. Undefined if it breaks the rule. */
  stored(result: unknown): Value | undefined {
    const { value } = JSON.parse(JSON.stringify({ value: result })) as { value?: Json };
    if (faultsOf(this.name, value, this.#rule).length > 0) return undefined;
    if (typeof value === "number" && Math.abs(value) > this.#horizon) return value > 0 ? ABOVE : BELOW;
    return value !== Object(value) ? (value as Value) : ANY;
  }

  /** What a number beyond the horizon may be after this step. */
  stepped(value: typeof ABOVE | typeof BELOW, step: number): Value[] {
    const side = value === ABOVE ? 1 : -1;
    const back = -side * step;
    if (back <= 0) return [value];
    if (!this.#isWhole || !Number.isInteger(back) || back > WIDEST_RANGE) return [ANY];
    const inside = Array.from({ length: back }, (_, index) => this.stored(side * (Math.floor(this.#horizon) - index)));
    return [value, ...inside.filter((one) => one !== undefined)];
  }

  /** What the prover may take for granted of a value that is not known. */
  facts(value: Value | undefined): Need[] {
    const field = member(CONTEXT, this.name);
    const beyond =
      value === ABOVE
        ? [binary(field, ">", literal(this.#horizon))]
        : value === BELOW
          ? [binary(field, "<", literal(-this.#horizon))]
          : [];
    return [obeys(field, this.#rule), ...beyond].map(passing);
  }
}

function optionsOf({ type, integer, const: only, enum: listed, min, max }: Variable): Value[] | undefined {
  if (type === "array" || type === "object") return undefined;
  if (only !== undefined || listed) return (only === undefined ? listed : [only]) as Value[];
  if (type === "boolean") return [false, true];
  if (!integer || min === undefined || max === undefined || max - min > WIDEST_RANGE) return undefined;
  return Array.from({ length: Math.floor(max) - Math.ceil(min) + 1 }, (_, index) => Math.ceil(min) + index);
}

const nameOf = (value: Value | undefined): string =>
  typeof value === "string" ? JSON.stringify(value) : value === undefined || value === ANY ? "" : String(value);

/** A text that is the same for two valuations if they agree on these variables. */
export function keyOf(names: Iterable<string>, values: Values): string {
  let key = "";
  for (const name of names) key += `${nameOf(values.get(name))},`;
  return key;
}

/** The values of these variables alone. */
export function only(names: Iterable<string>, values: Values): Map<string, Value> {
  const part = new Map<string, Value>();
  for (const name of names) if (values.has(name)) part.set(name, values.get(name) as Value);
  return part;
}
