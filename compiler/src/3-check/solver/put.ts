import { type Arrow, isJsonObject, type Json, type Node } from "@rsa/schemas";
import { binary, literal, member } from "../../machine/guards/build.ts";
import { type Need, passing } from "../../machine/guards/needs.ts";
import type { NodeOf } from "../../machine/guards/walk.ts";
import { isPrimitive } from "../logic/comparisons.ts";
import { applied, isNode } from "../logic/syntax.ts";
import type { Guess } from "./guess.ts";
import { filler, listOf, ofType, resized, withKey } from "./values.ts";

/** A step towards a need: a changed guess, smaller needs that are left to meet, or both. */
export interface Repair {
  guess: Guess;
  needs: Need[];
}

/** Evaluation run backwards: changes after which `node` may have this value. The search tests each. */
export function* put(node: Node, value: unknown, guess: Guess): Generator<Repair> {
  switch (node.kind) {
    case "name": {
      const next = guess.with(node.name, value);
      if (next) yield { guess: next, needs: [] };
      return;
    }
    case "chain":
      return yield* put(node.body, value, guess);
    case "member":
      return yield* putMember(node, value, guess);
    case "logical":
      if (node.operator === "&&") yield* put(node.right, value, guess);
      yield* put(node.left, value, guess);
      if (node.operator !== "&&") yield* put(node.right, value, guess);
      return;
    case "conditional":
      yield* given({ node: node.test, want: "truthy" }, node.consequent, value, guess);
      return yield* given({ node: node.test, want: "falsy" }, node.alternate, value, guess);
    case "unary":
      if (node.operator === "typeof") return yield* putAny(node.operand, ofType(value), guess);
      if (node.operator === "!") return yield { guess, needs: [needOf(node, value)] };
      return yield* put(node.operand, node.operator === "-" ? -numberOf(value) : value, guess);
    case "binary":
      return yield* putBinary(node, value, guess);
    case "template":
      return yield* putTemplate(node, value, guess);
    case "array":
      for (const [index, item] of node.items.entries()) {
        if (isNode(item) && guess.read(item) !== listOf(value)[index]) yield* put(item, listOf(value)[index], guess);
        if (item.kind === "spread") yield* put(item.value, value, guess);
      }
      return;
    case "builtin":
      for (const argument of node.args) {
        if (isNode(argument)) yield* put(argument, beforeBuiltin(node.name, value, guess.read(argument)), guess);
        if (argument.kind === "spread") yield* put(argument.value, [value], guess);
      }
      return;
    case "method":
      return yield* putMethod(node, value, guess);
    case "apply":
      return yield* put(applied(node.arrow, node.args.filter(isNode)), value, guess);
  }
}

export function* putAny(node: Node, values: unknown[], guess: Guess): Generator<Repair> {
  for (const value of values) yield* put(node, value, guess);
}

export function* alongWith(needs: Need[], repairs: Iterable<Repair>): Generator<Repair> {
  for (const repair of repairs) yield { guess: repair.guess, needs: [...repair.needs, ...needs] };
}

export const needOf = (node: Node, isTruthy: unknown): Need => ({ node, want: isTruthy ? "truthy" : "falsy" });

/** What a callback gives for one item of a list. */
export function onItem(list: Node, callback: Arrow, index: number): Node {
  const written = list.kind === "array" && list.items.every(isNode) ? list.items[index] : undefined;
  return applied(callback, [written ?? member(list, index), literal(index), list]);
}

const numberOf = (value: unknown): number => (isPrimitive(value) ? Number(value) : Number.NaN);
const textOf = (value: unknown): string => (isPrimitive(value) ? String(value) : "");

function* given(condition: Need, node: Node, value: unknown, guess: Guess): Generator<Repair> {
  if (guess.read(node) === value) yield { guess, needs: [condition] };
  else yield* alongWith([condition], put(node, value, guess));
}

