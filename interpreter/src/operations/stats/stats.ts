import { getOrMake } from "@rsa/schemas";
import type { Store } from "../../store/store.ts";
import { headsOf } from "../heads.ts";
import { type Observation, observe } from "./observations.ts";
import type { Durations, RefusalCount, SkillStats, StateStats } from "./types.ts";

type Counts = Omit<StateStats, "time" | "judge_latency"> & { stays: number[]; latencies: number[] };

function durationsOf(samples: number[]): Durations | undefined {
  const sorted = Float64Array.from(samples).sort();
  const count = sorted.length;
  if (count === 0) return undefined;
  const at = (index: number): number => sorted[index] as number;
  const median_ms = Math.round((at((count - 1) >> 1) + at(count >> 1)) / 2);
  return { count, total_ms: sorted.reduce((sum, one) => sum + one), median_ms, max_ms: at(count - 1) };
}

/** Adds runs up to a skill's figures. */
export class Tally {
  #runs = 0;
  readonly #finished = new Map<string, number>();
  readonly #states = new Map<string, Counts>();
  readonly #refusals = new Map<string, RefusalCount>();

  addRun(observations: Observation[]): void {
    this.#runs++;
    for (const observation of observations) this.#add(observation);
  }

  result(skill: string): SkillStats {
    const states = [...this.#states].map(([state, { stays, latencies, ...counts }]) => [
      state,
      { ...counts, time: durationsOf(stays), judge_latency: durationsOf(latencies) },
    ]);
    return {
      skill,
      runs: this.#runs,
      finished: Object.fromEntries(this.#finished),
      refusals: [...this.#refusals.values()].sort((a, b) => b.count - a.count),
      states: Object.fromEntries(states),
    };
  }

  #add(seen: Observation): void {
    const { state, figure } = seen;
    const counts = this.#of(state);
    if (figure === "finished") this.#finished.set(state, (this.#finished.get(state) ?? 0) + 1);
    else if (figure !== "judge_latency") counts[figure]++;
    if ("ms" in seen && seen.ms !== undefined) (figure === "visits" ? counts.stays : counts.latencies).push(seen.ms);
    if (figure === "stalled" && !(counts.stalled_since && counts.stalled_since < seen.since))
      counts.stalled_since = seen.since;
    if (figure !== "refusals") return;
    const { signal, reason } = seen;
    const key = JSON.stringify([state, signal]);
    this.#refusals.set(key, { state, signal, count: (this.#refusals.get(key)?.count ?? 0) + 1, reason });
  }

  #of(state: string): Counts {
    return getOrMake(this.#states, state, () => {
      const moves = { fallbacks: 0, escalations: 0, adapter_fallbacks: 0 };
      return { visits: 0, stalled: 0, abandoned: 0, refusals: 0, ...moves, stays: [], latencies: [] };
    });
  }
}

/** Counts over all of a skill's runs, archived ones included. What a fork copied counts once. It writes nothing. */
export async function statsOf(store: Store, skill: string): Promise<SkillStats> {
  const tally = new Tally();
  for await (const { head, createdAt } of headsOf(store, skill)) tally.addRun(await observe(store, head, createdAt));
  return tally.result(skill);
}
