import { type Expression, type GuardScope, type Json, messageOf } from "@rsa/schemas";
import { run } from "./closures.ts";
import { field } from "./runtime/access.ts";

export { explain } from "./explain.ts";

/** The value of an expression, or why it has none. It never throws, and leaves the scope as it was. */
export function evaluate(
  { ast }: Pick<Expression, "ast">,
  scope: Partial<GuardScope>,
): { value: unknown } | { error: string } {
  try {
    return { value: run(ast, scope) };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

/** The value at a dotted path, as a guard reads it with `?.`. */
export function valueAt(root: unknown, path: string): Json | undefined {
  return path.split(".").reduce((value, key) => (value == null ? undefined : field(value, key)), root) as Json;
}

/** The values at these paths, by path. Without paths, all of `source`. */
export function valuesAt(source: object, paths?: string[]): object {
  return paths ? Object.fromEntries(paths.map((path) => [path, valueAt(source, path)])) : source;
}

/** Returns an expression as a function of its scope, as a generated module has it. A fault makes it undefined. */
export const evaluatorOf =
  (expression: Expression) =>
  (scope: object): unknown =>
    (evaluate(expression, scope) as { value?: unknown }).value;
