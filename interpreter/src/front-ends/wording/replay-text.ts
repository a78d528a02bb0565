import { countOf } from "@rsa/compiler/machine";
import type { ReplaysReport } from "../../operations/replay/replay-all.ts";
import { noRunsText } from "./text.ts";

const RUNS_NAMED = 3;

export function replaysText(skill: string, { runs, matching, differences }: ReplaysReport): string {
  if (runs === 0) return noRunsText(skill);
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
