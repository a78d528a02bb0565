import type { Contract, FieldRule, Pointer } from "@rsa/schemas";
import type { ManifestContract, ManifestField } from "@rsa/schemas/manifest";
import { childOf } from "../1-parse/pointer.ts";
import { quote } from "../diagnostics/wording.ts";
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
  const rules = Object.entries(fields ?? {}).map(([name, { type, required = true, const: only }]) => {
    const actual = only === null ? "null" : Array.isArray(only) ? "array" : typeof only;
    if (only !== undefined && actual !== type) {
      const message = `No value is both of type ${quote(type)} and equal to ${quote(JSON.stringify(only))}.`;
      invalid(scope, `${childOf(at, name)}/const`, message, "Change `type` or `const`. Quotes make a value a string.");
    }
    return [name, defined({ type, required, const: only })];
  });
  return Object.fromEntries(rules);
}
