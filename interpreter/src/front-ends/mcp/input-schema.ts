import type { StandardSchemaWithJSON } from "@modelcontextprotocol/server";
import { isJsonObject, messageOf } from "@rsa/schemas";
import { z } from "zod";
import { parsePayload, wouldBeRounded } from "../../workspace/payload.ts";
import { CALLER_ARGUMENT } from "../hooks/protocol.ts";
import { HOOKED_CALLER } from "./caller.ts";
import { ROUNDED_ARGUMENT } from "./exact-numbers.ts";

/** Hosts and models turn an argument into text, and a name such as 1042 into a number. A payload's own fields are left alone. */
function asTyped(value: unknown, name: string, type: unknown): unknown {
  if (type === "string") return Number.isSafeInteger(value) || typeof value === "boolean" ? String(value) : value;
  if (typeof value !== "string") return value;
  const text = value.trim();
  if (/^(|null|None)$/.test(text)) return undefined;
  if (type === "object") return parsePayload(text, `The argument ${name}`);
  if (type === "boolean" && /^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  return type === "integer" && /^-?\d+$/.test(text) ? Number(text) : value;
}

/**
 * An unknown argument is an error, since `job` for `job_id` would otherwise move the wrong run. The listed schema
 * does not say so: it leaves out the argument that a hook adds, and Gemini CLI holds a hook to the schema.
 */
export function inputSchemaOf(takes: z.ZodRawShape): StandardSchemaWithJSON {
  const known = Object.keys(takes).join(", ") || "no arguments";
  const checked = z.strictObject(
    { ...takes, [CALLER_ARGUMENT]: HOOKED_CALLER },
    {
      error: (issue) =>
        issue.code === "unrecognized_keys" ? `there is no ${issue.keys.join(", ")}. It takes ${known}.` : undefined,
    },
  );
  const listed = (): Record<string, unknown> => {
    const { $schema: _, ...schema } = z.toJSONSchema(z.object(takes), { io: "input" });
    return schema;
  };
  let types: Record<string, { type?: unknown } | undefined> | undefined;
  const validate: (typeof checked)["~standard"]["validate"] = (args) => {
    types ??= listed().properties as NonNullable<typeof types>;
    if (!isJsonObject(args)) return checked["~standard"].validate(args);
    try {
      if (ROUNDED_ARGUMENT in args) throw wouldBeRounded("An argument", String(args[ROUNDED_ARGUMENT]));
      const typed = Object.entries(args).map(([name, value]) => [
        name,
        types?.[name] ? asTyped(value, name, types[name].type) : value,
      ]);
      return checked["~standard"].validate(Object.fromEntries(typed));
    } catch (error) {
      return { issues: [{ message: messageOf(error) }] };
    }
  };
  return { "~standard": { ...checked["~standard"], validate, jsonSchema: { input: listed, output: listed } } };
}
