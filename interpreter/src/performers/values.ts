// Turns a file's bytes, or a command's output, into a result's `value`. A value is whole, or there is none.

import { evaluate, onPattern, PAYLOAD } from "@rsa/compiler/machine";
import { type Json, LIMITS, messageOf, type ValueForm } from "@rsa/schemas";
import { checkPayload, roundedIntegers } from "../workspace/payload.ts";

const MIB = 2 ** 20;
/** `match` may keep little of much, so more is read than a value may hold. */
export const MOST_BYTES_READ = 16 * LIMITS.payloadBytes;

export const tooLong = (name: string, limit: number = MOST_BYTES_READ): Error =>
  new Error(`${name} is too long to keep whole: the limit is ${limit / MIB} MiB.`);

export function textOf(bytes: Uint8Array, name: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${name} is not UTF-8 text.`);
  }
}

/** Returns the lines that match, or their first group if the pattern has one. */
function matching(lines: string[], pattern: string, name: string): string[] {
  // The guard language bounds the time that a pattern takes.
  const expression = { ast: onPattern(pattern, "exec", PAYLOAD) };
  return lines.flatMap((line, index) => {
    const result = evaluate(expression, { payload: line as never });
    if ("error" in result) throw new Error(`Line ${index + 1} of ${name} could not be matched. ${result.error}`);
    const found = result.value as RegExpExecArray | null;
    return found === null ? [] : found.length > 1 ? (found[1] ?? "") : line;
  });
}

const rounded = (digits: string): Error => new Error(`The number ${digits} would be rounded. Put quotes around it`);

async function parsed(text: string, form: "json" | "yaml"): Promise<unknown> {
  if (form === "json") {
    const value: unknown = JSON.parse(text);
    const [digits] = roundedIntegers(text);
    if (digits !== undefined) throw rounded(digits);
    return value;
  }
  const exact = (_key: unknown, value: unknown): unknown => {
    if (typeof value !== "bigint") return value;
    if (BigInt(Number(value)) !== value) throw rounded(String(value));
    return Number(value);
  };
  const options = {
    schema: "core",
    merge: true,
    intAsBigInt: true,
    resolveKnownTags: false,
    logLevel: "error",
  } as const;
  return (await import("yaml")).parse(text, exact, options);
}

/** `name` is what messages call the text. */
export async function valueFrom(text: string, form: ValueForm, match: string | undefined, name: string): Promise<Json> {
  if (form === "json" || form === "yaml") {
    return parsed(text, form).then(
      (value) => value as Json,
      (error) => {
        throw new Error(
          `${name} cannot be read as ${form.toUpperCase()}: ${messageOf(error).split("\n")[0]?.replace(/[.:]$/, "")}.`,
        );
      },
    );
  }
  if (form === "text" && match === undefined) return text;
  const all = text.split(/\r\n?|\n/);
  if (all.at(-1) === "") all.pop();
  const lines = match === undefined ? all : matching(all, match, name);
  return form === "lines" ? lines : lines.join("\n");
}

/** Returns a value as the ledger will store it. Throws if it cannot be stored as it is. */
export function storable(value: Json, name: string): Json {
  if (Buffer.byteLength(JSON.stringify(value)) > LIMITS.payloadBytes) throw tooLong(name, LIMITS.payloadBytes);
  try {
    return checkPayload({ value }).value as Json;
  } catch (error) {
    throw new Error(
      messageOf(error)
        .replace("The payload", name)
        .replace(/ Send it.*/, ""),
    );
  }
}