function* putMember({ object, key }: NodeOf<"member">, value: unknown, guess: Guess): Generator<Repair> {
  const [holder, name] = [guess.read(object), guess.read(key)];
  if (name === "length" && !isJsonObject(holder)) {
    const looksPlural = object.kind !== "member" || /s$/.test(textOf(guess.read(object.key)));
    return yield* putAny(object, resized(holder, value, looksPlural), guess);
  }
  yield* put(object, withKey(holder, isPrimitive(name) ? name : "", value), guess);
  if (key.kind === "literal" || isPrimitive(holder)) return;
  const keys = Object.entries(holder as object).flatMap(([other, held]) => (held === value || held ? [other] : []));
  yield* putAny(key, keys, guess);
}

/** For `a op b = result`: `a` from `b`, and `b` from `a`. */
const INVERSES: Record<string, (result: number, a: number, b: number) => [number[], number[]]> = {
  "+": (result, a, b) => [[result - b], [result - a]],
  "-": (result, a, b) => [[result + b], [a - result]],
  "*": (result, a, b) => [[result / b], [result / a]],
  "/": (result, a, b) => [[result * b], [a / result]],
  "**": (result, a, b) => [[Math.round(result ** (1 / b)), result ** (1 / b)], [Math.log(result) / Math.log(a)]],
  "%": (result, a, b) => [[0, b, -b].map((shift) => (a || 0) - ((a || 0) % b) + result + shift), [result + 1]],
  "&": (result, a, b) => [[a | result, result], [b | result]],
  "|": (result) => [[result], [result]],
  "^": (result, a, b) => [[result ^ b], [result ^ a]],
  "<<": (result, _, b) => [[result >> b], []],
  ">>": (result, _, b) => [[result << b], []],
};

function* putBinary(node: NodeOf<"binary">, value: unknown, guess: Guess): Generator<Repair> {
  const { operator, left, right } = node;
  if (typeof value === "boolean") return yield { guess, needs: [needOf(node, value)] };
  if (operator === "+" && typeof value === "string") {
    // A sum is not made into a text that has no place for its numbers.
    const numbers = [left, right].map((side) => guess.read(side)).filter(Number.isFinite);
    if (!numbers.every((number) => value.includes(String(number)))) return;
    return yield* putTemplate({ kind: "template", texts: ["", "", ""], values: [left, right] }, value, guess);
  }
  const [a, b] = [numberOf(guess.read(left)), numberOf(guess.read(right))];
  const [lefts = [], rights = []] = INVERSES[operator]?.(numberOf(value), a, b) ?? [];
  yield* putAny(left, lefts.filter(Number.isFinite), guess);
  yield* putAny(right, rights.filter(Number.isFinite), guess);
  // With both sides missing, one is settled first and the other follows from it.
  const areMissing = operator === "+" || operator === "-" ? Number.isNaN(a) && Number.isNaN(b) : !a && !b;
  if (typeof value === "number" && areMissing) yield* alongWith([equals(node, value)], put(right, 1, guess));
}

function* putTemplate({ texts, values }: NodeOf<"template">, value: unknown, guess: Guess): Generator<Repair> {
  const wanted = textOf(value);
  const pieces = texts.flatMap((text, index) => [text, values[index] ? textOf(guess.read(values[index])) : ""]);
  for (const [index, hole] of values.entries()) {
    const [before, after] = [pieces.slice(0, 2 * index + 1).join(""), pieces.slice(2 * index + 2).join("")];
    if (!wanted.startsWith(before)) return;
    const rest = wanted.slice(before.length);
    if (rest.endsWith(after)) yield* put(hole, rest.slice(0, rest.length - after.length), guess);
    else if (index + 1 < values.length) {
      const own = rest.slice(0, Math.max(0, rest.indexOf(texts[index + 1] ?? "")));
      yield* alongWith([equals({ kind: "template", texts, values }, wanted)], put(hole, own, guess));
    }
  }
}

function equals(node: Node, value: unknown): Need {
  return passing(binary(node, "===", literal(value as Json)));
}

