import { type Argument, type Arrow, memoized, type Node, type Spread } from "@rsa/schemas";
import { timeIn } from "../lower/attempts.ts";
import { IS_TIME, libraryValue, METHODS, TESTS } from "./library.ts";
import { BINARY, UNARY } from "./operators.ts";
import { field } from "./runtime/access.ts";
import { fields, items, MAX_STEPS, made, meter, metered, operand, PRICE, spend } from "./runtime/budget.ts";
import { callBuiltin, callMethod } from "./runtime/calls.ts";
import type { Loose } from "./runtime/loose.ts";
import { childrenOf, type NodeOf } from "./walk.ts";
import { showValue, spell } from "./wording.ts";

/** An arrow is never a value and cannot call itself, so each parameter has one fixed slot. */
interface Frame {
  scope: Loose;
  slots: unknown[];
}
type Closure = (frame: Frame) => Loose;

/** What a `?.` hands on to the end of its chain when it stops. */
const SKIPPED = Symbol();
const closureOf = /* @__PURE__ */ memoized((node: Node) => compile(node, []));

/** The value of a node, within the budget. Throws where JavaScript would, in the author's terms. */
export function run(node: Node, scope: object): unknown {
  const closure = closureOf(node);
  return metered(() => {
    try {
      return closure({ scope, slots: [] });
    } finally {
      stepsTaken += MAX_STEPS - Math.max(0, meter.steps);
    }
  });
}

let stepsTaken = 0;

/** The steps of every evaluation so far. A search that evaluates often keeps its own budget by it. */
export const stepsSoFar = (): number => stepsTaken;

/** The steps that one pass through a node takes, beside what its calls and arrows pay for themselves. */
export function stepsOf(node: Argument): number {
  if (node.kind === "arrow") return node.params.length;
  const children = childrenOf(node);
  const makesObject = node.kind === "array" || node.kind === "object" || node.kind === "regex";
  const own = makesObject ? PRICE.newObject + children.length * PRICE.newItem : node.kind === "literal" ? 0.25 : 1;
  return children.reduce((sum, child) => sum + stepsOf(child), own);
}

function compile(node: Node, params: string[]): Closure {
  const part = (child: Node): Closure => compile(child, params);
  switch (node.kind) {
    case "literal":
    case "constant": {
      const value = node.kind === "literal" ? node.value : libraryValue(node.name);
      return () => value;
    }
    case "regex": {
      const regex = new RegExp(node.pattern, node.flags);
      return () => new RegExp(regex);
    }
    case "template": {
      const values = node.values.map(part);
      const [head = "", ...texts] = node.texts;
      return (frame) => made(values.reduce((text, value, at) => `${text}${operand(value(frame))}${texts[at]}`, head));
    }
    case "name": {
      const slot = params.lastIndexOf(node.name);
      return slot < 0 ? (frame) => field(frame.scope, node.name) : (frame) => frame.slots[slot];
    }
    case "array":
      return compileList(node.items, params);
    case "object":
      return compileObject(node, params);
    case "member":
      return compileMember(node, params);
    case "chain": {
      const body = part(node.body);
      return (frame) => {
        const value = body(frame);
        return value === SKIPPED ? undefined : value;
      };
    }
    case "unary": {
      const [operate, value] = [UNARY[node.operator], part(node.operand)];
      return (frame) => operate(value(frame));
    }
    case "binary": {
      const [operate, left] = [BINARY[node.operator], part(node.left)];
      const right = node.operator === "in" ? expecting("an object", isObject, node.right, params) : part(node.right);
      return (frame) => operate(left(frame), right(frame));
    }
    case "logical": {
      const [left, right] = [part(node.left), part(node.right)];
      if (node.operator === "&&") return (frame) => left(frame) && right(frame);
      if (node.operator === "||") return (frame) => left(frame) || right(frame);
      return (frame) => left(frame) ?? right(frame);
    }
    case "conditional": {
      const [test, consequent, alternate] = [part(node.test), part(node.consequent), part(node.alternate)];
      return (frame) => (test(frame) ? consequent(frame) : alternate(frame));
    }
    case "builtin":
      return compileBuiltin(node, params);
    case "method":
      return compileMethod(node, params);
    case "apply": {
      const [arrow, args] = [compileArrow(node.arrow, params), compileList(node.args, params)];
      return (frame) => arrow(frame)(...args(frame));
    }
  }
}

