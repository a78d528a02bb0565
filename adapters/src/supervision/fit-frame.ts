import type { EvidenceBudget, Json, JsonObject } from "@rsa/schemas";
import { bytesOf, digestOf } from "../judges/digest.ts";

/** These parts are shortened first, because an effect cannot be allowed once its task or payload is shortened. */
export const BACKGROUND = ["history", "context"];

const shortened = (start: string, sha256: string): JsonObject => ({ truncated: true, start, sha256 });
const SMALLEST_CUT_BYTES = bytesOf(shortened("", digestOf("")));

/** The longest start of a value's JSON that fits, counted in bytes as it will be sent. */
function cutTo(value: Json, bytes: number): JsonObject {
  const characters = [...JSON.stringify(value).slice(0, bytes)];
  let room = bytes - SMALLEST_CUT_BYTES;
  const end = characters.findIndex((character) => {
    room -= bytesOf(character) - 2;
    return room < 0;
  });
  return shortened(characters.slice(0, end).join(""), digestOf(value));
}

/** Cuts a redacted frame down to `limit` bytes. Small parts stay whole, and large ones share what is left. */
export function fitFrame(frame: JsonObject, limit: number): { fitted: JsonObject; budget: EvidenceBudget } {
  const parts = Object.entries(frame).map(([name, value]) => ({ name, value, bytes: bytesOf(value) }));
  const originalBytes = bytesOf(frame);
  const sum = (sizes: number[]): number => sizes.reduce((total, size) => total + size, 0);
  const background = parts.filter(({ name }) => BACKGROUND.includes(name));
  const spare = limit - originalBytes + sum(background.map(({ bytes }) => Math.max(0, bytes - SMALLEST_CUT_BYTES)));
  const candidates = (spare >= 0 ? background : parts).toSorted((a, b) => a.bytes - b.bytes);

  const fitted = { ...frame };
  const cut: string[] = [];
  let room = limit - originalBytes + sum(candidates.map(({ bytes }) => bytes));
  for (const [index, { name, value, bytes }] of candidates.entries()) {
    const share = Math.max(SMALLEST_CUT_BYTES, Math.floor(room / (candidates.length - index)));
    room -= Math.min(bytes, share);
    if (bytes <= share) continue;
    fitted[name] = cutTo(value, share);
    cut.push(name);
  }
  const budget = {
    cut: cut as EvidenceBudget["cut"],
    originalBytes,
    sentBytes: bytesOf(fitted),
    digest: digestOf(frame),
  };
  return { fitted, budget };
}
