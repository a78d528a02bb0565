import { isJsonObject, type Json, type Node } from "@rsa/schemas";
import { member } from "../../machine/guards/build.ts";
import { nodesOf, pathsRead } from "../../machine/guards/walk.ts";
import { numbersAround } from "../prover/samples.ts";

const TEXT = "text";
const LONGEST = 100_000;
/** Enough neighbours of a number to hit any small remainder. */
const SWEEP = 24;

/** One value of each type, then the falsy ones. */
export const ASSORTED: unknown[] = [true, 1, TEXT, {}, [], 0.5, false, 0, "", null, undefined];

export const ofType = (type: unknown): unknown[] => ASSORTED.filter((value) => typeof value === type);

/** Values on and beside a bound, the most natural first. */
export function near(bound: unknown): unknown[] {
  if (typeof bound === "number") return [bound, bound + 1, bound - 1, bound + 0.5, bound - 0.5, ...ASSORTED];
  if (typeof bound === "string") return [bound, TEXT, `${bound}x`, bound.slice(0, -1), ...ASSORTED];
  if (typeof bound === "boolean") return [bound, !bound, ...ASSORTED];
  return [bound, TEXT, ...ASSORTED];
}

export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Differs from its neighbours, for guards that want no item twice. */
export const filler = (index: number): string => `${TEXT} ${index + 1}`;

/** Lists or texts of a given length that keep as much as they can of the value at hand. */
export function resized(value: unknown, length: unknown, preferList: boolean): unknown[] {
  if (typeof length !== "number" || !Number.isInteger(length) || length < 0 || length > LONGEST) return [];
  const items = listOf(value);
  const list = Array.from({ length }, (_, index) => (index < items.length ? items[index] : filler(index)));
  if (Array.isArray(value)) return [list];
  const text = typeof value === "string" ? value : "";
  const padding = "x".repeat(Math.max(0, length - text.length));
  const cuts = text.length < length && text.length < 64 ? Array.from(text, (_, index) => index) : [];
  const texts = [(text + padding).slice(0, length), ...cuts.map((at) => text.slice(0, at) + padding + text.slice(at))];
  if (typeof value === "string") return texts;
  return preferList ? [list, ...texts] : [...texts, list];
}

/** A copy of `holder` with one key set, or taken out for `undefined`. */
export function withKey(holder: unknown, key: unknown, value: unknown): unknown {
  if (typeof key === "number" && !isJsonObject(holder)) {
    const [list] = resized(listOf(holder), Math.max(listOf(holder).length, key + 1), true);
    return listOf(list).map((item, index) => (index === key ? (value ?? null) : item));
  }
  const copy = { ...(isJsonObject(holder) ? holder : {}), [String(key)]: value };
  if (value === undefined) delete copy[String(key)];
  return copy;
}

/** The values that the expressions' own literals suggest. */
export function suggestedBy(nodes: Node[]): Json[] {
  const literals = nodes.flatMap((node) =>
    nodesOf(node).flatMap((part) => (part.kind === "literal" ? [part.value] : [])),
  );
  const numbers = [0, ...literals.filter((value) => typeof value === "number")].flatMap((value) => [value, -value]);
  const sweeps = Array.from({ length: SWEEP }, (_, step) => numbers.flatMap((from) => [from + step, from - step]));
  return [...new Set([...numbersAround(numbers), ...literals, ...sweeps.flat(), ...numbers.map(String)])];
}

/** The fields that an expression reads, each once. */
export function fieldsIn(node: Node): Node[] {
  const paths = new Map(pathsRead(node).map((path) => [JSON.stringify(path), path]));
  const step = (object: Node, key: string): Node => member(object, /^\d{1,4}$/.test(key) ? Number(key) : key);
  return [...paths.values()].map(([name = "", ...keys]) => keys.reduce(step, { kind: "name", name }));
}
