import { subschemasOf } from "@rsa/compiler/machine";
import type { JsonObject } from "@rsa/schemas";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";

const MOST_ERRORS = 20;

/** How a value breaks an action's schema. The compiler has checked the schema itself. */
export function schemaErrors({ $schema: _draft, ...schema }: JsonObject, value: unknown, name: string): string[] {
  if (value === undefined) return [`${name} is not in the context`];
  // Only the spelling of tuples sets 2020 apart from the drafts before it.
  const Validator = subschemasOf(schema, "").some(([part]) => "prefixItems" in part) ? Ajv2020 : Ajv2019;
  const ajv = addFormats(
    new Validator({ strict: false, validateSchema: false, allErrors: true, ownProperties: true, logger: false }),
  );
  if (ajv.validate({ ...schema, $async: false }, value)) return [];
  return (ajv.errors ?? [])
    .slice(0, MOST_ERRORS)
    .map(({ instancePath, message }) => `${name}${instancePath} ${message}`);
}
