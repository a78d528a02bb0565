import type { StandardSchemaWithJSON } from "@modelcontextprotocol/server";
import { z } from "zod";
import { CALLER_ARGUMENT } from "../hooks/protocol.ts";
import { HOOKED_CALLER } from "./caller.ts";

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
  return { "~standard": { ...checked["~standard"], jsonSchema: { input: listed, output: listed } } };
}
