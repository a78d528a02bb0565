// What a machine's guards and actions do. The engine calls this code, and a generated module holds a copy of the
// declarations that it needs. So this file, like guards/scope.ts and guards/runtime/, keeps to ES2022 and XState.
// A statement of the form `if (rules.key) …` is copied only where the skill's rules have that key.
import { assign, enqueueActions, fromPromise, raise, stopChild } from "xstate";
import type { Loose } from "../guards/runtime/loose.ts";
import { type Data, type GateInput, guardScope, payloadOf, type Scope } from "../guards/scope.ts";
import { timeIn } from "./attempts.ts";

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
  /** The skill has a human gate, so a signal may come with an answer. */
  asks?: true;
  /** All that the input may hold, where `contextUpdates` is closed. */
  inputKeys?: string[];
  /** Whether a value obeys each variable's rule. */
  variables?: Record<string, (value: Loose) => unknown>;
  assignments?: Record<string, Assigner>;
  /** `context.$history` holds the leaf at which each state with history was left. */
  history?: true;
  deadlines?: Record<string, TimeSource>;
  /** Only in a generated machine: `context.$attempt` holds the key and the number of an action's attempt. */
  keepsAttempt?: true;
  /** Only in a generated machine. The interpreter starts children itself. */
  calls?: Record<string, Caller>;
}

/** A deadline's expression, and the words with which a fault in it begins. */
export type TimeSource = { value: (scope: Pick<Scope, "context">) => unknown; about: string };

export type Caller = Data & { inputs: (scope: Pick<Scope, "context">) => Loose };

/** One `assign`. A transition's names the state that declares it. */
export type Assigner = { values: (scope: Scope) => Data; state?: string; leaf?: string };
export type Update = string | { type: string; params?: Loose };

export type Sent = {
  type: string;
  id?: string;
  payload?: Data;
  origin?: string;
  answer?: Data;
  output?: Loose;
  error?: Loose;
  turns?: number;
};
export type Args = { context: Data; event: Sent };
export type Guard = (args: Args, params?: Loose) => boolean;

