// The lowered config, with what a generated machine must do for itself because no interpreter stands behind it. It times
// its actions and tries them again, waits for its deadlines, reports a missing actor, and comes to an end.

import type { ActionTask, JsonObject, RuntimeAction, State } from "@rsa/schemas";
import { keepsAttempt } from "../actors/retries.ts";
import type { Chart } from "../model/chart.ts";
import { writes } from "./assignments.ts";
import { detailsOfError, timeoutError } from "./attempts.ts";
import { type Action, type Edge, IDLE, type Invocation, type NodeConfig, RUNNING } from "./config.ts";
import { callId, deadlinesOf, firing, timerEventsOf } from "./waiting.ts";

type Nodes = Record<string, NodeConfig>;

const doing = (...actions: Action[]): Edge[] => [{ actions, meta: { kind: "outcome" } }];

const first = (action: Action, edges: Edge[]): Edge[] =>
  edges.map((edge) => ({ ...edge, actions: [action, ...(edge.actions ?? [])] }));

const mapValues = <Value>(map: Record<string, Value>, change: (value: Value, key: string) => Value) =>
  Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value, key)]));

/** Whether the machine itself starts and ends each attempt at this action. */
export const isAttempted = ({ task, retry, cancelOn }: RuntimeAction): boolean =>
  (task.kind === "function" && task.returns !== undefined) || retry !== undefined || cancelOn !== undefined;

/** A finished leaf that still takes a signal is no end, since a durable run would take that signal too. */
function isEnd(chart: Chart, { path, initial }: State): boolean {
  if (initial !== undefined || !chart.isFinished(path) || chart.workOf(path)) return false;
  const emitted = chart.model.states.flatMap(({ onEnter, onExit }) => [...onEnter, ...onExit].map(({ emit }) => emit));
  return (
    chart.openSignals(path).length === 0 && !chart.openTransitions(path).some(({ signal }) => emitted.includes(signal))
  );
}

const holdsEnd = (chart: Chart, { path }: State): boolean =>
  chart.children(path).some((child) => isEnd(chart, child) || holdsEnd(chart, child));

/** `parent` is the state whose substates `nodes` are. */
export function inMemory(chart: Chart, nodes: Nodes, parent?: State): Nodes {
  const states = chart.children(parent?.path);
  return Object.fromEntries(states.map((state) => [state.name, nodeOf(chart, state, nodes[state.name] as NodeConfig)]));
}

function nodeOf(chart: Chart, state: State, lowered: NodeConfig): NodeConfig {
  const node = withDeadlines(chart, state, lowered);
  const { states = {}, exit = [] } = node;
  // XState runs the exit actions of every active state when a machine ends. A run that has finished leaves no state.
  if (isEnd(chart, state)) {
    const { description, tags, entry = [] } = node;
    return { description, tags, ...(state.parent ? { entry: [...entry, "endMachine"] } : { type: "final", entry }) };
  }
  if (state.initial !== undefined) {
    const isGuarded = state.onExit.some(writes) && holdsEnd(chart, state);
    const guarded: Action[] = isGuarded ? [{ type: "unlessEnded", params: exit }] : exit;
    return { ...node, exit: guarded, states: inMemory(chart, states, state) };
  }
  if (state.call)
    return { ...node, on: { ...node.on, [`xstate.error.actor.${callId(state.path)}`]: doing("reportError") } };
  if (!state.action) return node;
  return { ...node, states: { ...states, [RUNNING]: running(chart, state, states[RUNNING] as NodeConfig) } };
}

function withDeadlines(chart: Chart, state: State, node: NodeConfig): NodeConfig {
  const deadlines = deadlinesOf(state);
  if (deadlines.length === 0) return node;
  const leaf = chart.entryLeaf(state.path);
  const started = deadlines.map(
    ({ id, signal }): Action => ({
      type: "awaitDeadline",
      params: { id, ...(chart.cancels(signal, leaf) && { cancels: true }) },
    }),
  );
  const others = node.entry?.filter((action) => typeof action === "string" || action.type !== "startDeadline") ?? [];
  return {
    ...node,
    entry: [...others, ...started],
    exit: [...(node.exit ?? []), ...deadlines.map(({ id }): Action => ({ type: "dropDeadline", params: id }))],
    on: { ...node.on, ...Object.fromEntries(deadlines.map(({ id, signal }) => [id, firing({ signal })])) },
  };
}

/** An action that is tried only once needs no more than XState's own timer, which leaves a bundle far smaller. */
function timingOut(task: ActionTask, onDone: Edge[]): NodeConfig["after"] {
  if (task.kind !== "command" && task.kind !== "function") return undefined;
  const name = task.kind === "function" ? task.name : undefined;
  const result = {
    kind: task.kind,
    outcome: "failure",
    ...(name && { name }),
    ...detailsOfError(timeoutError(name ?? "The command", task.timeoutMs)),
  };
  const withResult = (action: Action): Action =>
    typeof action !== "string" && action.type === "reportOutcome"
      ? { ...action, params: { ...(action.params as JsonObject), result } }
      : action;
  return { [task.timeoutMs]: onDone.map((edge) => ({ ...edge, actions: edge.actions?.map(withResult) })) };
}

/**
 * An attempt ends in an answer, an error or `#timeout`. Then `#wait` and `#retry` lead to the next attempt, or
 * `#outcome` does what the actor's answer does in the lowered config.
 */
function running(chart: Chart, { path, action }: State, node: NodeConfig): NodeConfig {
  const { task, retry, cancelOn } = action as RuntimeAction;
  const invoke = node.invoke as Invocation;
  const reported = first("reportError", invoke.onError);
  if (!isAttempted(action as RuntimeAction))
    return { ...node, invoke: { ...invoke, onError: reported }, after: timingOut(task, invoke.onDone) };

  const start: Action = { type: "startAttempt", params: path };
  const end = doing({ type: "endAttempt", params: path });
  const attempts = { "#timeout": end, ...(retry && { "#wait": firing({ signal: "#retry" }), "#retry": doing(start) }) };
  const guards = keepsAttempt(chart.model) ? ["isOwnOutcome"] : undefined;
  const timers = chart.lineage(path).flatMap((state) => timerEventsOf(chart, state));
  const cancelling = timers.filter(({ signal }) => chart.cancels(signal, path)).map(({ type, edges }) => [type, edges]);

  // A signal that is held or taken clears `$pending`, so the timers that wait there are first sent again.
  const keepingTimers = (edges: Edge[]): Edge[] =>
    edges.flatMap((edge) => (edge.target && timers.length > 0 ? first("resumeDeferred", [edge]) : edge));
  const deciding = (gate: NodeConfig): NodeConfig => ({
    ...gate,
    exit: ["resumeDeferred"],
    on: {
      ...attempts,
      "xstate.done.actor.runtimeAction": end,
      "xstate.error.actor.runtimeAction": end,
      "#outcome": doing("holdOutcome"),
      ...gate.on,
    },
  });
  return {
    ...node,
    entry: [start],
    exit: ["stopAttempts"],
    invoke: { ...invoke, isAttempted: true, onDone: end, onError: retry || cancelOn ? end : reported },
    on: {
      ...attempts,
      "#outcome": invoke.onDone.map((edge) => ({ ...edge, guards })),
      ...node.on,
      ...Object.fromEntries(cancelling),
    },
    states:
      node.states &&
      mapValues(node.states, (inner, name) =>
        name === IDLE ? { on: mapValues(inner.on ?? {}, keepingTimers) } : deciding(inner),
      ),
  };
}
