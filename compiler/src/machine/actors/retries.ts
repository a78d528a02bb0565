import type { JsonObject, Model, RuntimeAction } from "@rsa/schemas";
import { evaluatorOf } from "../guards/evaluate.ts";
import { retryDelay } from "../lower/attempts.ts";

/** Whether a generated machine has to tell one run of an action from the next. */
export const keepsAttempt = ({ states }: Model): boolean =>
  states.some(({ action }) => action?.retry || action?.cancelOn);

/** How many milliseconds pass before the next attempt. Undefined if this result is the action's outcome. */
export function waitAfter({ retry }: RuntimeAction, attempt: number, result: JsonObject): number | undefined {
  return retryDelay(retry && { ...retry, unless: retry.unless && evaluatorOf(retry.unless) }, attempt, result);
}
