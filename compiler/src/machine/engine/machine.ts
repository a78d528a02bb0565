import type { Model } from "@rsa/schemas";
import { type AnyStateMachine, and, createMachine } from "xstate";
import { ACTOR_NAMES } from "../actors/kinds.ts";
import type { Scope } from "../guards/scope.ts";
import { type Check, type Edge, MAX_MICROSTEPS, type NodeConfig } from "../lower/config.ts";
import { lower } from "../lower/lower.ts";
import type { Runtime } from "../lower/runtime.ts";

function edgesOf(edges: Edge[]): object[] {
  return edges.map(({ guards = [], ...edge }) => ({
    ...edge,
    guard: guards.length > 1 ? and(guards as never) : guards[0],
  }));
}

/** Gives each invocation its id, and keeps it where a snapshot's `getMeta` finds it. */
function nodesOf(states: Record<string, NodeConfig>): Record<string, object> {
  return Object.fromEntries(
    Object.entries(states).map(([name, { invoke, after: _, states: children, on = {}, ...node }]) => [
      name,
      {
        ...node,
        on: Object.fromEntries(Object.entries(on).map(([signal, edges]) => [signal, edgesOf(edges)])),
        ...(children && { states: nodesOf(children) }),
        ...(invoke && {
          meta: invoke,
          invoke: { id: invoke.src, src: invoke.src, onDone: edgesOf(invoke.onDone), onError: edgesOf(invoke.onError) },
        }),
      },
    ]),
  );
}

/**
 * The lowered config as a live XState machine, whose checks `passes` decides. Whoever steps it answers for its
 * actors. An actor's id is its name, as in `xstate.done.actor.judge`.
 */
export function buildMachine(
  model: Model,
  passes: (check: Check, scope: Scope) => boolean,
  overrides: Partial<Runtime["guards"]>,
): AnyStateMachine {
  const { id, runtime, initial, states, checks } = lower(model);
  const guards: Record<string, unknown> = { ...runtime.guards, ...overrides };
  for (const [name, check] of checks) {
    const guard = runtime.when((scope) => passes(check, scope), check.transition.from, check.leaf);
    guards[name] = check.afterModule ? runtime.afterModule(guard) : guard;
  }
  const config = {
    id,
    ...runtime.config,
    options: { maxIterations: MAX_MICROSTEPS },
    initial,
    states: nodesOf(states),
  };
  const actors = Object.fromEntries(ACTOR_NAMES.map((name) => [name, runtime.unprovided(name)]));
  const ignore = (): void => {};
  const actions = { ...runtime.actions, startCall: ignore, stopCall: ignore, startDeadline: ignore };
  return createMachine(config as never, { guards, actions, actors } as never);
}
