import type { Hook, Model, State, Transition } from "@rsa/schemas";
import { runningNode } from "../actors/runtime-action.ts";
import { branchesOf, chartOf, isWithin } from "../model/chart.ts";
import { CheckTable, readsLeaf } from "./checks.ts";
import {
  type ActionName,
  BYPASS,
  type Edge,
  IDLE,
  type LoweredMachine,
  type NodeConfig,
  PREEMPT,
  type Ref,
  RUNNING,
} from "./config.ts";
import { EdgeBuilder, keysSetOnExit, type Lowering, needsActor } from "./edges.ts";
import { type Rules, runtimeOf } from "./runtime.ts";
import { machineId } from "./targets.ts";

const lowered = new WeakMap<Model, LoweredMachine>();

/** The one XState config behind the printed machine, the checked machine and the running machine. */
export function lower(model: Model): LoweredMachine {
  let machine = lowered.get(model);
  if (machine) return machine;
  const chart = chartOf(model);
  const answerKeys = model.states.some((state) => state.humanGate) ? ["user_choice", "user_feedback"] : [];
  const lowering: Lowering = {
    chart,
    checks: new CheckTable(),
    emits: model.states.some((state) => [...state.onEnter, ...state.onExit].some((hook) => hook.emit !== undefined)),
    fieldKeys: new Set([...model.contextKeys, ...answerKeys]),
  };
  const rules: Rules = {
    defaults: model.defaultContext,
    reservedKeys: ["$pending", "__proto__", ...chart.ownedKeys()],
    contextKeys: model.contextKeys,
    task: model.supervision?.task,
    waits: model.states.some((state) => state.transitions.some(needsActor)) || undefined,
  };
  machine = {
    id: machineId(model.name),
    rules,
    runtime: runtimeOf(rules),
    initial: model.initial,
    states: lowerStates(lowering, chart.children()),
    checks: lowering.checks.checks,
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
        entry: hookActions(state.onEnter),
        exit: hookActions(state.onExit),
        ...(state.initial === undefined ? lowerLeaf(lowering, state) : lowerComposite(lowering, state, state.initial)),
      },
    ]),
  );
}

function hookActions(hooks: Hook[]): Ref<ActionName>[] {
  return hooks.flatMap(({ setContext, emit }): Ref<ActionName>[] => [
    ...(setContext ? [{ type: "setContext", params: setContext } as const] : []),
    ...(emit === undefined ? [] : [{ type: "emitSignal", params: emit } as const]),
  ]);
}

function bySignal(transitions: Transition[]): [string, Transition[]][] {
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
  if (bypass !== undefined) on.push([BYPASS, [edges.jump(bypass)]]);
  if (preempt !== undefined) on.push([PREEMPT, [edges.jump(preempt)]]);

  const node: NodeConfig = { tags: chart.isFinished(leaf.path) ? ["finished"] : [], on: Object.fromEntries(on) };
  if (leaf.action) {
    return {
      ...node,
      initial: RUNNING,
      states: { [RUNNING]: runningNode(leaf.path, leaf.action, lowering.emits), [IDLE]: {}, ...edges.substates },
    };
  }
  const waits = Object.keys(edges.substates).length > 0;
  return waits ? { ...node, initial: IDLE, states: { [IDLE]: {}, ...edges.substates } } : node;
}

/** Whether XState, left to take an ancestor's transition from this leaf, would do anything but what the format says. */
function dependsOnLeaf({ chart, fieldKeys }: Lowering, transition: Transition, leaf: State): boolean {
  if (needsActor(transition) || readsLeaf(transition.guard)) return true;
  if (chart.requiredOrigin(transition, leaf.path) === "action") return true;
  const below = chart.lineage(leaf.path).filter((state) => !isWithin(transition.from, state.path));
  if (keysSetOnExit(below).some((key) => fieldKeys.has(key))) return true;
  // XState leaves and enters everything below the declaring state, even what the move stays inside.
  const hooked = below.filter((state) => state.onEnter.length + state.onExit.length > 0);
  return branchesOf(transition).some(({ to }) => hooked.some((state) => isWithin(chart.entryLeaf(to), state.path)));
}
