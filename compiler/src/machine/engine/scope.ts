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
 * What a machine is stepped in, so that it starts no actor and tells of each microstep. XState's own `transition()`
 * builds a scope, and with it a whole initial state, on every call.
 */
export function inertScope(
  stepped: (event: AnyEventObject, meaning: Meaning | undefined, after: AnyMachineSnapshot) => void,
  actionExecutor: AnyActorScope["actionExecutor"] = ignore,
): AnyActorScope {
  const self = createActor(fromTransition((state) => state, undefined));
  // The option `inspect` would copy each event first, and slowly.
  const _sendInspectionEvent = (inspected: InspectionEvent): void => {
    if (inspected.type === "@xstate.microstep")
      stepped(inspected.event, inspected._transitions[0]?.meta as Meaning, inspected.snapshot as AnyMachineSnapshot);
  };
  const system = { ...self.system, _sendInspectionEvent };
  const effects = { logger: ignore, defer: ignore, emit: ignore, stopChild: ignore, actionExecutor };
  return { self, id: self.id, sessionId: self.sessionId, system, ...effects };
}
