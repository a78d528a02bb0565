import type { Model, State, Transition } from "@rsa/schemas";
import { keepsAttempt } from "../actors/retries.ts";
import { runningNode } from "../actors/runtime-action.ts";
import { evaluatorOf } from "../guards/evaluate.ts";
import { ANSWER_KEYS, branchesOf, type Chart, chartOf, isWithin } from "../model/chart.ts";
import { AssignmentTable, assignsByLeaf, evaluated, writes } from "./assignments.ts";
import { CheckTable, readsLeaf } from "./checks.ts";
import {
  type Action,
  BYPASS,
  type Edge,
  IDLE,
  type LoweredMachine,
  type NodeConfig,
  PREEMPT,
  RUNNING,
} from "./config.ts";
import { EdgeBuilder, entryActions, exitActions, keysSetOnExit, type Lowering, needsActor } from "./edges.ts";
import { type Rules, runtimeOf } from "./runtime.ts";
import { machineId } from "./targets.ts";
import { callEdges, postponed, startCall, stopCall, timerEdges, timeSources } from "./waiting.ts";

const lowered = new WeakMap<Model, LoweredMachine>();

/** The one XState config behind the printed machine, the checked machine and the running machine. */
export function lower(model: Model): LoweredMachine {
  let machine = lowered.get(model);
  if (machine) return machine;
  const chart = chartOf(model);
  const answerKeys = model.states.some((state) => state.humanGate) ? ANSWER_KEYS : [];
  const transitions = model.states.flatMap((state) => state.transitions);
  const lowering: Lowering = {
    chart,
    checks: new CheckTable(),
    assignments: new AssignmentTable(model),
    looksBack: transitions.some(({ assign }) => assign) && model.states.some(({ onExit }) => onExit.some(writes)),
    emits: model.states.some((state) => [...state.onEnter, ...state.onExit].some((hook) => hook.emit !== undefined)),
    fieldKeys: new Set([...model.contextKeys, ...answerKeys]),
  };
  const states = lowerStates(lowering, chart.children());
  const { assignments } = lowering.assignments;
  const variables = Object.entries(model.variables ?? {});
  const initials = variables.flatMap(([name, { initial }]) => (initial === undefined ? [] : [[name, initial]]));
  const isInput = (key: string): boolean => variables.some(([name, { input }]) => input && name === key);
  const history = chart.hasHistory || undefined;
  const rules: Rules = {
    defaults: { ...model.defaultContext, ...Object.fromEntries(initials) },
    reservedKeys: [
      "$pending",
      "__proto__",
      ...(history ? ["$history"] : []),
      ...(keepsAttempt(model) ? ["$attempt"] : []),
      ...chart.ownedKeys(),
      ...chart.protectedKeys().filter((key) => !isInput(key)),
    ],
    contextKeys: model.contextKeys,
    task: model.supervision?.task,
    waits: lowering.looksBack || transitions.some(needsActor) || chart.hasTimers || undefined,
    history,
    asks: answerKeys.length > 0 || undefined,
    inputKeys: model.closedContext && [...chart.protectedKeys().filter(isInput), ...model.contextKeys],
    ...evaluated(model, assignments),
    deadlines: chart.hasDeadlines ? Object.fromEntries(timeSources(model, evaluatorOf)) : undefined,
  };
  const { checks } = lowering.checks;
  machine = {
    id: machineId(model.name),
    rules,
    runtime: runtimeOf(rules),
    initial: model.initial,
    states,
    checks,
    assignments,
  };
  lowered.set(model, machine);
  return machine;
}

function lowerStates(lowering: Lowering, states: State[]): Record<string, NodeConfig> {
  return Object.fromEntries(
    states.map((state) => [
      state.name,
      {
        description: state.description,
        entry: [...entryActions(lowering, state), ...(state.call ? [startCall(state.path)] : [])],
        exit: [
          ...exitActions(lowering, state),
          ...(state.call ? [stopCall(state.path)] : []),
          ...marks(lowering.chart, state),
        ],
        after: timerEdges(state),
        ...(state.initial === undefined ? lowerLeaf(lowering, state) : lowerComposite(lowering, state, state.initial)),
      },
    ]),
  );
}

/** A leaf that is left tells the states with history around it. */
function marks(chart: Chart, { path, initial }: State): Action[] {
  const around = initial === undefined ? chart.lineage(path).filter(({ history }) => history) : [];
  return around.length > 0
    ? [{ type: "markLeaf", params: Object.fromEntries(around.map((state) => [state.path, path])) }]
    : [];
}

