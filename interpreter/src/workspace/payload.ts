import { canonicalJson, isJsonObject, type Json, type JsonObject, LIMITS, messageOf, RsaError } from "@rsa/schemas";

const unusable = (message: string): RsaError => new RsaError("bad-payload", message);

export const tooLarge = (): RsaError =>
  unusable(
    `The payload is over ${LIMITS.payloadBytes / 1024 / 1024} MiB. Save large evidence in a file, and send its path.`,
  );

function checkValues(value: unknown, depth: number): void {
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw unusable(`The payload holds ${value}, which JSON cannot store. Send it as a string.`);
  }
  if (typeof value !== "object" || value === null) return;
  if (depth > LIMITS.payloadDepth)
    throw unusable(`The payload is nested more than ${LIMITS.payloadDepth} levels deep. Flatten it.`);
  for (const item of Object.values(value)) checkValues(item, depth + 1);
}

/** A private copy of a payload as the ledger will store it, so that guards judge exactly what a replay will see. */
export function checkPayload(payload: unknown = {}): JsonObject {
  if (!isJsonObject(payload)) {
    const kind = Array.isArray(payload) ? "an array" : payload === null ? "null" : `a ${typeof payload}`;
    throw unusable(`The payload must be a JSON object, such as {"exit_code": 0}, and not ${kind}.`);
  }
  checkValues(payload, 1);
  let text: string;
  try {
    text = JSON.stringify(payload);
  } catch (error) {
    throw unusable(`The payload cannot be stored as JSON: ${messageOf(error)}.`);
  }
  if (Buffer.byteLength(text) > LIMITS.payloadBytes) throw tooLarge();
  const copy: unknown = JSON.parse(text);
  return isJsonObject(copy) ? copy : checkPayload(copy);
}

export function parsePayload(text: string, origin = "The payload"): JsonObject {
  if (text.trim() === "") throw unusable(`${origin} is empty. Send {} for no fields.`);
  return checkPayload(parseJson(text, origin));
}

/** JSON text as a value that is stored as it was written. */
export function parseJson(text: string, origin: string): Json {
  let value: Json;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw unusable(
      `${origin} is not valid JSON: ${messageOf(error)}. Write it as in {"exit_code": 0}: with double quotes, and no comment, trailing comma, NaN or code fence.`,
    );
  }
  const [rounded] = roundedIntegers(text);
  if (rounded !== undefined) throw wouldBeRounded(origin, rounded);
  checkValues(value, 1);
  return value;
}

export const wouldBeRounded = (origin: string, integer: string): RsaError =>
  unusable(`${origin} holds ${integer}, which would be rounded. Send it as a string.`);

/** Returns the whole numbers in JSON text that JavaScript would store as others. */
export function roundedIntegers(text: string): string[] {
  if (!/\d{16}/.test(text)) return [];
  const numbers =
    text
      .replace(/\\./g, "")
      .replace(/"[^"]*"/g, "")
      .match(/[\d.eE+-]+/g) ?? [];
  return numbers
    .map((number) => number.replace(/\.0+$/, ""))
    .filter((number) => /^-?\d{16,}$/.test(number) && String(Number(number)) !== number);
}

/** Published skills start a run as they send a signal, with some keys under `contextUpdates`. */
export function flattenInput({ contextUpdates: updates, ...fields }: JsonObject): JsonObject {
  if (updates === undefined || updates === null) return fields;
  if (!isJsonObject(updates)) throw unusable("payload.contextUpdates must be an object.");
  const differs = (key: string): boolean =>
    Object.hasOwn(fields, key) && canonicalJson(fields[key]) !== canonicalJson(updates[key]);
  const doubled = Object.keys(updates).find(differs);
  if (doubled !== undefined)
    throw unusable(`The payload and its contextUpdates give "${doubled}" two values. Send one.`);
  return { ...fields, ...updates };
}
