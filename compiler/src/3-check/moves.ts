import type { Hook, StatePath } from "@rsa/schemas";
import type { Move } from "../machine/engine/types.ts";
import { BYPASS, PREEMPT } from "../machine/lower/config.ts";
import type { Chart } from "../machine/model/chart.ts";

/** A move without its context. */
export type BareMove = Pick<Move, "signal" | "from" | "to" | "transition" | "branch">;

export function isSameMove(a: BareMove, b: BareMove): boolean {
  const isSameWay =
    a.transition === b.transition && a.branch?.via === b.branch?.via && a.branch?.label === b.branch?.label;
  return isSameWay && a.signal === b.signal && a.from === b.from && a.to === b.to;
}

/** The hooks that emit a signal on a move between two leaves. */
export function emittersOf(chart: Chart, from: StatePath, to: StatePath): Hook[] {
  const { exits, entries } = chart.crossing(from, to);
  const hooks = [...exits.flatMap((state) => state.onExit), ...entries.flatMap((state) => state.onEnter)];
  return hooks.filter((hook) => hook.emit !== undefined);
}

/** The moves that the runtime can make from a leaf on its own. */
export function runtimeEdges(chart: Chart, leaf: StatePath): { type: string; to: StatePath }[] {
  const edges = [
    { type: BYPASS, to: chart.bypassTarget(leaf) },
    { type: PREEMPT, to: chart.preemptTarget(leaf) },
  ];
  return edges.flatMap(({ type, to }) => (to === undefined ? [] : [{ type, to }]));
}
