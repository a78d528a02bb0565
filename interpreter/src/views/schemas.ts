import { chartOf } from "@rsa/compiler/machine";
import { canonicalJson, type JsonObject, type Model, type Transition, type ValueRule } from "@rsa/schemas";
import { type WantedField, wantedFields } from "./contracts.ts";

/** One open signal, for a form or for a model's list of tools. */
export interface SignalSchema<Name = string> {
  name: Name;
  /** Where it leads, and what it has to pass. */
  description: string;
  /** Only a person may send it, through `respond`. Keep it out of a model's tools. */
  person_only: boolean;
  /** Of the payload. A guard or a judge may still refuse one that fits. */
  schema: JsonObject;
}

const BOUNDS: Record<string, [string, string]> = {
  number: ["minimum", "maximum"],
  string: ["minLength", "maxLength"],
  array: ["minItems", "maxItems"],
};

const given = (schema: object): JsonObject =>
  Object.fromEntries(Object.entries(schema).filter(([, value]) => value !== undefined));

function objectOf(fields: { name: string; required: boolean; schema: JsonObject }[]): JsonObject {
  const required = fields.flatMap((field) => (field.required ? field.name : []));
  const properties = Object.fromEntries(fields.map(({ name, schema }) => [name, schema]));
  return { type: "object", properties, ...(required.length > 0 && { required }) };
}

function schemaOfRule(rule: ValueRule): JsonObject {
  const { type, integer, min, max, items, fields, description } = rule;
  const [least = "", most = ""] = BOUNDS[type] ?? [];
  const inner = Object.entries(fields ?? {}).map(([name, one]) => ({ ...one, name, schema: schemaOfRule(one) }));
  return given({
    type: integer ? "integer" : type,
    description,
    const: rule.const,
    enum: rule.enum,
    [least]: min,
    [most]: max,
    pattern: rule.pattern,
    // Some vendors refuse a tool with an array that has no `items`.
    items: items ? schemaOfRule(items) : type === "array" ? {} : undefined,
    ...(fields && objectOf(inner)),
  });
}

function schemaOfField({ rule, type, hint }: WantedField): JsonObject {
  return rule ? schemaOfRule(rule) : given({ ...(type && schemaOfRule({ type })), description: hint });
}

/** One object for all the transitions on a signal: a field is required only if each of them needs it. */
function payloadSchema(model: Model, transitions: Transition[]): JsonObject {
  const shapes = transitions.map((transition) => wantedFields(model, [transition]));
  const names = new Set(shapes.flat().map(({ name }) => name));
  for (const own of ["signal", "contextUpdates"]) names.delete(own);
  const fields = [...names].map((name) => {
    const uses = shapes.flatMap((shape) => shape.find((field) => field.name === name) ?? []);
    const ways = [...new Map(uses.map(schemaOfField).map((schema) => [canonicalJson(schema), schema])).values()];
    const required = uses.length === shapes.length && uses.every((use) => use.required);
    return { name, required, schema: ways.length === 1 ? (ways[0] as JsonObject) : { anyOf: ways } };
  });
  return structuredClone(objectOf(fields));
}

/** `contracts` are the view's lines, one for each of the signals in `names`. */
export function signalSchemas(
  model: Model,
  leaf: string,
  contracts: string[],
  names = chartOf(model).openSignals(leaf),
): SignalSchema[] {
  const chart = chartOf(model);
  return contracts.map((line, index) => {
    const name = names[index] as string;
    const tries = chart.transitionsOn(name, leaf);
    return {
      name,
      description: line.slice(name.length + 1),
      person_only: chart.requiredOrigin(tries[0] as Transition, leaf) === "person",
      schema: payloadSchema(model, tries),
    };
  });
}