function bySignal(transitions: readonly Transition[]): [string, Transition[]][] {
  const groups = new Map<string, Transition[]>();
  for (const transition of transitions) {
    const group = groups.get(transition.signal);
    if (group) group.push(transition);
    else groups.set(transition.signal, [transition]);
  }
  return [...groups];
}

/** An actor's substate belongs to a leaf, so such a signal is declared on each leaf below. */
function lowerComposite(lowering: Lowering, state: State, initial: string): NodeConfig {
  const edges = new EdgeBuilder(lowering, state);
  const on = bySignal(state.transitions)
    .filter(([, transitions]) => !transitions.some(needsActor))
    .map(([signal, transitions]) => [signal, edges.tries(transitions, false)]);
  return {
    on: Object.fromEntries(on),
    initial: lowering.chart.state(initial).name,
    states: lowerStates(lowering, lowering.chart.children(state.path)),
  };
}

function lowerLeaf(lowering: Lowering, leaf: State): NodeConfig {
  const { chart } = lowering;
  const edges = new EdgeBuilder(lowering, leaf);
  const on: [string, Edge[]][] = [];
  for (const [signal, chain] of bySignal(chart.openTransitions(leaf.path))) {
    const inherited = chain.filter((transition) => transition.from !== leaf.path);
    if (inherited.length < chain.length || inherited.some((transition) => dependsOnLeaf(lowering, transition, leaf))) {
      on.push([signal, edges.tries(chain, inherited.length > 0)]);
    }
  }
  const [bypass, preempt] = [chart.bypassTarget(leaf.path), chart.preemptTarget(leaf.path)];
  if (bypass !== undefined) on.push([BYPASS, edges.jump(bypass)]);
  if (preempt !== undefined) on.push([PREEMPT, edges.jump(preempt)]);
  if (leaf.call) on.push(...callEdges(leaf.path, leaf.call));

  const node: NodeConfig = { tags: chart.isFinished(leaf.path) ? ["finished"] : [], on: Object.fromEntries(on) };
  if (leaf.action) {
    return {
      ...node,
      initial: RUNNING,
      states: {
        [RUNNING]: {
          ...runningNode(leaf.path, leaf.action, lowering.emits, postponed(chart, leaf)),
          ...cancellations(lowering, leaf),
        },
        [IDLE]: {},
        ...edges.substates,
      },
    };
  }
  const waits = Object.keys(edges.substates).length > 0;
  return waits ? { ...node, initial: IDLE, states: { [IDLE]: {}, ...edges.substates } } : node;
}

/** The substates in which a running action's leaf takes the signals of `cancel_on`. */
function cancellations(lowering: Lowering, leaf: State): NodeConfig | undefined {
  if (!leaf.action?.cancelOn) return undefined;
  const edges = new EdgeBuilder(lowering, leaf, true);
  const on = leaf.action.cancelOn.map((signal) => [
    signal,
    edges.tries(lowering.chart.transitionsOn(signal, leaf.path), true),
  ]);
  return { initial: IDLE, states: { [IDLE]: { on: Object.fromEntries(on) }, ...edges.substates } };
}

/** Whether XState, left to take an ancestor's transition from this leaf, would do anything but what the format says. */
function dependsOnLeaf({ chart, fieldKeys }: Lowering, transition: Transition, leaf: State): boolean {
  if (needsActor(transition) || readsLeaf(transition.guard) || assignsByLeaf(transition)) return true;
  if (chart.requiredOrigin(transition, leaf.path) === "action") return true;
  const below = chart.lineage(leaf.path).filter((state) => !isWithin(transition.from, state.path));
  if (keysSetOnExit(below).some((key) => fieldKeys.has(key))) return true;
  if ((chart.model.variables || chart.hasDeadlines) && below.some(({ onExit }) => onExit.some(writes))) return true;
  // XState leaves and enters everything below the declaring state, even what the move stays inside.
  const hooked = below.filter(
    (state) => state.onEnter.length + state.onExit.length > 0 || state.timers || state.deadlines || state.call,
  );
  return branchesOf(transition).some(
    ({ to }) =>
      hooked.some((state) => isWithin(chart.entryLeaf(to), state.path)) ||
      chart.resumed(leaf.path, to) !== chart.resumed(transition.from, to),
  );
}
