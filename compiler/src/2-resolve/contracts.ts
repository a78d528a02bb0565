import type { Contract, FieldRule, Json, Pointer, ValueRule } from "@rsa/schemas";
import type { ManifestContract, ManifestField, ManifestRule } from "@rsa/schemas/manifest";
import { faultsOf } from "../machine/lower/value-rules.ts";
import { childOf } from "../machine/model/pointer.ts";
import { quote } from "../machine/model/wording.ts";
import { resolveRegex } from "./patterns.ts";
import { defined, invalid, type Scope } from "./scope.ts";

export function resolveContract(scope: Scope, contract: ManifestContract, at: Pointer): Contract {
  return defined({
    fields: resolveFields(scope, contract.fields, `${at}/fields`),
    notes: [contract.relationships ?? [], contract.evidence_source ?? []].flat(),
    refusalHint: contract.refusal_hint,
  });
}

export function resolveFields(
  scope: Scope,
  fields: Record<string, ManifestField> | undefined,
  at: Pointer,
): Record<string, FieldRule> {
  const rules = Object.entries(fields ?? {}).map(([name, field]) => {
    const { type, ...rest } = resolveRule(scope, field, childOf(at, name));
    return [name, { type, required: field.required ?? true, ...rest }];
  });
  return Object.fromEntries(rules);
}

const SIZED = ["number", "integer", "string", "array"];
const TYPES_OF_KEY = { min: SIZED, max: SIZED, pattern: ["string"], items: ["array"], fields: ["object"] };

export function resolveRule(scope: Scope, written: ManifestRule, at: Pointer): ValueRule {
  const { type, const: only, enum: options, description } = written;
  const parts = { ...written };
  for (const [key, types] of Object.entries(TYPES_OF_KEY) as [keyof typeof TYPES_OF_KEY, string[]][]) {
    if (written[key] === undefined || types.includes(type)) continue;
    const help = `Remove it, or change \`type\` to ${types.map(quote).join(" or ")}.`;
    invalid(scope, `${at}/${key}`, `${quote(key)} means nothing for a value of type ${quote(type)}.`, help);
    delete parts[key];
  }
  const { min, max, items, fields } = parts;
  if (min !== undefined && max !== undefined && min > max)
    invalid(scope, `${at}/max`, `No value is both at least ${min} and at most ${max}.`, "Change `min` or `max`.");

  const shape = defined<ValueRule>({
    type: type === "integer" ? "number" : type,
    integer: type === "integer" || undefined,
    min,
    max,
    pattern: resolveRegex(scope, parts.pattern, `${at}/pattern`),
    items: items && resolveRule(scope, items, `${at}/items`),
    fields: fields && resolveFields(scope, fields, `${at}/fields`),
  });
  const check = (key: string, value: Json, place: Pointer, rule: ValueRule): void => {
    const shown = quote(JSON.stringify(value));
    const [fault] = faultsOf("It", value, rule);
    const isOfType = faultsOf("It", value, { type: rule.type }).length === 0;
    const message = isOfType
      ? `${shown} breaks the rest of this rule. ${fault}.`
      : `No value is both of type ${quote(type)} and equal to ${shown}.`;
    if (fault) invalid(scope, place, message, `Change \`type\` or ${quote(key)}. Quotes make a value a string.`);
  };
  options?.forEach((option, index) => void check("enum", option, `${at}/enum/${index}`, shape));
  if (only !== undefined) check("const", only, `${at}/const`, { ...shape, enum: options });
  return defined({ ...shape, const: only, enum: options, description });
}
