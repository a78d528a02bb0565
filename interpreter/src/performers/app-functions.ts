import { chartOf, withCalled } from "@rsa/compiler/machine";
import { type Model, RsaError, type State } from "@rsa/schemas";
import type { Actions } from "../store/options.ts";

export function functionNamed(actions: Actions = {}, name: string): Actions[string] | undefined {
  const found: unknown = actions[name];
  const isBuiltIn = found === (Object.prototype as Record<string, unknown>)[name];
  return typeof found === "function" && !isBuiltIn ? found.bind(actions) : undefined;
}

function missingIn({ action }: State, actions: Actions | undefined): string | undefined {
  const task = action?.task;
  return task?.kind === "function" && !functionNamed(actions, task.name) ? task.name : undefined;
}

/** The function of this leaf's action, if this process does not have it. */
export const missingFunction = (model: Model, leaf: string, actions: Actions | undefined): string | undefined =>
  missingIn(chartOf(model).state(leaf), actions);

const statesOf = (model: Model): State[] => withCalled(model).flatMap(({ states }) => states);

/** Throws unless this process could run every function of a skill, and of those that it calls. */
export function requireFunctions(model: Model, actions: Actions | undefined): void {
  const missing = [...new Set(statesOf(model).flatMap((state) => missingIn(state, actions) ?? []))].join(", ");
  if (missing === "") return;
  throw new RsaError(
    "not-configured",
    `The skill calls functions of an app that this process does not have: ${missing}. Start it from code, with createInterpreter({ actions: { ${missing} } }).`,
  );
}
