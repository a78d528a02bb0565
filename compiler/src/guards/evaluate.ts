import type { Expression, GuardScope } from "@rsa/schemas";
import { run } from "./closures.ts";

export { explain } from "./explain.ts";

/** The value of an expression, or why it has none. It never throws, and leaves the scope as it was. */
export function evaluate(expression: Expression, scope: Partial<GuardScope>): { value: unknown } | { error: string } {
  try {
    return { value: run(expression.ast, scope) };
  } catch (error) {
    return { error: error instanceof Error ? error.message : String(error) };
  }
}

/** What a guard sees. `state` is the path of the state that declares it, and `leaf` that of the active leaf. */
export function guardScope(given: {
  payload: Record<string, unknown>;
  context: Record<string, unknown>;
  signal: string;
  state: string;
  leaf: string;
}): GuardScope {
  const { context, signal, state, leaf } = given;
  const payload = { signal, ...given.payload };
  payload.signal = signal;
  return { payload, context, state, currentState: state, event: { type: "SIGNAL_EMITTED", state: leaf, payload } };
}
