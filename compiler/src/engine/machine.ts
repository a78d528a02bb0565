import type { Model } from "@rsa/schemas";
import { type AnyStateMachine, assign, createMachine, enqueueActions, fromPromise, raise } from "xstate";
import { type ActionName, type Check, type GuardName, MAX_MICROSTEPS, type NodeConfig } from "../3-lower/config.ts";
import { lower } from "../3-lower/lower.ts";
import * as run from "../3-lower/runtime.ts";

/** Decides one transition's synchronous checks. A check after a guard module is asked only if the module passed. */
export type Passes = (check: Check, args: run.Args) => boolean;

/** Whoever steps the machine answers for its actors, so these never start. */
const unstarted = fromPromise(() => new Promise<never>(() => {}));

function guardsOf(rules: run.Rules): Record<GuardName, (args: run.Args, params: never) => boolean> {
  return {
    accepted: (args) => run.objection(rules, args) === undefined,
    notSentBy: (args, origin: string) => run.signalOf(args).origin !== origin,
    raisedByHook: ({ event }) => (event as run.Sent).origin === "hook",
    holdsHookSignal: (args) => run.signalOf(args).origin === "hook",
    modulePassed: (args) => run.outputOf(args).passed === true,
    ruled: (args, wanted: run.Data) =>
      Object.entries(wanted).every(([key, value]) => run.outputOf(args)[key] === value),
    allowed: (args) => run.outputOf(args).allowed === true,
  };
}

function actionsOf(rules: run.Rules): Record<ActionName, unknown> {
  return {
    commit: assign((args, keep?: string[]) => run.commit(rules, args, keep)),
    setContext: assign((_, values: run.Data) => values),
    emitSignal: raise((_, type: string) => ({ type, origin: "hook" })),
    hold: assign((args) => ({ $pending: { signal: run.signalOf(args) } })),
    release: assign({ $pending: undefined }),
    keepChanges: assign((args) => run.withChanges(args, run.moduleChanges(args))),
    recordVerdict: assign((args, key: string) => run.withChanges(args, { [key]: run.recordOf(args) })),
    defer: assign((args) => run.withDeferred(args, [...(run.pendingOf(args)?.deferred ?? []), args.event])),
    resumeDeferred: enqueueActions((args) => {
      for (const signal of run.pendingOf(args)?.deferred ?? []) args.enqueue.raise(signal);
      args.enqueue.assign(run.withDeferred(args, []));
    }),
    reportOutcome: enqueueActions((args, action: { onSuccess: string; onFailure: string; recordAs?: string }) => {
      if (action.recordAs !== undefined) args.enqueue.assign({ [action.recordAs]: run.outputOf(args) });
      args.enqueue.raise(run.outcomeSignal(args, action.onSuccess, action.onFailure));
    }),
  };
}

/** Gives each invocation its id, and keeps it where a snapshot's `getMeta` finds it. */
function nodesOf(states: Record<string, NodeConfig>): Record<string, object> {
  return Object.fromEntries(
    Object.entries(states).map(([name, { invoke, states: children, ...node }]) => [
      name,
      {
        ...node,
        ...(children && { states: nodesOf(children) }),
        ...(invoke && {
          meta: invoke,
          invoke: { id: invoke.src, src: invoke.src, onDone: invoke.onDone, onError: invoke.onError },
        }),
      },
    ]),
  );
}

/** The lowered config as a live XState machine. An actor's id is its name, as in `xstate.done.actor.judge`. */
export function buildMachine(model: Model, passes: Passes): AnyStateMachine {
  const { id, rules, initial, states, checks } = lower(model);
  const guards: Record<string, unknown> = guardsOf(rules);
  for (const [name, check] of checks) {
    guards[name] = (args: run.Args): boolean =>
      (check.afterModule ? run.outputOf(args).passed === true : run.objection(rules, args) === undefined) &&
      passes(check, args);
  }
  const config = {
    id,
    context: ({ input }: { input?: run.Data }) => run.startContext(rules, model.defaultContext, input),
    options: { maxIterations: MAX_MICROSTEPS },
    initial,
    states: nodesOf(states),
  };
  const actors = { guardModule: unstarted, judge: unstarted, effectBroker: unstarted, runtimeAction: unstarted };
  return createMachine(config as never, { guards, actions: actionsOf(rules), actors } as never);
}
