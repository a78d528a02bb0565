import { isJsonObject, type JsonObject, messageOf, type Pointer } from "@rsa/schemas";
import { explain } from "../1-parse/explain.ts";
import { errorsOf } from "../1-parse/validate.ts";
import { validateJsonSchema } from "../1-parse/validators.generated.js";
import { words } from "../machine/guards/library.ts";
import { childOf, follow, keysOf } from "../machine/model/pointer.ts";
import { HOLD_NAMED_SCHEMAS, HOLD_SCHEMAS, subschemasOf } from "../machine/model/subschemas.ts";
import { closest, quote } from "../machine/model/wording.ts";
import { invalid, type Scope } from "./scope.ts";

const HOLD_VALUES = words(`$schema $id $ref $anchor $comment title description default examples deprecated readOnly
  writeOnly type enum const nullable format pattern minLength maxLength contentEncoding contentMediaType multipleOf
  minimum maximum exclusiveMinimum exclusiveMaximum minItems maxItems uniqueItems minContains maxContains required
  dependentRequired minProperties maxProperties`);
const KEYWORDS = [...HOLD_NAMED_SCHEMAS, ...HOLD_SCHEMAS, ...HOLD_VALUES];

/** Finds what would keep a runtime action's schema from compiling, or from checking what its author meant. */
export function checkJsonSchema(scope: Scope, root: JsonObject, rootAt: Pointer): void {
  // Where all alternatives fail, only the first one's error is reported.
  const errors = new Map(
    errorsOf(validateJsonSchema, root)
      .reverse()
      .map((error) => [error.instancePath, error]),
  );
  for (const error of errors.values()) {
    if (error.keyword === "anyOf") continue;
    scope.document.complain(explain({ ...error, instancePath: rootAt + error.instancePath }, scope.document.data));
  }

  const subschemas = subschemasOf(root, rootAt);
  const ids = new Set(subschemas.flatMap(([{ $id, $anchor }]) => [$id, $anchor && `#${$anchor}`]));
  for (const [schema, at] of subschemas) {
    checkKeywords(scope, schema, at);
    checkPatterns(scope, schema, at);
    const { $ref } = schema;
    if (typeof $ref === "string" && !ids.has($ref) && !isLocal(root, $ref)) {
      const help = "Refer to a part of this schema, as in `#/definitions/name`. Nothing is fetched.";
      invalid(scope, `${at}/$ref`, `${quote($ref)} leads to no part of this schema.`, help);
    }
  }
}

function checkKeywords({ document }: Scope, schema: JsonObject, at: Pointer): void {
  for (const key of Object.keys(schema).filter((one) => !KEYWORDS.includes(one) && !one.startsWith("x-"))) {
    const meant = closest(key, KEYWORDS);
    const message = `${quote(key)} is no keyword of JSON Schema.${meant ? ` Did you mean ${quote(meant)}?` : " It checks nothing."}`;
    document.complain({ code: meant ? "misspelled-key" : "unknown-key", message, at: childOf(at, key), on: "key" });
  }
}

function checkPatterns(scope: Scope, { pattern, patternProperties }: JsonObject, at: Pointer): void {
  const keyed = Object.keys(isJsonObject(patternProperties) ? patternProperties : {});
  const patterns = keyed.map((key) => ({ source: key, at: childOf(`${at}/patternProperties`, key) }));
  if (typeof pattern === "string") patterns.push({ source: pattern, at: `${at}/pattern` });
  for (const { source, at } of patterns) {
    try {
      new RegExp(source, "u");
    } catch (error) {
      const message = `${quote(source)} is not a regular expression: ${messageOf(error).split(": ").at(-1)}.`;
      invalid(scope, at, message, "Write it as JavaScript reads it with the `u` flag.");
    }
  }
}

function isLocal(root: JsonObject, reference: string): boolean {
  try {
    return /^#(\/|$)/.test(reference) && follow(root, keysOf(decodeURIComponent(reference))) !== undefined;
  } catch {
    return false;
  }
}
