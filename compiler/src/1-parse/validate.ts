import { isJsonObject, type JsonObject } from "@rsa/schemas";
import type { Manifest } from "@rsa/schemas/manifest";
import manifestSchema from "@rsa/schemas/skill.schema.json" with { type: "json" };
import type { ErrorObject, ValidateFunction } from "ajv";
import { follow, isCollection, keysOf } from "../machine/model/pointer.ts";
import type { Document } from "./document.ts";
import { explain } from "./explain.ts";
import { tidy } from "./tidy.ts";
import { validateManifest } from "./validators.generated.js";

/** What is left of a manifest once its faulty parts are set aside. */
export type SoundManifest = Partial<Manifest> & Pick<Manifest, "states">;

/** Reports what breaks the schema, and sets it aside so that the rest can be checked in the same go. */
export function validate(document: Document): SoundManifest | undefined {
  const { data } = document;
  if (data === undefined) return undefined;
  let errors = reportAgainst(document, manifestSchema, validateManifest);
  // Removing a faulty value that is required makes the map around it faulty too.
  while (errors.filter((error) => setAside(data, error)).length > 0) errors = errorsOf(validateManifest, data);
  return isJsonObject(data) && data.states ? (data as unknown as SoundManifest) : undefined;
}

/** Tidies a document by a schema, reports what breaks it, and gives the errors. */
export function reportAgainst(document: Document, schema: object, validator: ValidateFunction): ErrorObject[] {
  const { data } = document;
  tidy(document, schema);
  const errors = errorsOf(validator, data);
  for (const error of errors) {
    const { keyword, instancePath, params } = error;
    const isMisspelled =
      keyword === "required" &&
      document.declares(follow(data, keysOf(instancePath)) as JsonObject, params.missingProperty);
    if (!isMisspelled) document.complain(explain(error, data));
  }
  return errors;
}

export function errorsOf(validator: ValidateFunction, data: unknown): ErrorObject[] {
  validator(data);
  // A failed `if` only repeats the errors of its branch.
  return (validator.errors ?? []).filter(({ keyword }) => keyword !== "if");
}

/** A list is left with a hole, so that the pointers to its other items hold. */
function setAside(data: unknown, { instancePath }: ErrorObject): boolean {
  const keys = keysOf(instancePath);
  const key = keys.pop();
  const parent = follow(data, keys);
  return key !== undefined && isCollection(parent) && Object.hasOwn(parent, key) && delete parent[key];
}
