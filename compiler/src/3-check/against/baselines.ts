// A file gate's baseline is taken anew on each entry into its `since`. So an agent that can enter that state again
// before it has passed the gate can make an edit, and have it count as no change.
import type { FileRule, StatePath } from "@rsa/schemas";
import type { Analysis } from "../analysis.ts";
import type { Gate } from "../grounds/gates.ts";
import { gatesIn } from "../grounds/passed.ts";
import type { Monitor } from "../order/breach.ts";

/** The state at whose entry a gate that forbids edits takes its baseline, if it is such a gate. */
export function baselineOf({ type, form }: Gate): StatePath | undefined {
  const { unchanged, only, since } = form as FileRule;
  return type === "files" && (unchanged || only) && !since.startsWith("#") ? since : undefined;
}

/** Watches for a run that enters a state a second time, and has passed none of these gates since the first. */
export function reentry(analysis: Analysis, state: StatePath, gates: Gate[]): Monitor {
  const { chart } = analysis;
  const startsIn = chart.firstStates().some(({ path }) => path === state);
  return {
    start: startsIn ? "owed" : "met",
    after(status, move) {
      if (status === "broken") return status;
      const isPassed = gatesIn(analysis)
        .on(move)
        .some((gate) => gates.includes(gate));
      const now = isPassed ? "met" : status;
      if (!chart.crossing(move.from, move.to).entries.some(({ path }) => path === state)) return now;
      return now === "owed" ? "broken" : "owed";
    },
    isSettled: () => false,
  };
}
