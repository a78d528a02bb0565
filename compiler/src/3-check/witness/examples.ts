import type { Json, JsonObject, Model, ValueRule } from "@rsa/schemas";

/** A longer text or list would not fit in a payload. */
const LONGEST = 100_000;

/** A plain value that obeys a rule. */
export function exampleOf({
  type,
  integer,
  const: only,
  enum: options,
  min,
  max,
  items,
  fields = {},
}: ValueRule): Json {
  if (only !== undefined || options) return only === undefined ? (options?.[0] as Json) : only;
  const [least = -Infinity, most = Infinity] =
    type === "number" && !integer ? [min, max] : [min && Math.ceil(min), max && Math.floor(max)];
  const clamped = (wanted: number): number => Math.min(Math.max(wanted, least), most);
  const length = (wanted: number): number => Math.min(Math.max(0, clamped(wanted)), LONGEST);
  switch (type) {
    case "string":
      return "text".padEnd(length(4), "x").slice(0, length(4));
    case "number":
      return clamped(1);
    case "array":
      return Array.from({ length: length(1) }, () => exampleOf(items ?? { type: "string" }));
    case "object":
      return Object.fromEntries(
        Object.entries(fields).flatMap(([name, rule]) => (rule.required ? [[name, exampleOf(rule)]] : [])),
      );
    default:
      return type === "boolean" || null;
  }
}

/** An input with which a run can start. */
export function exampleInput({ variables = {} }: Model): JsonObject {
  const needed = Object.entries(variables).filter(([, { initial }]) => initial === undefined);
  return Object.fromEntries(needed.map(([name, rule]) => [name, exampleOf(rule)]));
}
