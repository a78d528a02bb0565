// Whether a new gate lets no more through than an old one. Only the differences that are listed here are understood.
// Any other one, such as that of a key which a later release adds, means that the checker cannot tell.

import type { Expression, FileRule, HumanGate, Question, RuntimeAction } from "@rsa/schemas";
import { describeFileRule } from "../../machine/actors/file-gate.ts";
import { failing, passing } from "../../machine/guards/needs.ts";
import { chartOf } from "../../machine/model/chart.ts";
import { quote } from "../../machine/model/wording.ts";
import type { Gate } from "../grounds/gates.ts";
import { isImpossible } from "../prover/prove.ts";
import { codeOf, filesNamedIn } from "./code.ts";
import { keepsRule } from "./file-rules.ts";
import { changesOfInputs } from "./inputs.ts";
import { isExpression, type Renaming, renamed, textOf } from "./renaming.ts";
import type { Version } from "./version.ts";

/** How a gate has changed, in sentences. Without `isWeaker`, the checker cannot tell what that does. */
export interface Change {
  isWeaker: boolean;
  text: string;
}

type Form = Record<string, unknown>;

/** Given both values of a key, says whether the new one is as strict. Undefined if that cannot be told. */
type Order = (before: never, after: never) => boolean | undefined;

/** Keys that say nothing of what passes. */
const WORDING = [
  "description",
  "prompt",
  "isTemplate",
  "tool",
  "at",
  "onSuccess",
  "onFailure",
  "recordAs",
  "concurrency",
];
/** Keys that only say how long an answer is waited for, or how much of it is kept. */
const PATIENCE = ["timeoutMs", "totalTimeoutMs", "attemptsPerAdapter", "cancelOn", "wholeOutput"];
const LONGEST_VALUE = 120;

const includesAll = (all: unknown[] = [], some: unknown[] = []): boolean =>
  some.every((one) => all.map(textOf).includes(textOf(one)));
const atLeast = (before?: number, after?: number) =>
  before === undefined || after === undefined ? undefined : after >= before;
const exitsOf = (exit: string | number[]): number[] =>
  Array.isArray(exit) ? exit : exit === "zero" ? [0] : Array.from({ length: 255 }, (_, code) => code + 1);

const ORDERS: Record<string, Order> = {
  expectExit: (before: string | number[], after: string | number[]) => includesAll(exitsOf(before), exitsOf(after)),
  minConfidence: atLeast,
  minProbability: atLeast,
  class: atLeast,
  // What escalates does not pass.
  escalateFrom: () => true,
  requirePerson: (_: boolean, after: boolean) => after,
  settingsFromBase: (_: boolean, after?: boolean) => after === true,
  optional: (_: boolean, after?: boolean) => !after,
  not: (before: string[], after: string[]) => includesAll(after, before),
  checks: (before: string[], after: string[]) => includesAll(after, before),
  approvers: (before: string[], after: string[]) => includesAll(before, after) || undefined,
  requiredContextPaths: (before: string[], after: string[]) => includesAll(after, before),
  requiredPayload: (before: Form, after: Form) =>
    includesAll(Object.entries(after), Object.entries(before)) || undefined,
  since: (before: unknown, after: unknown) =>
    Array.isArray(before) && Array.isArray(after) ? includesAll(after, before) : undefined,
  guard: (before: Expression, after: Expression) =>
    isImpossible([passing(after.ast), failing(before.ast)], "") || undefined,
  questions(before: Question[], after: Question[]) {
    const asked = (questions: Question[]): string => textOf(questions.map((one) => ({ ...one, minScore: 0 })));
    if (asked(before) !== asked(after)) return undefined;
    return before.every(
      ({ minScore = Number.MIN_VALUE }, index) => (after[index]?.minScore ?? Number.MIN_VALUE) >= minScore,
    );
  },
};