export function missingActor(message: string): Error {
  return Object.assign(Error(message), { name: "MissingActorError" });
}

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
    const { type, payload } = signalOf(args);
    const [set, updates] = [fieldsOf({ type, payload } as Sent), payload?.contextUpdates ?? {}];
    if (typeof updates !== "object" || Array.isArray(updates)) return "payload.contextUpdates must be an object.";
    if (rules.inputKeys) {
      if (payload?.contextUpdates !== undefined) return "This skill takes no contextUpdates. Leave it out.";
    }
    if (rules.variables) {
      const variable = Object.keys(rules.variables).find((key) => Object.hasOwn(updates, key));
      if (variable) return `"${variable}" is a variable, which only the skill sets. Leave it out of contextUpdates.`;
    }
    const reserved = reservedIn(updates) ?? reservedIn(set);
    if (reserved) return `Only the runtime sets "${reserved}". Leave it out of the payload.`;
    if (rules.asks) Object.assign(set, signalOf(args).answer);
    if (rules.task) {
      const task = args.context[rules.task];
      const isKept = (task ?? "") === "" || same(task, { [rules.task]: task, ...set, ...updates }[rules.task]);
      if (!isKept) return `"${rules.task}" states the task and cannot change. Start a new run.`;
    }
    if (rules.contextKeys) {
      const doubled = Object.keys(updates).find((key) => Object.hasOwn(set, key) && !same(set[key], updates[key]));
      if (doubled) return `The payload and its contextUpdates give "${doubled}" two values. Send one.`;
    }
    return undefined;
  }

  /** What a guard or an actor is told. `state` declares the transition, and `leaf` is active. */
  function gateInput(args: Args, state: string, leaf: string): GateInput {
    const { type: signal, payload, id: eventId } = signalOf(args);
    const context = { ...args.context, ...fieldsOf(signalOf(args)) };
    if (rules.history) delete context.$history;
    if (rules.keepsAttempt) delete context.$attempt;
    if (rules.waits) {
      if ("$pending" in context) {
        const settled = given({ ...context, ...context.$pending?.changes, $pending: undefined });
        return { signal, payload: payloadOf(signal, payload), context: settled, state, leaf, eventId };
      }
    }
    return { signal, payload: payloadOf(signal, payload), context, state, leaf, eventId };
  }

  /** A guard that passes if the signal is acceptable and the test holds. A test that throws is false. */
  function when(test: (scope: Scope) => unknown, state = "", leaf = state): Guard {
    return (args) => {
      try {
        return !objection(args) && Boolean(test(guardScope(gateInput(args, state, leaf))));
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

  // An undecided judgment overwrites an older verdict too.
  function withVerdict(args: Args, key: string): Data {
    const { verdict = null, confidence = 0, adapter = null } = args.event.output ?? {};
    return withPending(args, {
      changes: { ...args.context.$pending.changes, [key]: { verdict, confidence, adapter } },
    });
  }

  /** Keeps the context as the guard saw it, before exit hooks change it. */
  function remembered(args: Args): Data {
    return withPending(args, { before: args.context.$pending?.before ?? args.context });
  }

  /** Exit hooks have run, and win over the signal's fields for the keys in `keep`. */
  function committed(args: Args, keep: readonly string[] | undefined): Data {
    const patch = fieldsOf(signalOf(args));
    if (rules.waits)
      Object.assign(patch, args.context.$pending?.changes, args.context.$pending && { $pending: undefined });
    for (const key of keep ?? []) delete patch[key];
    return Object.assign(patch, signalOf(args).payload?.contextUpdates);
  }

  /** Values for variables, as JSON keeps them. Throws if one breaks its rule. */
  function checked(values: Data): Data {
    const kept = JSON.parse(JSON.stringify(values));
    const broken = Object.keys(values).find(
      (key) => !rules.variables?.[key]?.(Object.hasOwn(kept, key) ? kept[key] : undefined),
    );
    if (broken !== undefined) throw new Error(`The variable ${broken} cannot be ${JSON.stringify(kept[broken])}.`);
    return kept;
  }

  function assigned(args: Args, name: string): Data {
    const { values, state, leaf } = (rules.assignments as Record<string, Assigner>)[name] as Assigner;
    const context = given({ ...((state && args.context.$pending?.before) || args.context), $pending: undefined });
    const told = gateInput({ context, event: state ? signalOf(args) : { type: "" } }, state ?? "", leaf ?? state ?? "");
    return checked(values(guardScope(told)));
  }

  /** When a deadline is due, in milliseconds since 1970. Throws if the context gives no time. */
  function deadlineOf({ context }: Args, id: string): number {
    const { value, about } = (rules.deadlines as Record<string, TimeSource>)[id] as TimeSource;
    let found: unknown;
    try {
      found = value(gateInput({ context, event: { type: "" } }, "", ""));
    } catch {
      // The message below says that there is no value.
    }
    const time = timeIn(found);
    if (time !== undefined) return time;
    const wanted = 'an ISO time with a zone, such as "2030-01-31T12:00:00Z", or milliseconds since 1970';
    throw new Error(`${about} is ${JSON.stringify(found)?.slice(0, 80) ?? "missing"}. It must be ${wanted}.`);
  }

  function patchOf(args: Args, update: Update): Data {
    const { type, params } = typeof update === "string" ? { type: update, params: undefined } : update;
    if (rules.waits) {
      if (type === "remember") return remembered(args);
      if (type === "keepChanges") return withModuleChanges(args);
      if (type === "recordVerdict") return withVerdict(args, params);
    }
    if (rules.variables) {
      if (type === "store") return assigned(args, params);
    }
    if (rules.deadlines) {
      if (type === "startDeadline") {
        deadlineOf(args, params);
        return {};
      }
    }
    return type === "commit" ? committed(args, params) : params;
  }

  /** The context as these actions would leave it. */
  function updated({ context, event }: Args, updates: Update[]): Data {
    let now = context;
    for (const update of updates) now = { ...now, ...patchOf({ context: now, event }, update) };
    return now;
  }

  /** Why a move cannot be made, if one of its assignments would fail, or a deadline would have no time. */
  function assignmentFault(args: Args, updates: Update[]): string | undefined {
    try {
      return void updated(args, updates);
    } catch (error) {
      return (error as Error).message;
    }
  }

  /** A key that the guard module has changed, and may not. */
  function reservedChange(args: Args): string | undefined {
    const changes = args.event.output?.passed ? withModuleChanges(args).$pending.changes : {};
    if (rules.variables) {
      const variable = Object.keys(rules.variables).find((key) => Object.hasOwn(changes, key));
      if (variable) return variable;
    }
    return reservedIn(changes);
  }

  function unprovided<Output, Input>(name: string) {
    return fromPromise<Output, Input>(async () => {
      const error = missingActor(`Provide "${name}" with machine.provide().`);
      (globalThis as Loose).console.error(error.message);
      throw error;
    });
  }

  const config = {
    context: ({ input = {} }: { input?: Data | undefined }): Data => {
      const reserved = reservedIn(input);
      if (reserved) throw new Error(`Only the runtime sets "${reserved}". Leave it out of the input.`);
      if (rules.inputKeys) {
        const extra = Object.keys(given(input)).find((key) => !rules.inputKeys?.includes(key));
        const taken = rules.inputKeys.join(", ") || "none";
        if (extra !== undefined) throw new Error(`"${extra}" is no input of this skill. Its inputs: ${taken}.`);
      }
      if (rules.variables) {
        const start = new Map(Object.entries({ ...rules.defaults, ...given(input) }));
        checked(Object.fromEntries(Object.keys(rules.variables).map((key) => [key, start.get(key)])));
      }
      return { ...rules.defaults, ...given(input) };
    },
  };

  const guards = {
    accepted: (args: Args) => !objection(args),
    notSentBy: (args: Args, origin: string) => signalOf(args).origin !== origin,
    canAssign: (args: Args, updates: Update[]) => assignmentFault(args, updates) === undefined,
    changesReserved: (args: Args) => reservedChange(args) !== undefined,
    leftAt: ({ context }: Args, [state, leaf]: [string, string]) => context.$history?.[state] === leaf,
    raisedByHook: ({ event }: Args) => event.origin === "hook",
    holdsHookSignal: (args: Args) => signalOf(args).origin === "hook",
    answered: ({ event }: Args, wanted: Data) =>
      Object.keys(wanted).every((key) => event.output?.[key] === wanted[key]),
  };

  const actions = {
    commit: assign(committed),
    store: assign(assigned),
    remember: assign(remembered),
    setContext: assign((_: Args, values: Data) => values),
    emitSignal: raise((_: Args, type: string) => ({ type, origin: "hook" })),
    hold: assign((args: Args) => ({ $pending: { signal: signalOf(args) } })),
    release: assign(() => ({ $pending: undefined })),
    keepChanges: assign(withModuleChanges),
    recordVerdict: assign(withVerdict),
    defer: assign((args: Args) =>
      withPending(args, { deferred: [...(args.context.$pending?.deferred ?? []), args.event] }),
    ),
    resumeDeferred: enqueueActions((args) => {
      const deferred = args.context.$pending?.deferred ?? [];
      // A timer first lets a few microsteps pass, since what came before it may leave the timer's state.
      for (const [index, signal] of deferred.entries())
        args.enqueue.raise(signal.origin ? signal : { ...signal, turns: 8 * (index + 1) });
      if (deferred.length > 0) args.enqueue.assign(withPending(args, { deferred: [] }));
    }),
    markLeaf: assign(({ context }: Args, leaves: Data) => ({ $history: { ...context.$history, ...leaves } })),
    // setTimeout cannot wait longer than 24 days, so a longer delay has `more`.
    fireTimer: enqueueActions(({ event, enqueue }, timer: { signal: string; more?: number }) => {
      const { turns } = event as Sent;
      if (turns) return enqueue.raise({ ...event, turns: turns - 1 } as Sent);
      const more = (event as Sent).output ?? timer.more ?? 0;
      const delay = Math.min(more, 2 ** 31 - 1);
      if (more > 0) enqueue.raise({ type: event.type, output: more - delay } as Sent, { id: event.type, delay });
      else enqueue.raise({ type: timer.signal, origin: "timer" } as Sent);
    }),
    startCall: enqueueActions((args, id: string) => {
      const { inputs, most, ...call } = (rules.calls as Record<string, Caller>)[id] as Caller;
      try {
        const list = inputs(gateInput({ context: args.context, event: { type: "" } }, "", ""));
        if (list.length > most) throw new Error(`for_each gives more than ${most} items.`);
        if (list.length > 0)
          args.enqueue.spawnChild("call" as never, { id, input: { ...call, inputs: list } } as never);
        else
          args.enqueue.raise({ type: `xstate.done.actor.${id}`, output: { outcome: "success", children: [] } } as Sent);
      } catch (error) {
        const output = { outcome: "failure", children: [], error: String(error) };
        args.enqueue.raise({ type: `xstate.done.actor.${id}`, output } as Sent);
      }
    }),
    stopCall: stopChild((_: Args, id: string) => id),
    reportCall: enqueueActions(
      ({ event, enqueue }, call: { success: string; failure: string; recordAs?: string; many?: boolean }) => {
        const { children, ...result } = (event as Sent).output;
        if (call.recordAs !== undefined)
          enqueue.assign({ [call.recordAs]: call.many ? children : (children[0] ?? null) });
        const type = result.outcome === "success" ? call.success : call.failure;
        enqueue.raise({ type, payload: { runtime_result: { kind: "call", ...result } }, origin: "action" } as Sent);
      },
    ),
    reportOutcome: enqueueActions(
      ({ event, enqueue }, action: { success: string; failure: string; recordAs?: string; result?: Data }) => {
        const result = action.result ?? (event as Sent).output ?? {};
        if (action.recordAs !== undefined) enqueue.assign({ [action.recordAs]: result });
        const type = result.outcome === "success" ? action.success : action.failure;
        enqueue.raise({ type, payload: { runtime_result: result }, origin: "action" } as Sent);
      },
    ),
  };

  const reasons = { objection, assignmentFault, reservedChange };
  const helpers = { given, reservedIn, gateInput, updated, deadlineOf, withPending, when, afterModule, unprovided };
  return { config, guards, actions, ...reasons, ...helpers };
}

export type Runtime = ReturnType<typeof runtimeOf>;
