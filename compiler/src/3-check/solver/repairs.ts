import type { Arrow, ComparisonOperator, Node } from "@rsa/schemas";
import { binary, literal } from "../../machine/guards/build.ts";
import { IS_TIME } from "../../machine/guards/library.ts";
import type { Need } from "../../machine/guards/needs.ts";
import { FAR_OFF } from "../deadlines.ts";
import { compare, isComparison, isPrimitive } from "../logic/comparisons.ts";
import { applied, isNode } from "../logic/syntax.ts";
import type { Guess } from "./guess.ts";
import { alongWith, needOf, onItem, put, putAny, type Repair } from "./put.ts";
import { ASSORTED, filler, listOf, near, withKey } from "./values.ts";

type Method = Extract<Node, { kind: "method" }>;

/** The smaller needs that together make up this one. */
export function conjuncts(need: Need): Need[] {
  const { node, want } = need;
  const truthy = want === "truthy";
  if (node.kind === "chain") return conjuncts({ node: node.body, want });
  if (node.kind === "apply") return conjuncts({ node: applied(node.arrow, node.args.filter(isNode)), want });
  if (node.kind === "builtin" && node.name === "Boolean" && isNode(node.args[0])) {
    return conjuncts({ node: node.args[0], want });
  }
  if (node.kind === "unary" && node.operator === "!") return conjuncts(needOf(node.operand, !truthy));
  if (node.kind !== "logical" || node.operator !== (truthy ? "&&" : "||")) return [need];
  return [...conjuncts({ node: node.left, want }), ...conjuncts({ node: node.right, want })];
}

/** The ways to meet a need that its syntax suggests, the most natural first. */
export function* repairsOf({ node, want }: Need, guess: Guess): Generator<Repair> {
  const truthy = want === "truthy";
  const after = (first: Need, second: Node): Repair => ({ guess, needs: [first, { node: second, want }] });
  if (node.kind === "logical") {
    const { operator, left, right } = node;
    yield { guess, needs: [{ node: left, want }] };
    const skipsLeft = operator === "??" ? binary(left, "==", literal(null)) : left;
    yield after(needOf(skipsLeft, operator !== "||"), right);
  } else if (node.kind === "conditional") {
    yield after({ node: node.test, want: "truthy" }, node.consequent);
    yield after({ node: node.test, want: "falsy" }, node.alternate);
  } else if (node.kind === "binary" && isComparison(node.operator)) {
    yield* comparison(node.left, node.operator, node.right, truthy, guess);
  } else if (node.kind === "binary" && node.operator === "in") {
    yield* hasKey(node.right, node.left, truthy, guess);
  } else if (node.kind === "builtin" && isNode(node.args[0])) {
    const [subject, key] = node.args as [Node, Node?];
    if (node.name === "Object.hasOwn" && isNode(key)) yield* hasKey(subject, key, truthy, guess);
    else yield* putAny(subject, node.name === IS_TIME ? [FAR_OFF, Date.parse(FAR_OFF), ...ASSORTED] : ASSORTED, guess);
  } else if (node.kind === "method" && /^(every|some|find|findLast)$/.test(node.name)) {
    yield* quantifier(node, truthy, guess);
  } else if (node.kind === "method" && /^(includes|startsWith|endsWith|test|match)$/.test(node.name)) {
    yield* containment(node, truthy, guess);
  } else {
    const fitting = ASSORTED.filter((value) => Boolean(value) === truthy);
    yield* putAny(node, fitting, guess);
  }
}

function* comparison(
  left: Node,
  operator: ComparisonOperator,
  right: Node,
  holds: boolean,
  guess: Guess,
): Generator<Repair> {
  const [a, b] = [guess.read(left), guess.read(right)];
  const lefts = near(b).filter((value) => compare(value, operator, b) === holds);
  const rights = near(a).filter((value) => compare(a, operator, value) === holds);
  // Alternate between the sides, so that the best guess for each comes before the poor guesses for the other.
  for (let rank = 0; rank < Math.max(lefts.length, rights.length); rank++) {
    if (rank < lefts.length) yield* put(left, lefts[rank], guess);
    if (rank < rights.length) yield* put(right, rights[rank], guess);
  }
  if (left.kind === "literal" || right.kind === "literal") return;
  // Neither side has a value yet, so one side is given an arbitrary one.
  const again = needOf(binary(left, operator, right), holds);
  for (const side of [right, left]) yield* alongWith([again], putAny(side, [1, filler(0)], guess));
}

function* hasKey(holder: Node, key: Node, holds: boolean, guess: Guess): Generator<Repair> {
  const [object, name] = [guess.read(holder), guess.read(key)];
  if (isPrimitive(name)) yield* put(holder, withKey(object, String(name), holds || undefined), guess);
  yield* putAny(key, holds ? Object.keys(object ?? {}) : [filler(0)], guess);
}

const ITSELF: Arrow = { kind: "arrow", params: ["item"], body: { kind: "name", name: "item" } };

function* quantifier({ object: list, name, args }: Method, holds: boolean, guess: Guess): Generator<Repair> {
  const callback = args[0]?.kind === "arrow" ? args[0] : ITSELF;
  const current = guess.read(list);
  const items = listOf(current);
  const needOn = (index: number): Need => needOf(onItem(list, callback, index), holds);
  if ((name === "every") === holds) {
    if (items.length > 0) yield { guess, needs: items.map((_, index) => needOn(index)) };
    return yield* put(list, [], guess);
  }
  // Adding an item is tried first, because it is least likely to break another need.
  const longer = put(list, [...items, filler(items.length)], guess);
  if (list.kind !== "array") yield* alongWith([needOn(items.length)], longer);
  for (const index of items.keys()) yield { guess, needs: [needOn(index)] };
}

function* containment({ object, name, args: [part] }: Method, holds: boolean, guess: Guess): Generator<Repair> {
  if (!isNode(part)) return;
  if (name === "test" || name === "match") return yield* putAny(name === "test" ? part : object, ASSORTED, guess);
  const [whole, piece] = [guess.read(object), guess.read(part)];
  const [text, word] = [typeof whole === "string" ? whole : "", isPrimitive(piece) ? String(piece) : ""];
  const items = listOf(whole);
  if (holds) {
    yield* putAny(part, typeof whole === "string" ? [whole] : items, guess);
    if (piece === undefined) yield* alongWith([{ node: object, want: "truthy" }], put(part, filler(0), guess));
    const texts = [text + word, word + text, text.slice(0, text.length / 2) + word + text.slice(text.length / 2)];
    yield* putAny(object, typeof whole === "string" ? texts : [[...items, piece], ...texts], guess);
  } else {
    yield* putAny(part, ASSORTED, guess);
    const texts = [text.replaceAll(word, ""), "x".repeat(text.length)];
    yield* putAny(object, typeof whole === "string" ? texts : [items.filter((item) => item !== piece), ""], guess);
  }
}
