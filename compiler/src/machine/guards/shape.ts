import type { Expression, FieldRule, JsonType, Model, Transition } from "@rsa/schemas";
import { factsWhen, fieldOf, keyOf } from "./facts.ts";
import { pathOf, pathsRead, withoutEvent } from "./walk.ts";

export interface PayloadField {
  path: string[];
  /** Given only where no value of another type passes. */
  type?: JsonType;
  /** Whether the guard cannot pass without the field. */
  required: boolean;
  /** What the guard compares it with, for a person to read: `0`, `"a" | "b"`, `> 5`. */
  hint?: string;
}

/** The payload's fields that a guard reads, each after its parent, and what holds for every payload that passes. */
export function payloadFields({ ast }: Expression): PayloadField[] {
  const facts = factsWhen(ast, true);
  const paths = new Map<string, string[]>();
  for (const path of [...pathsRead(ast).map(fieldOf), ...[...facts.values()].map((fact) => fact.path)]) {
    for (let length = 1; length <= path.length; length++)
      paths.set(keyOf(path.slice(0, length)), path.slice(0, length));
  }
  return [...paths].map(([key, path]) => {
    const { kinds = ["missing"], hints } = facts.get(key) ?? {};
    const [type, ...others] = kinds.filter((kind) => kind !== "missing");
    return {
      path,
      ...(type && others.length === 0 && { type }),
      required: !kinds.includes("missing"),
      ...(hints && hints.length > 0 && { hint: hints.join(" | ") }),
    };
  });
}

/** The context keys that an expression names. */
export function contextKeysRead({ ast }: Expression): string[] {
  return [...new Set(pathsRead(ast).flatMap(([root, key]) => (root === "context" && key !== undefined ? [key] : [])))];
}

/** The payload's fields that a transition's `assign` stores as they come, each under its variable's rule. */
export function fieldsStored({ variables }: Model, { assign = [] }: Transition): Record<string, FieldRule> {
  const rules = assign.flatMap(([name, { ast }]) => {
    const [root, field, ...deeper] = withoutEvent(pathOf(ast) ?? []);
    const isField = root === "payload" && field !== undefined && field !== "signal" && deeper.length === 0;
    return isField ? [[field, { ...variables?.[name], required: true }]] : [];
  });
  return Object.fromEntries(rules);
}
