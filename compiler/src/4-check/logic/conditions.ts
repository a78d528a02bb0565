import type { Expression, FieldRule, Node, Transition } from "@rsa/schemas";
import { allOf, binary, CONTEXT, call, hasType, literal, member, PAYLOAD, substitute } from "./syntax.ts";

/** What an expression must do. One that `fails` is falsy or throws, as a guard that refuses is. */
export interface Need {
  node: Node;
  want: "truthy" | "falsy" | "fails";
}

export const passing = (node: Node): Need => ({ node, want: "truthy" });
export const failing = (node: Node): Need => ({ node, want: "fails" });

/** An expression of a transition with its state's name filled in, so that it can stand beside another state's. */
export function inPlace({ ast, source }: Expression, { from }: Transition): Node {
  if (!/state|\\u/i.test(source)) return ast;
  return substitute(ast, new Map(["state", "currentState"].map((name) => [name, literal(from)])));
}

function fieldAt(root: Node, path: string[]): Node {
  return { kind: "chain", body: path.reduce((object, key) => member(object, key, true), root) };
}

function ofType(field: Node, { type }: FieldRule): Node {
  if (type === "null") return binary(field, "===", literal(null));
  const isArray = call("Array.isArray", field);
  if (type === "array") return isArray;
  if (type !== "object") return hasType(field, type);
  return allOf([hasType(field, type), field, { kind: "unary", operator: "!", operand: isArray }]);
}

function obeys(field: Node, rule: FieldRule): Node {
  const checks = [ofType(field, rule)];
  if (typeof rule.const === "object" && rule.const !== null) {
    checks.push(binary(call("JSON.stringify", field), "===", literal(JSON.stringify(rule.const))));
  } else if (rule.const !== undefined) {
    checks.push(binary(field, "===", literal(rule.const)));
  }
  if (rule.required) return allOf(checks);
  return { kind: "logical", operator: "||", left: binary(field, "===", literal(undefined)), right: allOf(checks) };
}

/** What a judgment needs before it is asked. */
export function preconditions({ judgment }: Transition): Node[] {
  if (!judgment) return [];
  return [
    ...judgment.requiredContextPaths.map((path) => binary(fieldAt(CONTEXT, path.split(".")), "!=", literal(null))),
    ...Object.entries(judgment.requiredPayload).map(([path, rule]) => obeys(fieldAt(PAYLOAD, path.split(".")), rule)),
  ];
}

const conditions = new WeakMap<Transition, Node>();

/** All that is checked before any actor is asked, as one expression: the contract, the guard, the preconditions. */
export function conditionOf(transition: Transition): Node {
  let condition = conditions.get(transition);
  if (!condition) {
    const { contract, guard, guardModule } = transition;
    condition = allOf([
      ...Object.entries(contract?.fields ?? {}).map(([name, rule]) => obeys(member(PAYLOAD, name), rule)),
      ...(guard ? [inPlace(guard, transition)] : []),
      // A module runs first, and may supply what the judgment needs.
      ...(guardModule === undefined ? preconditions(transition) : []),
    ]);
    conditions.set(transition, condition);
  }
  return condition;
}