const isObject = (value: unknown): boolean => typeof value === "object" && value !== null;
const isList = (value: unknown): boolean => typeof value === "string" || Array.isArray(value);

function mismatch(node: Argument, value: unknown, consequence: string): TypeError {
  return new TypeError(`${spell(node)} is ${showValue(value)}, ${consequence}`);
}

function expecting(wanted: string, fits: (value: unknown) => boolean, node: Node, params: string[]): Closure {
  const closure = compile(node, params);
  return (frame) => {
    const value = closure(frame);
    if (!fits(value)) throw mismatch(node, value, `and not ${wanted}`);
    return value;
  };
}

function compileList(nodes: Argument[], params: string[]): Closure {
  const parts = nodes.map((node): Closure => {
    if (node.kind === "spread") return expecting("a list", isList, node.value, params);
    return node.kind === "arrow" ? compileArrow(node, params) : compile(node, params);
  });
  if (!nodes.some((node) => node.kind === "spread")) return (frame) => parts.map((part) => part(frame));
  return (frame) => {
    const list: unknown[] = [];
    parts.forEach((part, at) => {
      if (nodes[at]?.kind === "spread") for (const item of items(part(frame))) list.push(item);
      else list.push(part(frame));
    });
    return list;
  };
}

function compileObject(node: NodeOf<"object">, params: string[]): Closure {
  const parts = node.entries.map((entry: Spread | { kind: "entry"; key: Node; value: Node }): Closure => {
    const value = compile(entry.value, params);
    if (entry.kind === "spread") return (frame) => Object.entries(fields(value(frame)) ?? {});
    const key = compile(entry.key, params);
    return (frame) => [[operand(key(frame)), value(frame)]];
  });
  return (frame) => Object.fromEntries(parts.flatMap((part) => part(frame)));
}

function compileArrow(arrow: Arrow, outer: string[]): Closure {
  const body = compile(arrow.body, [...outer, ...arrow.params]);
  const count = arrow.params.length;
  const steps = count + stepsOf(arrow.body);
  return (frame) =>
    (...args: unknown[]) => {
      spend(steps);
      for (let at = 0; at < count; at++) frame.slots[outer.length + at] = args[at];
      return body(frame);
    };
}

function compileMember(node: NodeOf<"member">, params: string[]): Closure {
  const [object, key] = [compile(node.object, params), compile(node.key, params)];
  const fixed = node.key.kind === "literal" ? node.key.value : undefined;
  return (frame) => {
    const owner = object(frame);
    if (owner === SKIPPED || (node.optional && owner == null)) return SKIPPED;
    const name = fixed ?? operand(key(frame));
    if (owner != null) return field(owner, name);
    throw mismatch(node.object, owner, `so it has no ${typeof fixed === "string" ? fixed : `[${showValue(name)}]`}`);
  };
}

function compileMethod(node: NodeOf<"method">, params: string[]): Closure {
  const { name } = node;
  if (!METHODS.has(name)) throw new TypeError(`${name}() is not part of the guard language`);
  const [object, args] = [compile(node.object, params), compileList(node.args, params)];
  return (frame) => {
    const receiver = object(frame);
    if (receiver === SKIPPED || (node.optional && receiver == null)) return SKIPPED;
    const method = receiver?.[name];
    if (node.optionalCall && receiver != null && method == null) return SKIPPED;
    if (typeof method !== "function" || (typeof receiver === "object" && Object.hasOwn(receiver, name))) {
      throw mismatch(node.object, receiver, `so it has no ${name}()`);
    }
    return callMethod(receiver, name, args(frame));
  };
}

function compileBuiltin(node: NodeOf<"builtin">, params: string[]): Closure {
  const args = compileList(node.args, params);
  if (node.name === IS_TIME) return (frame) => timeIn(args(frame)[0]) !== undefined;
  const builtin: Loose = libraryValue(node.name);
  if (TESTS.has(node.name)) return (frame) => builtin(args(frame)[0]);
  const [first = node] = node.args;
  return (frame) => {
    const values = args(frame);
    try {
      return callBuiltin(builtin, values);
    } catch (error) {
      const isBadInput = error instanceof SyntaxError ? builtin === JSON.parse : values[0] == null;
      throw isBadInput ? mismatch(first, values[0], `which ${node.name}() cannot read`) : error;
    }
  };
}
