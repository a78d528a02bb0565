import {
  describeThreshold,
  type Expression,
  type FileRule,
  type Judgment,
  type State,
  type Transition,
} from "@rsa/schemas";
import { PATTERN_KEYS, wordsOfPattern } from "../machine/actors/file-gate.ts";
import { describeTask } from "../machine/actors/runtime-action.ts";
import { pathsRead, withoutEvent } from "../machine/guards/walk.ts";
import type { Branch, Chart } from "../machine/model/chart.ts";
import { countOf } from "../machine/model/wording.ts";
import { mermaidText, oneLine } from "./escape.ts";

/** A label's lines, each already escaped for Mermaid. */
export type Label = string[];

const GUARD_WIDTH = 40;
const STRING_OR_PAYLOAD = /((["'`])(?:\\.|(?!\2)[^\\])*\2)|(?<![\w$.])(?:event\.)?payload\.(?=\w)/g;

/** The first few of many names, and how many are left out. */
export function firstOf(names: string[], count: number): string[] {
  const distinct = [...new Set(names)];
  return distinct.length > count + 1 ? [...distinct.slice(0, count), `and ${distinct.length - count} more`] : distinct;
}

export function shortList(names: string[], count: number): string {
  return firstOf(names, count)
    .join(", ")
    .replace(/, (?=and \d+ more$)/, " ");
}

/** A short guard is shown whole. Half of a long one would mislead, so that shows the fields it reads. */
function guardSummary({ source, ast }: Expression): string {
  if (source.length <= 4 * GUARD_WIDTH) {
    const short = oneLine(source).replace(STRING_OR_PAYLOAD, "$1");
    if (short.length <= GUARD_WIDTH) return short;
  }
  const fields = pathsRead(ast).flatMap((path) => {
    const [root, field] = withoutEvent(path);
    return (root === "payload" || root === "context") && field !== undefined ? [field] : [];
  });
  return fields.length === 0 ? "guard" : `guard on ${shortList(fields, 2)}`;
}

function filesSummary(rule: FileRule): string[] {
  return PATTERN_KEYS.flatMap((key) => {
    const pattern = rule[key];
    if (!pattern) return [];
    const files =
      "use" in pattern
        ? pattern.use
        : shortList(
            wordsOfPattern(pattern, ({ use }) => use),
            1,
          );
    return key === "only" ? `only ${files} changed` : `${files} ${key}`;
  });
}

/** The signal, and all that must hold before a judge is asked. */
export function triggerLabel({
  signal,
  contract,
  guard,
  sender,
  files = [],
  guardModule,
  effect,
  invoke,
}: Transition): Label {
  const conditions = [
    guard && guardSummary(guard),
    sender && `sender not from ${shortList(sender.not, 2)}`,
    ...firstOf(files.flatMap(filesSummary), 2),
    guardModule,
    contract && !guard && !guardModule ? "payload contract" : undefined,
  ];
  return [
    mermaidText(signal),
    ...conditions.flatMap((condition) => (condition ? [`[${mermaidText(condition)}]`] : [])),
    ...(effect ? [mermaidText(`class ${effect.class} effect ${effect.kind}`)] : []),
    ...(invoke ? [mermaidText(`starts ${invoke}`)] : []),
  ];
}

export function escalationThreshold({ type, escalateFrom }: Judgment): string {
  return `${type === "predicate" ? "P(yes)" : "probability"} ≥ ${escalateFrom}`;
}

/** The outcome of a judgment that leads down this branch. */
export function outcomeLabel(ask: Judgment, { via, label = "" }: Branch): Label {
  if (via === "fallback") return ["fallback"];
  if (via === "escalate") return [`escalate at ${escalationThreshold(ask)}`];
  if (via === "route") return [mermaidText(`judged ${label}`)];
  const [first = "", ...rest] = firstOf(describeThreshold(ask).split(", "), 4);
  return [`${ask.diff ? "diff " : ""}judged ${first}`, ...rest].map((line) => mermaidText(line));
}

export type Look = "action" | "person" | "finished" | "folded" | "elsewhere";

/** What sets a state apart, in colour and also in words. */
export function traitsOf(
  chart: Chart,
  { path, initial, action, call, humanGate, history, timers = [], deadlines = [] }: State,
): { look?: Look; notes: Label } {
  const traits: [Look, string][] = [];
  if (action) traits.push(["action", mermaidText(oneLine(describeTask(action.task).join(" ")), 40)]);
  if (call) traits.push(["action", mermaidText(`calls ${call.skill}${call.forEach ? " for each item" : ""}`, 40)]);
  if (humanGate) traits.push(["person", humanGate.requirePerson ? "only a person answers" : "asks a person"]);
  if (initial === undefined && chart.isFinished(path)) traits.push(["finished", "finished"]);
  const clocks = [
    ...(action?.retry ? [`up to ${countOf(action.retry.attempts, "attempt")}`] : []),
    ...(action?.cancelOn ? [`cancelled by ${shortList(action.cancelOn, 2)}`] : []),
    ...timers.map(({ delay, signal }) => `after ${delay} ${signal}`),
    ...deadlines.map(({ at, signal }) => `at ${oneLine(at.source)} ${signal}`),
  ].map((note) => mermaidText(note, 40));
  return {
    look: traits[0]?.[0],
    notes: [...traits.map(([, note]) => note), ...(history ? ["history"] : []), ...clocks],
  };
}
