import { type JsonObject, type Model, memoized, messageOf, RsaError, type StatePath } from "@rsa/schemas";
import type { AnyMachineSnapshot, StateValue } from "xstate";
import type { ActorRequest } from "../actors/kinds.ts";
import type { Scope } from "../guards/scope.ts";
import { isUpdate } from "../lower/assignments.ts";
import { holds } from "../lower/conditions.ts";
import { type Action, BYPASS, type Check, IDLE, type Invocation, PREEMPT, RUNNING } from "../lower/config.ts";
import { lower } from "../lower/lower.ts";
import { callEnded } from "../lower/waiting.ts";
import { chartOf } from "../model/chart.ts";
import { describeInput } from "../model/describe-rule.ts";
import { checkSignalName } from "../model/names.ts";
import { buildMachine } from "./machine.ts";
import { inertScope } from "./scope.ts";
import { type Progress, Runaway, Tracer } from "./trace.ts";
import type { DeadlineTimes, Engine, Position, Signal, Step } from "./types.ts";

interface LiveStep extends Step {
  snapshot: AnyMachineSnapshot;
  progress: Progress;
}

export const engineOf = /* @__PURE__ */ memoized(createEngine);

function createEngine(model: Model): Engine {
  const chart = chartOf(model);
  const { runtime } = lower(model);
  /** The trace of the step under way. Steps are synchronous, so there is one at a time. */
  let tracer: Tracer;

  const passes = (check: Check, scope: Scope): boolean => {
    const reason = check.conditions.find((condition) => !holds(condition, scope))?.explain(scope);
    tracer.checked({ transition: check.transition, passed: reason === undefined, reason });
    return reason === undefined;
  };
  const machine = buildMachine(model, passes, {
    canAssign: (args, updates) => !tracer.objected(runtime.assignmentFault(args, updates)),
    changesReserved(args) {
      const key = runtime.reservedChange(args);
      return tracer.objected(key && `The guard module changed "${key}", which only the skill may set.`);
    },
  });
  const scope = inertScope(
    (event, meaning, { context }) => tracer.stepped(event, meaning, context),
    ({ type, info, params }) => {
      if (type === "startDeadline") tracer.startedDeadline(String(params), runtime.deadlineOf(info, String(params)));
    },
  );

  function stepAt(snapshot: AnyMachineSnapshot, progress: Progress, trace: Step["trace"]): LiveStep {
    const { context } = progress;
    const position: Position = {
      state: progress.leaf,
      context: "$pending" in context ? runtime.given(context) : context,
    };
    if (chart.hasHistory) {
      const { $history, ...rest } = position.context;
      Object.assign(position, { context: rest, history: $history });
    }
    const invocation = invocationIn(snapshot);
    if (!invocation) return { position, trace, snapshot, progress };
    const { src: actor, leaf, transition, subject } = invocation;
    if (!transition) position.actionDue = true;
    const told = transition
      ? runtime.gateInput({ context: snapshot.context, event: { type: "" } }, transition.from, leaf)
      : { context: position.context, state: leaf };
    const waitingFor = { actor, transition, input: { ...told, ...subject } } as ActorRequest;
    return { position, trace, waitingFor, snapshot, progress };
  }

  function advance(from: Progress, transition: () => AnyMachineSnapshot): Step {
    tracer = new Tracer(chart, runtime, from);
    try {
      const snapshot = transition();
      if (snapshot.status === "error") throw snapshot.error;
      return stepAt(snapshot, tracer.progress, tracer.trace);
    } catch (error) {
      if (!(error instanceof Runaway)) throw error;
      return { position: { state: from.leaf, context: {} }, trace: tracer.trace, runaway: true };
    }
  }

  const snapshots = new Map<string, AnyMachineSnapshot>();

  /** Returns the cached snapshot at a leaf. Its context is empty. */
  function snapshotAt(leaf: StatePath, substate: string | undefined): AnyMachineSnapshot {
    const key = substate === undefined ? leaf : `${leaf}.${substate}`;
    const snapshot = snapshots.get(key) ?? machine.resolveState({ value: stateValue(leaf, substate), context: {} });
    snapshots.set(key, snapshot);
    return snapshot;
  }

  const progressAt = ({ state, context, history }: Position): Progress => ({
    leaf: state,
    context: history ? { ...context, $history: history } : context,
    reasons: [],
    hookSignals: 0,
  });

  return {
    start(input) {
      const opening = openingPosition(model, input);
      return advance(progressAt(opening), () => machine.getInitialSnapshot(scope, input));
    },
    restore(position) {
      const substate = chart.state(position.state).action && (position.actionDue ? RUNNING : IDLE);
      const progress = progressAt(position);
      return stepAt({ ...snapshotAt(position.state, substate), context: progress.context }, progress, []);
    },
    send(step, signal: Signal) {
      if (signal.type !== BYPASS && signal.type !== PREEMPT) checkSignalName(signal.type);
      const { snapshot, progress } = step as LiveStep;
      return advance(progress, () => machine.transition(snapshot, signal, scope));
    },
    endCall(step, output) {
      const { snapshot, progress } = step as LiveStep;
      return advance(progress, () => machine.transition(snapshot, { type: callEnded(progress.leaf), output }, scope));
    },
    answer(step, answer) {
      const { snapshot, progress, waitingFor } = step as LiveStep;
      if (!waitingFor) throw new Error("This step waits for no actor");
      const type = `xstate.${"error" in answer ? "error" : "done"}.actor.${waitingFor.actor}`;
      return advance(progress, () => {
        tracer.answered(waitingFor, answer);
        return machine.transition(snapshot, { type, ...answer }, scope);
      });
    },
  };
}

/** Where a new run stands once its first state is entered, before any hook's signal is handled. */
export function openingPosition(model: Model, input?: JsonObject): Position {
  return openingOf(model, input).position;
}

/** Returns that position, and the times of the deadlines that start there. */
export function openingOf(model: Model, input?: JsonObject): { position: Position; deadlines: DeadlineTimes } {
  const chart = chartOf(model);
  const state = chart.entryLeaf(model.initial);
  const { runtime, states } = lower(model);
  const actions: Action[] = [];
  let level = states;
  for (const name of state.split(".")) {
    actions.push(...(level[name]?.entry ?? []).filter(isUpdate));
    level = level[name]?.states ?? {};
  }
  try {
    const args = { context: runtime.config.context({ input }), event: { type: "" } };
    const deadlines: DeadlineTimes = {};
    for (const action of actions) {
      args.context = runtime.updated(args, [action]);
      if (typeof action !== "string" && action.type === "startDeadline")
        deadlines[String(action.params)] = runtime.deadlineOf(args, String(action.params));
    }
    return { position: { state, context: args.context }, deadlines };
  } catch (error) {
    const wanted = describeInput(model);
    throw new RsaError("bad-payload", messageOf(error) + (wanted ? ` Start the run with the payload ${wanted}.` : ""));
  }
}

export function stateValue(leaf: StatePath, substate: string | undefined): StateValue {
  const names = substate === undefined ? leaf.split(".") : [...leaf.split("."), substate];
  return (names as StateValue[]).reduceRight((value, name) => ({ [name as string]: value }));
}

/** The actor that a snapshot waits for. A gate on a signal that would cancel an action comes before that action. */
export function invocationIn(snapshot: AnyMachineSnapshot): Invocation | undefined {
  if (snapshot.tags.size === 0) return undefined;
  const invocations = Object.values(snapshot.getMeta()) as Invocation[];
  return invocations.find(({ transition }) => transition) ?? invocations[0];
}
