import type { Model } from "@rsa/schemas";
import { chartOf } from "../machine/model/chart.ts";

/** Returns every context key that the manifest names. */
export function declaredKeys(model: Model): Set<string> {
  const ofStates = model.states.flatMap(({ onEnter, onExit, contextScope = [], humanGate }) => [
    ...[...onEnter, ...onExit].flatMap(({ setContext = {} }) => Object.keys(setContext)),
    ...contextScope,
    ...(humanGate ? ["user_choice", "user_feedback"] : []),
  ]);
  return new Set([
    ...model.contextKeys,
    ...Object.keys({ ...model.defaultContext, ...model.contextSchema, ...model.variables }),
    ...chartOf(model).ownedKeys(),
    ...(model.supervision ? [model.supervision.task] : []),
    ...ofStates,
  ]);
}
