import type { JsonType, ValueRule } from "@rsa/schemas";
import { block, memberName, quote, SOFT } from "./literals.ts";

export const TYPE_OF: Record<JsonType, string> = {
  string: "string",
  number: "number",
  boolean: "boolean",
  object: "Record<string, unknown>",
  array: "unknown[]",
  null: "null",
};

export function typeOfRule(rule: ValueRule): string {
  const { type, items, fields } = rule;
  const values = rule.const === undefined ? rule.enum : [rule.const];
  if (values?.every((value) => typeof value !== "object"))
    return values.map((value) => (typeof value === "string" ? quote(value) : String(value))).join(`${SOFT}| `);
  if (items) return `Array<${typeOfRule(items)}>`;
  if (!fields) return TYPE_OF[type];
  const members = Object.entries(fields)
    .filter(([name, { required }]) => canBeTyped(name, required))
    .map(([name, inner]) => `${memberName(name)}${inner.required ? "" : "?"}: ${typeOfRule(inner)}`);
  return `Open<${block("{", members, "}", ";", 60)}>`;
}

/** tsc finds some names on every object, so such a field could never be left out. */
export const canBeTyped = (name: string, required: boolean): boolean => required || !(name in Object.prototype);
