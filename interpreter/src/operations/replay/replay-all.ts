import { countOf } from "@rsa/compiler/machine";
import { shellWord } from "../../front-ends/wording/run-id.ts";
import { readDefinition } from "../../history/definition.ts";
import type { Store } from "../../store/store.ts";
import { findSkill } from "../../workspace/locate.ts";
import { headsOf } from "../heads.ts";
import { type ReplayReport, replay } from "./replay.ts";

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

const RUNS_NAMED = 3;

/** Holds each run of a skill against its own definition, or against the folder `against`. */
export async function replayAll(store: Store, skill: string, against?: string): Promise<ReplaysReport> {
  const dir = against === undefined ? undefined : findSkill(store.workspace, against);
  const edited = dir === undefined ? undefined : { dir, model: (await readDefinition(dir)).model };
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

export function replaysText(skill: string, { runs, matching, differences }: ReplaysReport): string {
  if (runs === 0) return `No runs yet. Start one with \`rsa invoke ${shellWord(skill)}\`.`;
  const groups = differences.map(({ state, signal, recorded, replayed, count, runs: all }) => {
    const named = all.slice(0, RUNS_NAMED).map(({ run_id, seq }) => `${run_id} (event ${seq})`);
    return [
      `${countOf(count, "run")} in ${state}${signal ? `, on ${signal}` : ""}:`,
      `  The history ${recorded}`,
      `  The replay ${replayed}`,
      `  ${named.join(", ")}${count > named.length ? ` and ${count - named.length} more` : ""}`,
    ].join("\n");
  });
  return [...groups, `The replay matches ${matching} of ${countOf(runs, "run")}.`].join("\n\n");
}
