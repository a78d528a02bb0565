import { chartOf, withCalled } from "@rsa/compiler/machine";
import { type Model, RsaError, type State } from "@rsa/schemas";

/** What a function is given. */
export interface ActionCall<Context = Record<string, unknown>> {
  /** A copy of the run's whole context. */
  context: Context;
  skill: string;
  runId: string;
  /** The same when an interrupted action is run again, so give it to a service as the idempotency key. */
  key: string;
  /** Aborts when the time is up, or another process may take the action over. */
  signal: AbortSignal;
}

/** By name. A method's type, so that a generated module's `SkillActions`, whose context is narrower, fits. */
export type Actions = Record<string, { call(call: ActionCall): unknown }["call"]>;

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
