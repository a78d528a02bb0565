import type { Argument, JsonType, Node } from "@rsa/schemas";
import { childrenOf, type NodeOf, pathOf, withoutEvent } from "./walk.ts";

type Kind = JsonType | "missing";

/** All that a field of the payload can be. */
interface Fact {
  path: string[];
  kinds: Kind[];
  hints?: string[];
}

/** By `keyOf` a path. A field without a fact can be anything. */
type Facts = Map<string, Fact>;

const VALUES: Kind[] = ["string", "number", "boolean", "object", "array"];
const ANYTHING: Kind[] = [...VALUES, "null", "missing"];
const TYPEOF = new Map<unknown, Kind[]>([
  ["string", ["string"]],
  ["number", ["number"]],
  ["boolean", ["boolean"]],
  ["object", ["object", "array", "null"]],
  ["undefined", ["missing"]],
]);
const SAMPLES: Partial<Record<Kind, unknown>> = { string: "", number: 0, boolean: true, object: {}, array: [] };

const except = (kinds: Kind[]): Kind[] => ANYTHING.filter((kind) => !kinds.includes(kind));

export const keyOf = (path: string[]): string => JSON.stringify(path);

/** The keys of a path below the payload, or none where it leads elsewhere. */
function keysOf(path: string[]): string[] {
  const [root, ...keys] = withoutEvent(path);
  return root === "payload" && keys[0] !== "signal" ? keys : [];
}

/** The field that a path reads: it ends before a length or an index. */
export function fieldOf(path: string[]): string[] {
  const keys = keysOf(path);
  const end = keys.findIndex((key, at) => key === "length" || (at > 0 && /^\d+$/.test(key)));
  return end < 0 ? keys : keys.slice(0, end);
}

function both(...all: Facts[]): Facts {
  const merged: Facts = new Map();
  for (const [key, fact] of all.flatMap((facts) => [...facts])) {
    const known = merged.get(key);
    merged.set(key, known ? narrowed(known, fact) : fact);
  }
  return merged;
}

function narrowed(known: Fact, fact: Fact): Fact {
  const kinds = fact.kinds.filter((kind) => known.kinds.includes(kind));
  const shared = known.hints?.filter((hint) => fact.hints?.includes(hint));
  const isRange = [known, fact].every(({ hints }) => hints?.length === 1 && /^[<>]/.test(hints[0] ?? ""));
  const range = isRange ? [`${known.hints}, ${fact.hints}`] : undefined;
  return { ...fact, kinds, hints: shared?.length ? shared : (range ?? known.hints ?? fact.hints) };
}

function either(left: Facts, right: Facts): Facts {
  const merged: Facts = new Map();
  for (const [key, a] of left) {
    const b = right.get(key);
    if (!b) continue;
    const hints = a.hints && b.hints ? [...new Set([...a.hints, ...b.hints])] : undefined;
    merged.set(key, { path: a.path, kinds: [...new Set([...a.kinds, ...b.kinds])], hints });
  }
  return merged;
}

/** What follows when a node's value is of one of these kinds. */
function valueIs(outer: Argument, kinds: Kind[], hints?: string[]): Facts {
  const node = outer.kind === "chain" ? outer.body : outer;
  const full = pathOf(node) ?? [];
  const path = fieldOf(full);
  const isField = path.length > 0 && path.length === keysOf(full).length;
  const own: Facts = new Map(isField ? [[keyOf(path), { path, kinds, hints }]] : []);
  if (kinds.includes("missing") || (node.kind !== "member" && node.kind !== "method")) return own;
  return both(own, valueIs(node.object, node.kind === "method" ? ownersOf(node.name) : isField ? ["object"] : VALUES));
}

function ownersOf(method: string): Kind[] {
  return VALUES.filter((kind) => method in Object(SAMPLES[kind]));
}

