// What a machine's guards and actions do. The engine calls this code, and a generated module holds a copy of the
// declarations that it needs. So this file, like guards/scope.ts and guards/runtime/, keeps to ES2022 and XState.
// A statement of the form `if (rules.key) …` is copied only where the skill's rules have that key.
import { assign, enqueueActions, fromPromise, raise } from "xstate";
import type { Loose } from "../guards/runtime/loose.ts";
import { type Data, type Evidence, guardScope, payloadOf, type Scope } from "../guards/scope.ts";

export interface Rules {
  defaults: Data;
  /** Context keys that no caller may set. */
  reservedKeys: string[];
  /** Payload fields that are copied into the context. */
  contextKeys: string[];
  /** The context key that cannot change once it is set. */
  task?: string;
  /** Some actor decides on a signal, which meanwhile waits in `context.$pending`. */
  waits?: true;
}

export type Sent = { type: string; payload?: Data; origin?: string; answer?: Data; output?: Loose };
export type Args = { context: Data; event: Sent };
export type Guard = (args: Args, params?: Loose) => boolean;

export function runtimeOf(rules: Rules) {
  const signalOf = ({ context, event }: Args): Sent => context.$pending?.signal ?? event;
  const reservedIn = (values: Data): string | undefined => rules.reservedKeys.find((key) => Object.hasOwn(values, key));
  const given = (data: Data): Data => Object.fromEntries(Object.entries(data).filter((one) => one[1] !== undefined));

  function same(a: Loose, b: Loose): boolean {
    if (a !== Object(a) || b !== Object(b) || Array.isArray(a) !== Array.isArray(b)) return a === b;
    const isShared = (key: string): boolean => Object.hasOwn(a, key) && Object.hasOwn(b, key) && same(a[key], b[key]);
    return Object.keys({ ...a, ...b }).every(isShared);
  }

  /** What a signal sets before its guards run. */
  function fieldsOf({ type, payload, answer }: Sent): Data {
    const [sent, set]: [Data, Data] = [payloadOf(type, payload), {}];
    for (const key of rules.contextKeys) if (Object.hasOwn(sent, key) && sent[key] !== undefined) set[key] = sent[key];
    return Object.assign(set, answer);
  }

  /** Why no transition may take this signal, if there is a reason. */
  function objection(args: Args): string | undefined {
    const [set, updates] = [fieldsOf(signalOf(args)), signalOf(args).payload?.contextUpdates ?? {}];
    if (typeof updates !== "object" || Array.isArray(updates)) return "payload.contextUpdates must be an object.";
    const reserved = reservedIn(updates) ?? reservedIn(set);
    if (reserved) return `Only the runtime sets "${reserved}". Leave it out of the payload.`;
    if (rules.task) {
      const task = args.context[rules.task];
      const isKept = (task ?? "") === "" || same(task, { [rules.task]: task, ...set, ...updates }[rules.task]);
      if (!isKept) return `"${rules.task}" states the task and cannot change. Start a new run.`;
    }
    const doubled = Object.keys(updates).find((key) => Object.hasOwn(set, key) && !same(set[key], updates[key]));
    return doubled && `The payload and its contextUpdates give "${doubled}" two values. Send one.`;
  }

  /** What a guard or an actor is told. `state` declares the transition, and `leaf` is active. */
  function evidence(args: Args, state: string, leaf: string): Evidence {
    const { type: signal, payload } = signalOf(args);
    const context = { ...args.context, ...fieldsOf(signalOf(args)) };
    if (rules.waits) {
      if ("$pending" in context) {
        const settled = given({ ...context, ...context.$pending?.changes, $pending: undefined });
        return { signal, payload: payloadOf(signal, payload), context: settled, state, leaf };
      }
    }
    return { signal, payload: payloadOf(signal, payload), context, state, leaf };
  }

  /** A guard that passes if the signal is acceptable and the test holds. A test that throws is false. */
  function when(test: (scope: Scope) => unknown, state: string, leaf = state): Guard {
    return (args) => {
      try {
        return !objection(args) && Boolean(test(guardScope(evidence(args, state, leaf))));
      } catch {
        return false;
      }
    };
  }

  function withPending({ context }: Args, more: Data): Data {
    return { $pending: { ...context.$pending, ...more } };
  }

  function withModuleChanges(args: Args): Data {
    const { updates, removed = [] } = args.event.output;
    const gone = Object.fromEntries(removed.map((key: string) => [key, undefined]));
    return withPending(args, { changes: { ...updates, ...gone } });
  }

  /** The same guard, on the context as the guard module has left it. */
  function afterModule(guard: Guard): Guard {
    return (args) => guard({ event: args.event, context: { ...args.context, ...withModuleChanges(args) } });
  }

  /** Until the app provides an actor, every signal that needs it is refused. */
  function unprovided<Output, Input>(name: string) {
    return fromPromise<Output, Input>(() => Promise.reject(Error(`Provide "${name}" with machine.provide().`)));
  }

  const config = {
    context: ({ input = {} }: { input?: Data | undefined }): Data => {
      const reserved = reservedIn(input);
      if (reserved) throw new Error(`Only the runtime sets "${reserved}". Leave it out of the input.`);
      return { ...rules.defaults, ...given(input) };
    },
  };

  const guards = {
    accepted: (args: Args) => !objection(args),
    notSentBy: (args: Args, origin: string) => signalOf(args).origin !== origin,
    raisedByHook: ({ event }: Args) => event.origin === "hook",
    holdsHookSignal: (args: Args) => signalOf(args).origin === "hook",
    answered: ({ event }: Args, wanted: Data) =>
      Object.keys(wanted).every((key) => event.output?.[key] === wanted[key]),
  };

  const actions = {
    // Exit hooks have run, and win over the signal's fields for the keys in `keep`.
    commit: assign((args: Args, keep: readonly string[] | undefined) => {
      const patch = fieldsOf(signalOf(args));
      if (rules.waits)
        Object.assign(patch, args.context.$pending?.changes, args.context.$pending && { $pending: undefined });
      for (const key of keep ?? []) delete patch[key];
      return Object.assign(patch, signalOf(args).payload?.contextUpdates);
    }),
    setContext: assign((_: Args, values: Data) => values),
    emitSignal: raise((_: Args, type: string) => ({ type, origin: "hook" })),
    hold: assign((args: Args) => ({ $pending: { signal: signalOf(args) } })),
    release: assign(() => ({ $pending: undefined })),
    keepChanges: assign(withModuleChanges),
    // An undecided judgment overwrites an older verdict too.
    recordVerdict: assign((args: Args, key: string) => {
      const { verdict = null, confidence = 0, adapter = null } = args.event.output ?? {};
      return withPending(args, {
        changes: { ...args.context.$pending.changes, [key]: { verdict, confidence, adapter } },
      });
    }),
    defer: assign((args: Args) =>
      withPending(args, { deferred: [...(args.context.$pending.deferred ?? []), args.event] }),
    ),
    resumeDeferred: enqueueActions((args) => {
      for (const signal of args.context.$pending?.deferred ?? []) args.enqueue.raise(signal);
      args.enqueue.assign(withPending(args, { deferred: [] }));
    }),
    reportOutcome: enqueueActions(
      ({ event, enqueue }, action: { success: string; failure: string; recordAs?: string }) => {
        const result = (event as Sent).output ?? {};
        if (action.recordAs !== undefined) enqueue.assign({ [action.recordAs]: result });
        const type = result.outcome === "success" ? action.success : action.failure;
        enqueue.raise({ type, payload: { runtime_result: result }, origin: "action" } as Sent);
      },
    ),
  };

  return { config, guards, actions, given, reservedIn, objection, evidence, when, afterModule, unprovided };
}

export type Runtime = ReturnType<typeof runtimeOf>;
