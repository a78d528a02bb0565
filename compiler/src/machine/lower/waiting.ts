// Calls and timers, for which a run waits while it takes other signals.
import type { Call, State, StatePath } from "@rsa/schemas";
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

/** XState's `after`, which has room for one transition at each delay. */
export function timerEdges({ timers }: State): NodeConfig["after"] {
  if (!timers) return undefined;
  const after: Record<number, Edge[]> = {};
  let last = -1;
  for (const [index, { delayMs, signal }] of timers.entries()) {
    last = Math.max(last + 1, Math.min(delayMs, LONGEST_TIMEOUT - timers.length + index));
    const params = { signal, ...(delayMs > last && { more: delayMs - last }) };
    after[last] = [{ actions: [{ type: "fireTimer", params }], meta: { kind: "outcome" } }];
  }
  return after;
}

/** Keeps a timer or a call's outcome that comes while the leaf is busy with an actor. */
export function postponed(chart: Chart, leaf: State): Record<string, Edge[]> {
  const timers = chart
    .lineage(leaf.path)
    .flatMap((state) =>
      Object.keys(timerEdges(state) ?? {}).map(
        (delay) => `xstate.after.${delay}.${machineId(chart.model.name)}.${state.path}`,
      ),
    );
  const events = [...(leaf.call ? [callEnded(leaf.path)] : []), ...timers];
  return Object.fromEntries(events.map((type) => [type, [{ actions: ["defer"], meta: { kind: "defer" } }]]));
}
