import type { Pointer } from "@rsa/schemas";
import { childOf, isCollection } from "../machine/model/pointer.ts";
import { closest, listOf, quote } from "../machine/model/wording.ts";
import { absentFeature } from "./absent-features.ts";
import type { Document } from "./document.ts";

/** As much of JSON Schema as the files in `schemas/` use to give values their shape. */
interface Schema {
  $ref?: string;
  type?: string | string[];
  enum?: unknown[];
  deprecated?: boolean;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  if?: Schema;
  then?: Schema;
  else?: Schema;
}

type RootSchema = Schema & { definitions: Record<string, Schema> };

const ANYTHING: Schema = {};
const STATE = "^/states/[^/]*(/substates/[^/]*)*";
const INSIDE_GATE = new RegExp(`${STATE}/(transitions|human_gate|call|runtime_action)(/|$)`);

/** Keys that the first release did not know. It only warned of a key that is close to one, so that stays a warning. */
const NEWER_KEYS = [
  "final",
  "history",
  "after",
  "call",
  "variables",
  "context_updates",
  "assign",
  "always",
  "since",
  "use",
  "default",
  "extends",
  "remove",
  "internal",
  "paths",
  "settings_from",
  "module",
  "original",
  "quotes",
];

/** Keys that are meant to restrict something, in places where they would be ignored. */
const MISPLACED = [
  {
    place: "",
    keys: ["guard", "guardFunction", "judgment", "payload_contract", "effect"],
    help: "Indent it to stand beside the transition's `target`.",
  },
  { place: "", keys: ["require_person"], help: "Indent it under `human_gate`." },
  { place: "", keys: ["args", "expect_exit"], help: "Indent it under `runtime_action`." },
  { place: "/runtime_action", keys: ["arguments", "argv", "params"], help: "A command's arguments are `args`." },
  {
    place: "/on_(enter|exit)/\\d+",
    keys: ["guard", "when", "if", "condition"],
    help: "A hook always runs. Put a `guard` on the transition that takes its signal.",
  },
].map(({ place, ...rest }) => ({ place: new RegExp(`${STATE}${place}$`), ...rest }));

/**
 * Reads the data as its author meant it, in place: an unquoted `1.0` is text where the schema wants text, and an empty
 * value is no value where the schema allows one. Reports the keys that the schema does not know.
 */
export function tidy(document: Document, rootSchema: object): void {
  const root = rootSchema as RootSchema;

  function walk(collection: Record<string, unknown>, schema: Schema, at: Pointer): void {
    for (const [key, value] of Object.entries(collection)) {
      const rule = select(root, ruleFor(collection, key, schema, at), value);
      const text = document.slot(collection, key)?.text ?? "";
      if (isCollection(value)) walk(value, rule, childOf(at, key));
      else if (value === null) {
        // A named thing without a body, such as `DONE:`, still exists.
        if (allows(rule, "null") && !schema.properties) collection[key] = {};
        else if (allows(rule, "null") || rule.enum?.includes(null)) delete collection[key];
        else if (rule.enum?.includes(text)) collection[key] = text;
      } else if (allows(rule, "string")) collection[key] = typeof value === "string" ? value : text;
      else if (typeof value === "number") collection[key] = checkNumber(value, text, childOf(at, key));
    }
  }

  function ruleFor(collection: object, key: string, schema: Schema, at: Pointer): Schema {
    if (Array.isArray(collection)) return schema.items ?? ANYTHING;
    const { properties, additionalProperties } = schema;
    if (!properties) return typeof additionalProperties === "object" ? additionalProperties : ANYTHING;
    const rule = Object.hasOwn(properties, key) ? properties[key] : undefined;
    if (rule?.deprecated) {
      const message = `${quote(key)} has no effect.`;
      document.complain({ code: "ignored-key", message, at: childOf(at, key), on: "key" });
    } else if (!rule && !key.startsWith("x-")) reportUnknown(collection, key, properties, at);
    return rule ?? ANYTHING;
  }

  function reportUnknown(map: object, key: string, properties: Record<string, Schema>, parent: Pointer): void {
    const known = Object.keys(properties).filter((name) => !properties[name]?.deprecated);
    const meant = closest(key, INSIDE_GATE.test(parent) ? known : known.filter((name) => !NEWER_KEYS.includes(name)));
    const absent = absentFeature(key, parent);
    const place = { at: childOf(parent, key), on: "key" } as const;
    const help = MISPLACED.find((rule) => rule.keys.includes(key) && rule.place.test(parent))?.help;
    if (help !== undefined) {
      const message = `${quote(key)} has no effect here, and could leave a gate open.`;
      document.complain({ code: "unknown-key", severity: "error", message, help, ...place });
    } else if (meant !== undefined && absent === undefined) {
      document.noteMisspelled(map, meant);
      const message = `Unknown key ${quote(key)}. Did you mean ${quote(meant)}?`;
      document.complain({ code: "misspelled-key", message, ...place });
    } else if (INSIDE_GATE.test(parent)) {
      const message = `Unknown key ${quote(key)}. It would have no effect, and could leave this gate open.`;
      const help = absent ?? `Use ${listOf(known, "or")}. Start the key with \`x-\` if it is your own.`;
      document.complain({ code: "unknown-key", severity: "error", message, help, ...place });
    } else {
      const newer = closest(key, known);
      const help = absent ?? (newer && `Did you mean ${quote(newer)}?`);
      document.complain({ code: "unknown-key", message: `Unknown key ${quote(key)} has no effect.`, help, ...place });
    }
  }

  function checkNumber(value: number, text: string, at: Pointer): number {
    if (!Number.isFinite(value)) {
      const message = `${quote(text)} is not a number that JSON can hold.`;
      const help = "Write a finite number, or put quotes around it if it is text.";
      document.complain({ code: "invalid-value", message, help, at });
    } else if (/^[-+]?\d+$/.test(text) && (/^[-+]?0\d/.test(text) || BigInt(text) !== BigInt(value))) {
      document.complain({ code: "lossy-number", message: `${quote(text)} is read as the number ${value}.`, at });
    }
    // JSON has no -0.
    return value === 0 ? 0 : value;
  }

  if (isCollection(document.data)) walk(document.data, root, "");
}

function select(root: RootSchema, schema: Schema, value: unknown): Schema {
  if (schema.$ref) return select(root, root.definitions[schema.$ref.slice("#/definitions/".length)] ?? ANYTHING, value);
  if (!schema.if) return schema;
  const matches = isCollection(value) && schema.if.type === (Array.isArray(value) ? "array" : "object");
  return select(root, (matches ? schema.then : schema.else) ?? ANYTHING, value);
}

function allows({ type }: Schema, wanted: string): boolean {
  return Array.isArray(type) ? type.includes(wanted) : type === wanted;
}
