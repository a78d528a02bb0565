import { isJsonObject, type Json, type JsonObject, type Pointer } from "@rsa/schemas";
import { words } from "../guards/library.ts";
import { childOf } from "./pointer.ts";

export const HOLD_NAMED_SCHEMAS = words("properties patternProperties definitions $defs dependencies dependentSchemas");
export const HOLD_SCHEMAS = words(`items prefixItems additionalItems unevaluatedItems contains additionalProperties
  unevaluatedProperties propertyNames allOf anyOf oneOf not if then else`);

type Subschema = [schema: JsonObject, at: Pointer];

/** A JSON Schema and each schema inside it. */
export function subschemasOf(schema: Json, at: Pointer): Subschema[] {
  if (Array.isArray(schema)) return schema.flatMap((item, index) => subschemasOf(item, childOf(at, index)));
  if (!isJsonObject(schema)) return [];
  const below = Object.entries(schema).flatMap(([keyword, value]) => {
    const valueAt = childOf(at, keyword);
    if (HOLD_SCHEMAS.includes(keyword)) return subschemasOf(value, valueAt);
    if (!HOLD_NAMED_SCHEMAS.includes(keyword) || !isJsonObject(value)) return [];
    return Object.entries(value).flatMap(([name, named]) => subschemasOf(named, childOf(valueAt, name)));
  });
  return [[schema, at], ...below];
}
