import type { Json, ValueRule } from "@rsa/schemas";

/** A longer text or list would not fit in a payload. */
const LONGEST = 100_000;

type Matching = (pattern: string, rule: ValueRule, plain: string) => string | undefined;

/** A plain value that obeys a rule. Without `matching`, a text may break its pattern. */
export function plainValueOf(rule: ValueRule, matching?: Matching): Json {
  const { type, integer, const: only, enum: options, min, max, pattern, items, fields = {} } = rule;
  if (only !== undefined || options) return only === undefined ? (options?.[0] as Json) : only;
  const [least = -Infinity, most = Infinity] =
    type === "number" && !integer ? [min, max] : [min && Math.ceil(min), max && Math.floor(max)];
  const clamped = (wanted: number): number => Math.min(Math.max(wanted, least), most);
  const length = (wanted: number): number => Math.min(Math.max(0, clamped(wanted)), LONGEST);
  switch (type) {
    case "string": {
      const plain = "text".padEnd(length(4), "x").slice(0, length(4));
      return (pattern !== undefined && matching?.(pattern, rule, plain)) || plain;
    }
    case "number":
      return clamped(1);
    case "array":
      return Array.from({ length: length(1) }, () => plainValueOf(items ?? { type: "string" }, matching));
    case "object":
      return Object.fromEntries(
        Object.entries(fields).flatMap(([name, rule]) => (rule.required ? [[name, plainValueOf(rule, matching)]] : [])),
      );
    default:
      return type === "boolean" || null;
  }
}
