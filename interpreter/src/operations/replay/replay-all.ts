import type { Store } from "../../store/store.ts";
import { headsOf } from "../heads.ts";
import { editedSkill, replay } from "./replay.ts";
import type { ReplayReport } from "./report.ts";

/** Runs that part from their history in the same way. `recorded` and `replayed` are those of the first. */
type Group = Omit<NonNullable<ReplayReport["difference"]>, "seq"> & {
  count: number;
  runs: { run_id: string; seq: number }[];
};

export interface ReplaysReport {
  matches: boolean;
  runs: number;
  matching: number;
  /** The most frequent first. */
  differences: Group[];
}

/** Holds each run of a skill against its own definition, or against the folder `against`. */
export async function replayAll(store: Store, skill: string, against?: string): Promise<ReplaysReport> {
  const edited = await editedSkill(store, against);
  const groups = new Map<string, Group>();
  let [runs, matching] = [0, 0];
  for await (const { head } of headsOf(store, skill)) {
    const { difference } = await replay(store, head, edited);
    runs++;
    if (!difference) {
      matching++;
      continue;
    }
    const { seq, ...how } = difference;
    const key = JSON.stringify([how.state, how.signal, withoutValues(how.recorded), withoutValues(how.replayed)]);
    const group = groups.get(key) ?? { ...how, count: 0, runs: [] };
    group.count = group.runs.push({ run_id: head.runId, seq });
    groups.set(key, group);
  }
  return {
    matches: matching === runs,
    runs,
    matching,
    differences: [...groups.values()].sort((a, b) => b.count - a.count),
  };
}

/** A reason and a context quote each run's own values, which would give each run a group of its own. */
const withoutValues = (said: string): string => /^(refuses it|has context\.\S+|calls \S+)/.exec(said)?.[0] ?? said;
