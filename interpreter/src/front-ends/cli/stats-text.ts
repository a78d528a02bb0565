import { countOf } from "@rsa/compiler/machine";
import { duration, spread } from "../../operations/stats/duration.ts";
import type { SkillStats, StateStats } from "../../operations/stats/types.ts";
import { noRunsText } from "../wording/text.ts";
import { table } from "./command.ts";

const REFUSALS_SHOWN = 10;
const LONGEST_REASON = 100;

const count = (value: number): string => (value > 0 ? String(value) : "");

const COLUMNS: Record<string, (state: StateStats) => string> = {
  VISITS: ({ visits }) => count(visits),
  "TIME (median / max)": ({ time }) => spread(time),
  "STILL HERE": ({ stalled, stalled_since: since }) =>
    since ? `${stalled}, up to ${duration(Math.max(0, Date.now() - Date.parse(since)))}` : "",
  ABANDONED: ({ abandoned }) => count(abandoned),
  REFUSED: ({ refusals }) => count(refusals),
  "FELL BACK": ({ fallbacks }) => count(fallbacks),
  ESCALATED: ({ escalations }) => count(escalations),
  "JUDGE (median / max)": ({ judge_latency }) => spread(judge_latency),
  "JUDGE FAILED": ({ adapter_fallbacks }) => count(adapter_fallbacks),
};

function shortened(reason: string): string {
  const line = reason.replace(/\s+/g, " ");
  return line.length > LONGEST_REASON ? `${line.slice(0, LONGEST_REASON)}…` : line;
}

export function statsText({ skill, runs, finished, refusals, states }: SkillStats): string {
  if (runs === 0) return noRunsText(skill);
  const ends = Object.entries(finished).map(([state, times]) => `${times} finished in ${state}`);
  const unfinished = Object.values(finished).reduce((left, times) => left - times, runs);
  const columns = Object.entries(COLUMNS).filter(([, cell]) => Object.values(states).some(cell));
  const rows = Object.entries(states).map(([name, state]) => [name, ...columns.map(([, cell]) => cell(state))]);
  const refused = refusals
    .slice(0, REFUSALS_SHOWN)
    .map(({ count, state, signal, reason }) => [String(count), state, shortened(signal), shortened(reason)]);
  return [
    `${countOf(runs, "run")}: ${[...ends, ...(unfinished > 0 ? [`${unfinished} unfinished`] : [])].join(", ")}.`,
    table([["STATE", ...columns.map(([heading]) => heading)], ...rows]),
    refused.length > 0 ? table([["REFUSED", "IN", "SIGNAL", "LATEST REASON"], ...refused]) : "Nothing was refused.",
    ...(refusals.length > refused.length ? [`--json has all ${refusals.length} kinds of refusal.`] : []),
  ].join("\n\n");
}
