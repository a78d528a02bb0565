import { memoized, type StatePath, type Transition } from "@rsa/schemas";
import type { Branch } from "../../machine/model/chart.ts";
import { branchKey } from "../choices.ts";
import type { BareMove } from "../moves.ts";
import { movesOf, type Trial, type WitnessPath } from "./trials.ts";

const keyOf = memoized(({ transition, branch }: BareMove) => branchKey(transition as Transition, branch as Branch));

/** The key of the branch that a move takes. Empty for a bypass or a preemption. */
export const branchOfMove = (move: BareMove | undefined): string => (move?.transition ? keyOf(move) : "");

/** What the concrete runs so far have shown. */
export class Found {
  /** A run whose last step takes each branch. */
  readonly paths = new Map<string, WitnessPath>();
  readonly entered = new Set<StatePath>();
  /** The first and the latest run that stood at each leaf. */
  readonly standing = new Map<StatePath, Trial[]>();
  /** Runs whose hooks went past the limit without any assumed answer. */
  readonly runaways: Trial[] = [];

  add(runs: Iterable<Trial>): void {
    for (const run of runs) {
      if (run.step.runaway) {
        if (!run.hooksAssumed) this.runaways.push(run);
        continue;
      }
      const leaf = run.step.position.state;
      this.standing.set(leaf, [...(this.standing.get(leaf)?.slice(0, 1) ?? []), run]);
      for (const { to, transition, branch } of movesOf(run)) {
        this.entered.add(to);
        if (!transition || !branch) continue;
        const key = branchKey(transition, branch);
        const known = this.paths.get(key);
        if (!known || (known.assumed && !run.path.assumed)) this.paths.set(key, run.path);
      }
    }
  }
}