/** An argument for which a builtin gives this result. Most leave a fitting value as it is. */
function beforeBuiltin(name: string, result: unknown, argument: unknown): unknown {
  const entries = isJsonObject(argument) ? Object.entries(argument) : [];
  const rebuilt = (entry: (item: unknown, key: string, value: unknown) => unknown[]): unknown =>
    Object.fromEntries(listOf(result).map((item, at) => entry(item, ...(entries[at] ?? [filler(at), true]))));
  if (name === "Object.keys") return rebuilt((item, _, value) => [textOf(item), value]);
  if (name === "Object.values") return rebuilt((item, key) => [key, item]);
  if (name === "Object.entries")
    return rebuilt((item, key) => [textOf(listOf(item)[0] ?? key), listOf(item)[1] ?? true]);
  if (name === "Math.sqrt") return numberOf(result) ** 2;
  if (name === "JSON.parse") return JSON.stringify(result);
  if (name !== "JSON.stringify") return result;
  try {
    return JSON.parse(textOf(result));
  } catch {
    return result;
  }
}

function* putMethod(node: NodeOf<"method">, value: unknown, guess: Guess): Generator<Repair> {
  const { object, name } = node;
  const [first] = node.args;
  if (first?.kind === "arrow") return yield* putThroughCallback(node, first, value, guess);
  const [holder, argument] = [guess.read(object), isNode(first) ? guess.read(first) : undefined];
  if (name === "split") return yield* put(object, listOf(value).map(textOf).join(textOf(argument)), guess);
  if (name === "join") return yield* put(object, textOf(value).split(textOf(argument ?? ",")), guess);
  if (name === "at") {
    const index = numberOf(argument) < 0 ? Math.max(0, listOf(holder).length + numberOf(argument)) : argument;
    if (argument === -1) yield* put(object, [...listOf(holder), value], guess);
    yield* put(object, withKey(holder, index, value), guess);
  }
  if (/^(indexOf|lastIndexOf)$/.test(name) && isNode(first)) {
    yield { guess, needs: [needOf({ ...node, name: "includes" }, !(numberOf(value) < 0))] };
    yield* put(first, listOf(holder)[numberOf(value)], guess);
    yield* put(object, withKey(holder, numberOf(value), argument), guess);
  }
  if (/^(slice|substring)$/.test(name) && numberOf(argument) > 0) {
    const [skipped] = resized(Array.isArray(value) ? listOf(holder) : textOf(holder ?? ""), argument, true);
    yield* put(object, Array.isArray(skipped) ? skipped.concat(value) : textOf(skipped) + textOf(value), guess);
  }
  yield* put(object, name === "toFixed" ? numberOf(value) : value, guess);
}

function* putThroughCallback(node: NodeOf<"method">, callback: Arrow, value: unknown, guess: Guess): Generator<Repair> {
  const { object: list, name } = node;
  const items = listOf(guess.read(list));
  if (typeof value === "boolean" || (/^find(Last)?Index$/.test(name) && typeof value === "number")) {
    const test: Node = typeof value === "boolean" ? node : { ...node, name: "some" };
    yield { guess, needs: [needOf(test, typeof value === "boolean" ? value : value >= 0)] };
  } else if (/^(filter|find|findLast)$/.test(name)) {
    const found = name === "filter" ? listOf(guess.read(node)) : [guess.read(node)];
    const others = items.filter((item) => !found.includes(item));
    const wanted = name === "filter" ? listOf(value) : value === undefined ? [] : [value];
    const needs = wanted.map((_, index) => passing(onItem(list, callback, others.length + index)));
    yield* alongWith(needs, put(list, [...others, ...wanted], guess));
  } else if (name === "map") {
    const needs = listOf(value).flatMap((item, index) =>
      isPrimitive(item) && item !== filler(index) ? [equals(onItem(list, callback, index), item)] : [],
    );
    yield* alongWith(needs, putAny(list, resized(items, listOf(value).length, true), guess));
  } else if (/^reduce(Right)?$/.test(name) && isNode(node.args[1]) && isPrimitive(value)) {
    // The last item makes up the difference.
    const earlier = items.slice(0, -1);
    const sum: Node = { ...node, object: literal(earlier as Json) };
    const last = applied(callback, [sum, member(list, earlier.length), literal(earlier.length), list]);
    yield* alongWith([equals(last, value)], put(list, [...earlier, items.at(-1) ?? 0], guess));
  } else {
    yield* put(list, value, guess);
  }
}
