import {
  type AnyActorScope,
  type AnyEventObject,
  type AnyMachineSnapshot,
  createActor,
  fromTransition,
  type InspectionEvent,
} from "xstate";
import type { Meaning } from "../lower/config.ts";

const ignore = (): void => {};

/**
 * Returns a scope for `machine.transition` that starts no actor and reports each microstep to `stepped`. XState's own
 * `transition()` would build a scope, and with it a whole initial state, on every call.
 */
export function inertScope(
  stepped: (event: AnyEventObject, meaning: Meaning | undefined, after: AnyMachineSnapshot) => void,
  actionExecutor: AnyActorScope["actionExecutor"] = ignore,
): AnyActorScope {
  const inspect = (inspected: InspectionEvent): void => {
    if (inspected.type === "@xstate.microstep")
      stepped(inspected.event, inspected._transitions[0]?.meta as Meaning, inspected.snapshot as AnyMachineSnapshot);
  };
  const self = createActor(
    fromTransition((state) => state, undefined),
    { inspect },
  );
  const effects = { logger: ignore, defer: ignore, emit: ignore, stopChild: ignore, actionExecutor };
  return { self, id: self.id, sessionId: self.sessionId, system: self.system, ...effects };
}
