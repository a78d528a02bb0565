/** What holds for everything that is sent to a model: it is redacted, and it keeps to the budgets. */
import { type AdapterDeclined, type JsonObject, messageOf } from "@rsa/schemas";
import { redact } from "../redact.ts";
import type { ResolvedSettings } from "../settings-rules.ts";
import { bytesOf } from "./digest.ts";

export type Environment = Record<string, string | undefined>;

export const SEND_LESS = "send a shorter payload, or select less with `context_paths` and `payload_paths`";

export const KEY_VARIABLES = ["TYPESAFE_API_KEY", "RSA_JUDGE_API_KEY"];

/** A shorter key is a placeholder for a local server, and may well be an ordinary word. */
const SHORTEST_REAL_KEY = 12;

/** A blank variable counts as unset. */
export const variableOf = (env: Environment, name: string): string | undefined => env[name]?.trim() || undefined;

/** Why a key cannot go into a header, if so. The error that `fetch` gives for such a key would show it. */
export function keyProblem(env: Environment, name: string): string | undefined {
  return /^[!-~]*$/.test(variableOf(env, name) ?? "")
    ? undefined
    : `${name} holds a space, a line break or a character outside ASCII (set it again)`;
}

/** The evidence without secrets, the judges' own keys among them. `edit` changes its JSON text first. */
export function scrub(
  evidence: object,
  env: Environment,
  edit = (text: string): string => text,
): { scrubbed: JsonObject } | AdapterDeclined {
  try {
    let text = edit(JSON.stringify(evidence));
    for (const name of KEY_VARIABLES) {
      const key = variableOf(env, name) ?? "";
      if (key.length >= SHORTEST_REAL_KEY) text = text.replaceAll(JSON.stringify(key).slice(1, -1), "[REDACTED]");
    }
    return { scrubbed: redact(JSON.parse(text)) as JsonObject };
  } catch (error) {
    return { declined: `the evidence is not JSON (${messageOf(error).split("\n")[0]})` };
  }
}

/** The refusal for what is over a budget. `advice` says how to send less. */
export function overBudget(
  parts: { evidence: object; request: object },
  settings: ResolvedSettings,
  advice: string,
): AdapterDeclined | undefined {
  for (const part of ["evidence", "request"] as const) {
    const bytes = bytesOf(parts[part]);
    const limit = settings[`${part}Bytes`];
    if (bytes <= limit) continue;
    return {
      declined: `the ${part} is ${bytes} bytes and ${part}Bytes allows ${limit}, so nothing was sent (${advice})`,
    };
  }
  return undefined;
}