/** What follows from a node's having been evaluated without an error. */
function evaluated(node: Argument): Facts {
  if (node.kind === "chain" || node.kind === "arrow") return new Map();
  if (node.kind === "logical") return evaluated(node.left);
  if (node.kind === "conditional") return evaluated(node.test);
  if (node.kind === "member") return valueIs(node.object, VALUES);
  if (node.kind === "method") return valueIs(node.object, ownersOf(node.name));
  return both(...childrenOf(node).map(evaluated));
}

/** What holds for the payload whenever a node comes out truthy or falsy, as `outcome` says. */
export function factsWhen(node: Node, outcome: boolean): Facts {
  if (node.kind === "unary" && node.operator === "!") return factsWhen(node.operand, !outcome);
  if (node.kind === "logical" && node.operator !== "??") {
    const sides = [factsWhen(node.left, outcome), factsWhen(node.right, outcome)] as const;
    return outcome === (node.operator === "&&") ? both(...sides) : both(evaluated(node.left), either(...sides));
  }
  if (node.kind === "conditional") {
    return both(evaluated(node.test), either(factsWhen(node.consequent, outcome), factsWhen(node.alternate, outcome)));
  }
  return both(evaluated(node), node.kind === "binary" ? compared(node, outcome) : tested(node, outcome));
}

function tested(node: Node, outcome: boolean): Facts {
  const [arg] = node.kind === "builtin" || node.kind === "method" ? node.args : [];
  if (node.kind === "builtin" && arg && arg.kind !== "spread" && arg.kind !== "arrow") {
    if (node.name === "Boolean") return factsWhen(arg, outcome);
    if (node.name === "Array.isArray") return valueIs(arg, outcome ? ["array"] : except(["array"]));
    if (node.name.startsWith("Number.is") && outcome) return valueIs(arg, ["number"]);
  }
  if (!outcome) return new Map();
  if (node.kind === "method" && node.name === "includes" && node.object.kind === "array" && arg) {
    const options = node.object.items.map(constantOf);
    if (options.every((option) => option !== undefined)) {
      const hints = options.map(({ text }) => text);
      return valueIs(arg, [...new Set(options.map(({ kind }) => kind))], hints);
    }
  }
  return valueIs(node, VALUES);
}

function constantOf(node: Argument): { kind: Kind; text: string } | undefined {
  if (node.kind === "constant" && node.name === "undefined") return { kind: "missing", text: node.name };
  if (node.kind === "unary" && node.operator === "-" && node.operand.kind === "literal") {
    return { kind: "number", text: String(-Number(node.operand.value)) };
  }
  if (node.kind !== "literal") return undefined;
  return { kind: node.value === null ? "null" : (typeof node.value as Kind), text: JSON.stringify(node.value) };
}

function compared({ operator, left, right }: NodeOf<"binary">, outcome: boolean): Facts {
  if (operator === "in" && outcome) {
    return valueIs({ kind: "member", object: right, key: left, optional: false }, except(["missing"]));
  }
  if (/^[<>]=?$/.test(operator) && outcome) {
    // JavaScript converts what it compares, so `"7" > 5` passes: there is a hint, but no type.
    const bound = constantOf(right);
    const present = except(["missing"]);
    return both(valueIs(left, present, bound && [`${operator} ${bound.text}`]), valueIs(right, present));
  }
  const [subject, other] = constantOf(right) ? [left, right] : [right, left];
  const constant = constantOf(other);
  if (!/^[=!]=/.test(operator) || !constant) return new Map();
  const isEqual = outcome === operator.startsWith("=");
  const isStrict = operator.length === 3;
  const exactly = (node: Node, kinds: Kind[]): Facts => valueIs(node, isEqual ? kinds : except(kinds));
  if (subject.kind === "unary" && subject.operator === "typeof") {
    const kinds = other.kind === "literal" ? TYPEOF.get(other.value) : undefined;
    return kinds ? exactly(subject.operand, kinds) : new Map();
  }
  if (!VALUES.includes(constant.kind)) return exactly(subject, isStrict ? [constant.kind] : ["null", "missing"]);
  return isEqual ? valueIs(subject, isStrict ? [constant.kind] : VALUES, [constant.text]) : new Map();
}
