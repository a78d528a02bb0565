import type { Expression, GuardScope, Json } from "@rsa/schemas";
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
    return { error: error instanceof Error ? error.message : String(error) };
  }
}

/** The value at a dotted path, as a guard reads it with `?.`. */
export function valueAt(root: unknown, path: string): Json | undefined {
  return path.split(".").reduce((value, key) => (value == null ? undefined : field(value, key)), root) as Json;
}
