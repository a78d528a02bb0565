// Calls and timers, for which a run waits while it takes other signals.
import type { Call, Deadline, Expression, Model, State, StatePath } from "@rsa/schemas";
import type { Chart } from "../model/chart.ts";
import type { Action, Edge, NodeConfig } from "./config.ts";
import { machineId } from "./targets.ts";

/** `setTimeout` takes a longer delay for none, so a long one is waited out in parts. */
const LONGEST_TIMEOUT = 2 ** 31 - 1;

export const callId = (leaf: StatePath): string => `call ${leaf}`;
export const callEnded = (leaf: StatePath): string => `xstate.done.actor.${callId(leaf)}`;

export const startCall = (leaf: StatePath): Action => ({ type: "startCall", params: callId(leaf) });
export const stopCall = (leaf: StatePath): Action => ({ type: "stopCall", params: callId(leaf) });

export function callEdges(leaf: StatePath, { onSuccess, onFailure, recordAs, forEach }: Call): [string, Edge[]][] {
  const params = {
    success: onSuccess,
    failure: onFailure,
    ...(recordAs !== undefined && { recordAs, many: !!forEach }),
  };
  const meta = { kind: "outcome" } as const;
  return [
    [callEnded(leaf), [{ actions: [{ type: "reportCall", params }], meta }]],
    [`xstate.error.actor.${callId(leaf)}`, [{ meta }]],
  ];
}

export const firing = (params: { signal: string; more?: number }): Edge[] => [
  { actions: [{ type: "fireTimer", params }], meta: { kind: "outcome" } },
];

/** XState's `after`, which has room for one transition at each delay. */
export function timerEdges({ timers }: State): NodeConfig["after"] {
  if (!timers) return undefined;
  const after: Record<number, Edge[]> = {};
  let last = -1;
  for (const [index, { delayMs, signal }] of timers.entries()) {
    last = Math.max(last + 1, Math.min(delayMs, LONGEST_TIMEOUT - timers.length + index));
    const params = { signal, ...(delayMs > last && { more: delayMs - last }) };
    after[last] = firing(params);
  }
  return after;
}

const deadlineId = (state: StatePath, index: number): string => `#deadline ${index} ${state}`;

/** A state's deadlines, each with the name under which the machine knows it. */
export const deadlinesOf = ({ path, deadlines = [] }: State): (Deadline & { id: string; state: StatePath })[] =>
  deadlines.map((deadline, index) => ({ ...deadline, id: deadlineId(path, index), state: path }));

/** The value of `rules.deadlines`. `compile` turns an expression into a function of its scope. */
export function timeSources<Value>(
  model: Model,
  compile: (at: Expression) => Value,
): [string, { value: Value; about: string }][] {
  return model.states
    .flatMap(deadlinesOf)
    .map(({ id, at, state }) => [
      id,
      { value: compile(at), about: `${state} takes its deadline from \`${at.source.trim()}\`, which` },
    ]);
}

/** The events by which a generated machine learns that a timer of this state is due, and what it then does. */
export function timerEventsOf(chart: Chart, state: State): { type: string; signal: string; edges: Edge[] }[] {
  const delays = Object.entries(timerEdges(state) ?? {}).map(([delay, edges], index) => ({
    type: `xstate.after.${delay}.${machineId(chart.model.name)}.${state.path}`,
    signal: state.timers?.[index]?.signal as string,
    edges,
  }));
  return [...delays, ...deadlinesOf(state).map(({ id, signal }) => ({ type: id, signal, edges: firing({ signal }) }))];
}

/** Keeps a timer or a call's outcome that comes while the leaf is busy with an actor. */
export function postponed(chart: Chart, leaf: State): Record<string, Edge[]> {
  const timers = chart.lineage(leaf.path).flatMap((state) => timerEventsOf(chart, state).map(({ type }) => type));
  const events = [...(leaf.call ? [callEnded(leaf.path)] : []), ...timers];
  return Object.fromEntries(events.map((type) => [type, [{ actions: ["defer"], meta: { kind: "defer" } }]]));
}
