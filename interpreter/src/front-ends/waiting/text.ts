import { bulleted, countOf } from "@rsa/compiler/machine";
import { duration } from "../../operations/stats/duration.ts";
import type { WaitingRun } from "./types.ts";

const MOST_LINES = 30;

function firstLines(text: string): string {
  const lines = text.trimEnd().split("\n");
  const rest = `[${countOf(lines.length - MOST_LINES, "more line")}. The command shows them.]`;
  return [...lines.slice(0, MOST_LINES), ...(lines.length > MOST_LINES ? [rest] : [])].join("\n");
}

function entryOf({
  skill,
  run_id,
  state,
  goal,
  since,
  reasons,
  items,
  diff,
  question,
  payload,
  command,
}: WaitingRun): string {
  const said = [
    goal && `Goal: ${goal}`,
    ...reasons,
    items.length > 0 && bulleted(items),
    diff && firstLines(diff),
    question,
    payload && `Payload: ${firstLines(JSON.stringify(payload, null, 2))}`,
  ];
  // An agent wrote much of this. The margin keeps its text from passing for a heading or for the command.
  const quoted = said.filter(Boolean).join("\n").replace(/^/gm, "  | ");
  const waited = duration(Math.max(1, Math.round((Date.now() - Date.parse(since)) / 1000)) * 1000);
  return `${skill}, run ${run_id}, has waited ${waited} in ${state}\n${quoted}\n  ${command}`;
}

export function waitingText(runs: WaitingRun[]): string {
  if (runs.length === 0) return "Nothing waits for a person.";
  const total = `${countOf(runs.length, "run")} ${runs.length === 1 ? "waits" : "wait"} for a person.`;
  return [...runs.map(entryOf), `${total} To answer one, run the command under it in your own terminal.`].join("\n\n");
}
