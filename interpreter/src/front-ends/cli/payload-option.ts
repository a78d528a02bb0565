import { createReadStream } from "node:fs";
import { type JsonObject, LIMITS, messageOf, orNothing, RsaError } from "@rsa/schemas";
import { parsePayload, tooLarge } from "../../workspace/payload.ts";

export const PAYLOAD_FLAG = [
  "--payload <json|@file>",
  "a JSON object, or @ and the file that holds one (@- is standard input)",
] as const;

/** The limit is on the payload, not on how widely a file spaces it. */
const MOST_FILE_BYTES = 4 * LIMITS.payloadBytes;

export async function readPayload(option: string | undefined, what = "The payload"): Promise<JsonObject> {
  if (option === undefined) return {};
  if (!option.startsWith("@")) return parsePayload(option, what);
  const file = option.slice(1);
  const stream = createReadStream(file, { fd: file === "-" ? 0 : undefined, end: MOST_FILE_BYTES });
  const { buffer } = process.getBuiltinModule("node:stream/consumers");
  const bytes = await buffer(stream).catch((error: unknown) => {
    throw new RsaError("bad-payload", `${what} file ${file} cannot be read: ${messageOf(error)}.`);
  });
  if (bytes.length > MOST_FILE_BYTES) throw tooLarge();
  const text = orNothing(() => new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  if (text === undefined) throw new RsaError("bad-payload", `${what} file ${file} is not UTF-8. Save it as UTF-8.`);
  return parsePayload(text, `${what} file ${file}`);
}
