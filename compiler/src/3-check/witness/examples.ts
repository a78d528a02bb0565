import type { Json, JsonObject, Model, ValueRule } from "@rsa/schemas";
import { faultsOf } from "../../machine/lower/value-rules.ts";
import { regexOf } from "../../machine/model/patterns.ts";
import { textsMatching } from "../solver/fuzz.ts";

/** A longer text or list would not fit in a payload. */
const LONGEST = 100_000;

/** Returns a text that obeys a rule with a pattern, if one is found. */
function exampleMatching(pattern: string, rule: ValueRule, plain: string): string | undefined {
  const fits = (text: string): boolean => faultsOf("", text, rule).length === 0;
  if (fits(plain)) return plain;
  for (const size of ["xsmall", "small", "medium"] as const) {
    const texts = textsMatching(regexOf(pattern), size);
    const found = texts.flatMap((text) => [text, text.padEnd(plain.length, text.at(-1))]).find(fits);
    if (found !== undefined) return found;
  }
  return undefined;
}

/** A plain value that obeys a rule. */
export function exampleOf(rule: ValueRule): Json {
  const { type, integer, const: only, enum: options, min, max, pattern, items, fields = {} } = rule;
  if (only !== undefined || options) return only === undefined ? (options?.[0] as Json) : only;
  const [least = -Infinity, most = Infinity] =
    type === "number" && !integer ? [min, max] : [min && Math.ceil(min), max && Math.floor(max)];
  const clamped = (wanted: number): number => Math.min(Math.max(wanted, least), most);
  const length = (wanted: number): number => Math.min(Math.max(0, clamped(wanted)), LONGEST);
  switch (type) {
    case "string": {
      const plain = "text".padEnd(length(4), "x").slice(0, length(4));
      return (pattern !== undefined && exampleMatching(pattern, rule, plain)) || plain;
    }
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
