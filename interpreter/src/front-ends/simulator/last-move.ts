import type { Move } from "@rsa/compiler/diagram";
import { BYPASS, branchesOf, type Chart, PREEMPT } from "@rsa/compiler/machine";
import type { StatePath } from "@rsa/schemas";
import type { RunEvent } from "../../history/events.ts";

/** The arrow by which a history last moved. */
export function lastMoveOf(chart: Chart, events: RunEvent[]): Move | undefined {
  const last = events.findLast((event) => event.type === "STATE_TRANSITION" || event.type === "RUN_MIGRATED");
  if (last?.type !== "STATE_TRANSITION") return undefined;
  const { signal, transition: at, via, label } = last.payload;
  if (signal === BYPASS) return { via: "bypass", to: chart.bypassTarget(last.state) as StatePath };
  if (signal === PREEMPT) return { via: "preempt", to: chart.preemptTarget(last.state) as StatePath };
  const transition = chart.openTransitions(last.state).find((open) => open.at === at);
  const branch = transition && branchesOf(transition).find((one) => one.via === via && one.label === label);
  return branch && { ...branch, at: transition.at };
}
