import type { StatePath, Transition } from "@rsa/schemas";
import { getAdjacencyMap } from "@xstate/graph";
import type { AnyActorLogic, AnyActorScope, AnyMachineSnapshot } from "xstate";
import type { Invocation, Meaning } from "../3-lower/config.ts";
import type { Sent } from "../3-lower/runtime.ts";
import { gateOf, kindOf } from "../actors/kinds.ts";
import { invocationIn } from "../engine/engine.ts";
import { buildMachine } from "../engine/machine.ts";
import type { Chart } from "../model/chart.ts";
import type { Choices } from "./choices.ts";
import { type BareMove, runtimeEdges } from "./moves.ts";

/** A leaf, what it waits for, and the hook signals that are still to be handled there. */
export interface Vertex {
  leaf: StatePath;
  edges: { to: Vertex; move?: BareMove }[];
}

interface Configuration {
  snapshot: AnyMachineSnapshot;
  leaf: StatePath;
  /** The signals that the run has sent itself, in order. Absent once there were too many to follow. */
  due?: Sent[];
  /** How it came about. */
  move?: BareMove;
}

/** An event, and the one transition whose checks are to pass. */
interface Probe extends Sent {
  aim?: Transition;
  isDue?: boolean;
}

/** With more signals waiting than this, any signal is taken to come at any time. That only adds paths. */
const LONGEST_QUEUE = 4;

/**
 * Traverses the skill's XState machine through every signal and every outcome of every actor. A guard is open
 * unless the prover has shut it, and context is left out, so the graph is finite and holds every run that can happen.
 * The start comes first.
 */
export function traverse(chart: Chart, choices: Choices): Vertex[] {
  const adjacency = getAdjacencyMap(steppedLogic(chart), {
    events: (configuration: Configuration) => probesAt(chart, choices, configuration),
    serializeState: keyOf,
    serializeEvent: (probe: Probe) => JSON.stringify([probe.type, probe.aim?.at, probe.output]),
  }) as unknown as Record<string, { state: Configuration; transitions: Record<string, { state: Configuration }> }>;

  const entries = Object.entries(adjacency);
  const vertices = new Map(entries.map(([key, { state }]): [string, Vertex] => [key, { leaf: state.leaf, edges: [] }]));
  const vertexAt = (key: string): Vertex => vertices.get(key) as Vertex;
  for (const [key, { transitions }] of entries) {
    vertexAt(key).edges = Object.values(transitions).map(({ state }) => ({
      to: vertexAt(keyOf(state)),
      move: state.move,
    }));
  }
  return [...vertices.values()];
}

function keyOf({ snapshot, due }: Configuration): string {
  const sender = snapshot.context.$pending?.signal.origin;
  return JSON.stringify([snapshot.value, sender, due?.map((signal) => signal.type)]);
}

/** The machine, made to stop after each microstep, so that the traversal can branch in the middle of a hook chain. */
function steppedLogic(chart: Chart): AnyActorLogic {
  let aim: Transition | undefined;
  let raised: Sent[] = [];
  const machine = buildMachine(chart.model, (check) => check.afterModule || check.transition === aim);
  const ignore = (): void => {};
  Object.assign(machine.implementations.actions, { emitSignal: ignore, reportOutcome: ignore, setContext: ignore });
  const actionExecutor: AnyActorScope["actionExecutor"] = ({ type, info, params }) => {
    if (type === "emitSignal") raised.push({ type: params as unknown as string, origin: "hook" });
    if (type !== "reportOutcome") return;
    raised.push({
      type: (params as Record<string, string>)[(info.event as Sent).output.outcome] as string,
      origin: "action",
    });
  };
  const queued = (waiting: Sent[] | undefined): Sent[] | undefined =>
    waiting && waiting.length + raised.length <= LONGEST_QUEUE ? [...waiting, ...raised] : undefined;

  const logic = {
    getInitialSnapshot(scope: AnyActorScope): Configuration {
      const snapshot = machine.getInitialSnapshot({ ...scope, actionExecutor }, undefined);
      return { snapshot, leaf: chart.entryLeaf(chart.model.initial), due: queued([]) };
    },
    transition(from: Configuration, probe: Probe, scope: AnyActorScope): Configuration {
      [aim, raised] = [probe.aim, []];
      const meaning = machine.getTransitionData(from.snapshot, probe)[0]?.meta as Meaning | undefined;
      const snapshot = machine.transition(from.snapshot, probe, { ...scope, actionExecutor });
      const due = queued(probe.isDue ? from.due?.slice(1) : from.due);
      if (meaning?.kind !== "move") return { snapshot, leaf: from.leaf, due };
      const { transition, branch } = meaning;
      const to = chart.entryLeaf(meaning.to);
      const signal = transition?.signal ?? probe.type;
      return { snapshot, leaf: to, due, move: { signal, from: from.leaf, to, transition, branch } };
    },
  };
  return logic as unknown as AnyActorLogic;
}

function probesAt(chart: Chart, choices: Choices, { snapshot, leaf, due }: Configuration): Probe[] {
  const [next] = due ?? [];
  // Hooks wait for a deciding actor, and go before a runtime action.
  if (next && !snapshot.hasTag("deciding")) {
    const aims = [...choices.contenders(leaf, next.type), ...(choices.mayRefuse(leaf, next.type) ? [undefined] : [])];
    return aims.map((aim) => ({ ...next, aim, isDue: true }));
  }
  const invocation = invocationIn(snapshot);
  if (invocation) return [...outcomesOf(invocation, choices), { type: `xstate.error.actor.${invocation.src}` }];

  const signals = choices
    .signalsAt(leaf)
    .flatMap((type) =>
      choices.contenders(leaf, type).map((aim) => ({ type, aim, origin: choices.senderOf(leaf, aim) })),
    );
  const hasOutcome = chart.state(leaf).action !== undefined && !due;
  return [...signals.filter(({ origin }) => origin !== "action" || hasOutcome), ...runtimeEdges(chart, leaf)];
}

function outcomesOf({ src, leaf, transition }: Invocation, choices: Choices): Probe[] {
  const later = transition && gateOf(src).noIsFalseGuard ? choices.contenders(leaf, transition.signal) : [];
  const type = `xstate.done.actor.${src}`;
  return kindOf(src)
    .outputs(transition)
    .flatMap((output) => [undefined, ...later].map((aim) => ({ type, output, aim })));
}
