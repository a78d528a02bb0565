// What only a machine in memory does, since for a durable run the interpreter does it: timeouts, retries, deadlines and
// the end. Nothing here is called in place. A generated module holds a copy of what it needs, as it does of runtime.ts.
import { cancel, enqueueActions, fromPromise } from "xstate";
import type { Loose } from "../guards/runtime/loose.ts";
import type { Data } from "../guards/scope.ts";
import { detailsOfError, type RetryRule, retryDelay, timeoutError } from "./attempts.ts";
import { type Args, missingActor, type Rules, type Runtime, type Sent } from "./runtime.ts";

/** `returns` has a test for the value and for each of its fields, under what to say if it fails. */
export type Attempted = { task: Loose; retry?: RetryRule; returns?: Record<string, (value: Loose) => unknown> };

export interface MemoryRules extends Rules {
  /** By leaf, each action that has `retry`, `cancel_on` or `returns`. */
  attempted: Record<string, Attempted>;
  /** Some function has `returns`. */
  checksValues?: true;
}

export function memoryRuntimeOf(rules: MemoryRules, { given, deadlineOf, withPending }: Runtime) {
  function newKey(): string {
    const words: number[] = [...(globalThis as Loose).crypto.getRandomValues(new Uint32Array(4))];
    return words.map((word) => word.toString(16).padStart(8, "0")).join("");
  }

  function actionInput(context: Data, state: string): Loose {
    const { $attempt, $pending, $history, ...rest } = context;
    return { task: rules.attempted[state]?.task, context: given(rest), state, key: $attempt?.key ?? newKey() };
  }

  /** The result of an attempt that has answered, thrown or timed out. */
  function resultOfAttempt({ type, output, error }: Sent, state: string): Data {
    const { kind, name, timeoutMs } = (rules.attempted[state] as Attempted).task;
    const failure = given({ kind, outcome: "failure", name });
    if (error?.name === "MissingActorError") throw error;
    if (rules.checksValues) {
      const fault = output?.outcome === "success" && faultOfValue(output, state);
      if (fault)
        return { ...failure, error: `${name} returned a value that breaks its rule: ${fault}.`, value_error: fault };
    }
    return (
      output ?? {
        ...failure,
        ...detailsOfError(type === "#timeout" ? timeoutError(name ?? "The command", timeoutMs) : error),
      }
    );
  }

  function faultOfValue({ value, value_error: unstorable }: Data, state: string): string | undefined {
    for (const [fault, holds] of Object.entries(rules.attempted[state]?.returns ?? {})) {
      try {
        if (!holds(value)) return unstorable ?? fault;
      } catch {
        return fault;
      }
    }
    return undefined;
  }

  /** An actor that calls an app's functions. `tests` are the skill's expression actions, by leaf. */
  function callerOf(functions: Data, { skill, runId = "in-memory", otherwise }: Data, tests: Data): Loose {
    // Each machine's latest call. One actor's logic may serve many machines.
    const calls = new WeakMap<object, { key: string; ended: Promise<unknown>; overdue: Promise<unknown> }>();
    const copy = (value: unknown): Data => JSON.parse(JSON.stringify(value));
    return fromPromise(async ({ input, signal, self }: Loose) => {
      const { task, state, key = newKey() } = input;
      const { $history, ...context } = input.context;
      const { kind, name } = task;
      if (kind !== "function" && kind !== "expression") {
        if (otherwise) return otherwise(input, signal);
        throw missingActor(`Give actionActor() the option "otherwise", for the ${kind} action of ${state}.`);
      }
      if (kind === "function" && typeof functions[name] !== "function")
        throw missingActor(`Give actionActor() the function "${name}".`);
      // A call may ignore its signal. No attempt overlaps another, and a later action waits until the call's time is up.
      const [earlier, timeUp] = [calls.get(self._parent), Date.now() + task.timeoutMs];
      if (earlier) await (earlier.key === key ? earlier.ended : earlier.overdue);
      try {
        signal.throwIfAborted();
        if (kind === "expression") return { kind, outcome: tests[state]({ context }) === true ? "success" : "failure" };
        const call = Promise.resolve(functions[name]({ context: copy(context), skill, runId, key, signal }));
        const ended = Promise.allSettled([call]);
        const overdue = new Promise((resolve) => {
          const timer = (globalThis as Loose).setTimeout(resolve, timeUp - Date.now());
          void ended.then(() => resolve((globalThis as Loose).clearTimeout(timer)));
        });
        calls.set(self._parent, { key, ended, overdue });
        const [done, value] = [{ kind, outcome: "success", name }, await call];
        try {
          return { ...done, ...copy({ value }) };
        } catch (error) {
          return { ...done, value_error: String(error) };
        }
      } catch (error) {
        return { ...given({ kind, outcome: "failure", name }), ...detailsOfError(error) };
      }
    });
  }

  /** An action built as XState's own are. `resolve` gives the next snapshot, and in third place further actions. */
  function onSnapshot<Params>(
    resolve: (snapshot: Data, params: Params) => unknown[],
  ): (args: Args, params: Params) => void {
    return Object.assign(() => {}, {
      resolve: (_: unknown, now: Data, _args: Args, params: Params) => resolve(now, params),
    });
  }

  const guards = {
    // An outcome that was held during a gate is stale if that gate let the action be cancelled.
    isOwnOutcome: ({ context, event }: Args) => event.id === context.$attempt?.key,
  };

  const actions = {
    startAttempt: enqueueActions((args, state: string) => {
      if (rules.keepsAttempt) {
        if (args.event.type !== "#retry") args.enqueue.assign({ $attempt: { key: newKey(), number: 1 } });
        else {
          const options = { id: "runtimeAction", input: actionInput(args.context, state) };
          args.enqueue.spawnChild("runtimeAction" as never, options as never);
        }
      }
      const { kind, timeoutMs: delay } = (rules.attempted[state] as Attempted).task;
      // The timeout of `tests` is for each program that it runs.
      if (delay && kind !== "tests") args.enqueue.raise({ type: "#timeout" }, { id: "#wait", delay });
    }),
    endAttempt: enqueueActions(({ context, event, enqueue }, state: string) => {
      const output = resultOfAttempt(event, state);
      enqueue.cancel("#wait");
      enqueue.stopChild("runtimeAction");
      if (rules.keepsAttempt) {
        const { key, number } = context.$attempt;
        const delay = retryDelay(rules.attempted[state]?.retry, number, output);
        if (delay !== undefined) {
          enqueue.assign({ $attempt: { key, number: number + 1 } });
          return enqueue.raise({ type: "#wait", output: delay } as Sent);
        }
      }
      enqueue.raise({ type: "#outcome", id: context.$attempt?.key, output } as Sent);
    }),
    stopAttempts: enqueueActions(({ enqueue }) => {
      enqueue.cancel("#wait");
      if (rules.keepsAttempt) enqueue.assign({ $attempt: undefined });
    }),
    holdOutcome: enqueueActions((args) =>
      args.enqueue.assign(withPending(args, { deferred: [args.event, ...(args.context.$pending?.deferred ?? [])] })),
    ),
    reportError: enqueueActions(({ event }) => {
      const { error } = event as Sent;
      if (error?.name === "MissingActorError") throw error;
      (globalThis as Loose).console.error(error);
    }),
    awaitDeadline: enqueueActions((args, { id, cancels }: { id: string; cancels?: boolean }) => {
      const left = Math.max(0, deadlineOf(args, id) - Date.now());
      const delay = Math.min(left, 2 ** 31 - 1);
      // A deadline that has passed must cancel an action before that starts.
      if (cancels && left === 0) args.enqueue.raise({ type: id, turns: 8 } as Sent);
      else args.enqueue.raise({ type: id, output: left - delay } as Sent, { id, delay });
    }),
    dropDeadline: cancel((_: Args, id: string) => id),
    // XState ends a machine only in a final state at the top, so a nested end says so itself.
    endMachine: onSnapshot((snapshot) => [{ ...snapshot, status: "done", output: snapshot.context }]),
    unlessEnded: onSnapshot((snapshot, hooks) => [snapshot, undefined, snapshot.status === "done" ? [] : hooks]),
  };

  return { guards, actions, actionInput, callerOf };
}

export type MemoryRuntime = ReturnType<typeof memoryRuntimeOf>;