/** All that decides what a gate lets through, by key. */
function formOf(version: Version, { type, form }: Gate): Form {
  const { model, folderName } = version;
  const { task, ...rest } = form as Partial<RuntimeAction> & Form;
  const own = Object.entries({ ...rest, ...task }).filter(([key]) => !WORDING.includes(key) && !PATIENCE.includes(key));
  const result: Form = Object.fromEntries(own);

  if (["action", "files", "judgment"].includes(type)) result.settingsFromBase = model.settingsFromBase;
  if (type === "module") return { code: codeOf(version, result.guardModule as string) };
  if (type === "action") {
    result.code = filesNamedIn(folderName, task).flatMap((file) => codeOf(version, file));
    // A yes at such a gate lets the action pass what it would not.
    const approves = (gate?: HumanGate): boolean => gate?.approves === task?.kind;
    result.approvers = model.states.flatMap(({ path, humanGate }) => (approves(humanGate) ? path : []));
    result.approvalsNeedPerson = (result.approvers as string[]).every(
      (path) => chartOf(model).state(path).humanGate?.requirePerson,
    );
  }
  // These are compared by `changeOfAnswers`, and by what the children do.
  for (const key of type === "human" ? ["options", "signals"] : type === "call" ? ["skill", "succeedsIn"] : [])
    delete result[key];
  if (type === "effect") delete result.kind;
  return result;
}

function shown(value: unknown): string {
  if (value === undefined) return "not set";
  const text = JSON.stringify(value, (_, part) => (isExpression(part) ? part.source.trim() : part)).replace(
    /^"(.*)"$/s,
    "$1",
  );
  return quote(text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text);
}

function sentenceOn(key: string, before: unknown, after: unknown): string {
  if (key === "code") return "The code that it runs differs.";
  if (key === "questions") {
    const [was, is] = [before, after].map((all) =>
      (all as Question[]).flatMap(({ id: _, criterion, ...rest }) => [criterion, ...Object.entries(rest).flat()]),
    );
    return `It asked ${shown(was)}, and now asks ${shown(is)}.`;
  }
  const name =
    key === "settingsFromBase" ? "settings_from: base" : key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return `${quote(name)} was ${shown(before)}, and is now ${shown(after)}.`;
}

/** Which answers of a person send the gate's signal. An option may be reworded or moved, though not both. */
function changeOfAnswers(old: Gate, now: Gate): Change[] {
  const [before, after] = [old.form as HumanGate, now.form as HumanGate];
  const isAsBefore = ([option, signal]: [string, string], index: number): boolean => {
    const reworded = before.signals.filter(
      ([text], at) => at === index && !after.signals.some(([other]) => other === text),
    );
    const [, sent] = before.signals.find(([text]) => text === option) ?? reworded[0] ?? [];
    return signal !== now.signal || sent === old.signal;
  };
  const added = after.signals.filter((entry, index) => !isAsBefore(entry, index));
  const hadAnswers = before.signals.some(([, signal]) => signal === old.signal);
  return added.map(([option]) => ({
    isWeaker: hadAnswers,
    text: `The answer ${quote(option)} now sends ${quote(now.signal)}.`,
  }));
}

/** Undefined if the new gate lets no more through than the old. Both are of one type. */
export function changeOf(
  [before, old]: [Version, Gate],
  [after, now]: [Version, Gate],
  names: Renaming,
): Change | undefined {
  const [was, is] = [renamed(formOf(before, old), names), formOf(after, now)];
  const changes: Change[] = old.type === "human" ? changeOfAnswers(old, now) : [];
  const isFiles = old.type === "files";
  if (isFiles) {
    const [rule, rules] = [renamed(old.form as FileRule, names), now.transition?.files ?? []];
    if (!keepsRule(rule, rules)) {
      const [nearest = rules[0] as FileRule] = rules.filter(
        (one) =>
          !before.model.states.some(({ transitions }) =>
            transitions.some(({ files }) => includesAll(renamed(files, names), [one])),
          ),
      );
      const lists = (one: FileRule): string => describeFileRule(one, (pattern) => shown(pattern));
      const isWeaker = rules.some((one) => keepsRule(one, [rule]));
      changes.push({ isWeaker, text: `It asked that ${lists(rule)}, and now asks that ${lists(nearest)}.` });
    }
  }
  for (const key of isFiles ? ["settingsFromBase"] : new Set([...Object.keys(was), ...Object.keys(is)])) {
    if (textOf(was[key]) === textOf(is[key])) continue;
    const isAsStrict = Object.hasOwn(ORDERS, key) ? ORDERS[key]?.(was[key] as never, is[key] as never) : undefined;
    if (!isAsStrict) changes.push({ isWeaker: isAsStrict === false, text: sentenceOn(key, was[key], is[key]) });
  }
  for (const text of changesOfInputs([before.model, old], [after.model, now], names))
    changes.push({ isWeaker: false, text });
  if (changes.length === 0) return undefined;
  return { isWeaker: changes.some(({ isWeaker }) => isWeaker), text: changes.map(({ text }) => text).join(" ") };
}
