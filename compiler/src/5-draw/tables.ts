import type { FilePattern, Retry, SenderRule } from "@rsa/schemas";
import {
  type Assignments,
  type Call,
  describeThreshold,
  type Effect,
  type FieldRule,
  type HumanGate,
  type JudgmentGate,
  type Model,
  needsPerson,
  needsSensors,
  type Question,
  type RuntimeAction,
  type Transition,
} from "@rsa/schemas";
import { describeData, valueRuleOf } from "../machine/actors/action-data.ts";
import { describeFileRule, describeSince, namesState } from "../machine/actors/file-gate.ts";
import { commandLine, describeExit, describeTask } from "../machine/actors/runtime-action.ts";
import { describeSender } from "../machine/actors/sender-gate.ts";
import { describeTests } from "../machine/actors/tests.ts";
import { type Branch, branchesOf, type Chart } from "../machine/model/chart.ts";
import { delayOf } from "../machine/model/delays.ts";
import { describeRule, describeFields as fieldLines } from "../machine/model/describe-rule.ts";
import { countOf } from "../machine/model/wording.ts";
import { bypassSources, isAlternative } from "./arrows.ts";
import { markdownCode as code, markdownText as prose } from "./escape.ts";
import { escalationThreshold } from "./labels.ts";

/** A cell's lines. Those that do not apply are falsy. */
type Cell = (string | false | undefined)[];

/** All that the diagram shortens or leaves out, as Markdown blocks. */
export function drawTables(chart: Chart): string[] {
  const { states, invariants, assertions = [] } = chart.model;
  const gates = states.flatMap(({ transitions }) => transitions.flatMap(gateRows));
  const special = states.flatMap(
    ({ path, action, call, humanGate, history, timers = [], deadlines = [] }): Cell[][] => {
      const cell = [
        ...(action ? describeAction(action) : []),
        ...(call ? describeCall(call) : []),
        ...(humanGate ? describeHumanGate(humanGate) : []),
        ...timers.map(({ delay, signal }) => `After ${prose(delay)} the runtime sends ${code(signal)}`),
        ...deadlines.map(({ at, signal }) => `At the time ${sourceCode(at.source)} the runtime sends ${code(signal)}`),
        ...(history ? ["It is entered where the run last left it"] : []),
      ];
      return cell.length > 0 ? [[[code(path)], cell]] : [];
    },
  );
  const proved = invariants.map(({ state, onlyAfter, bySignal, since }) => [
    [code(state)],
    [
      `${bySignal ? "The signal " : ""}${code(onlyAfter)}${since === undefined ? "" : `, since the latest ${code(since)}`}`,
    ],
  ]);
  const held = assertions.map(({ state, always }) => [
    [state === undefined ? "Any" : code(state)],
    [sourceCode(always.source)],
  ]);
  return [
    ...table("Gates", ["From", "Signal", "To", "Passes when"], gates),
    ...table("Variables", ["Name", "Rule", "Starts as", "Is set"], variableRows(chart.model)),
    ...table("Runtime actions and human gates", ["State", "What happens"], special),
    ...table("Interruptions", ["From", "To", "When"], interruptRows(chart)),
    ...table("Invariants", ["State", "Reached only after"], proved),
    ...table("Always true", ["State", "Of the variables"], held),
  ];
}

export function table(title: string, headings: string[], rows: Cell[][]): string[] {
  if (rows.length === 0) return [];
  const cells = rows.map((row) => row.map((cell) => cell.filter(Boolean).join("<br>")));
  const lines = [headings, headings.map(() => "---"), ...cells].map((row) => `| ${row.join(" | ")} |`);
  return [`## ${title}`, lines.join("\n")];
}

const codes = (names: string[]): string => names.map(code).join(", ");

/** Line by line, since joining them would let a `//` comment swallow the rest. */
function sourceCode(source: string): string {
  const lines = source.split(/\r\n?|\n/).map((line) => line.trim());
  return lines.filter(Boolean).map(code).join("<br>");
}

function variableRows({ variables = {}, states }: Model): Cell[][] {
  const places = states.flatMap(({ path, onEnter, transitions, onExit }): [string, Assignments?][] => [
    ...onEnter.map(({ assign }): [string, Assignments?] => [`On entering ${code(path)}`, assign]),
    ...transitions.map(({ signal, assign }): [string, Assignments?] => [`By ${code(signal)} in ${code(path)}`, assign]),
    ...onExit.map(({ assign }): [string, Assignments?] => [`On leaving ${code(path)}`, assign]),
  ]);
  return Object.entries(variables).map(([name, rule]) => [
    [code(name), rule.output && "An output"],
    [code(describeRule(rule, "shape")), rule.description && prose(rule.description)],
    [
      [rule.input && "The input", rule.initial !== undefined && code(JSON.stringify(rule.initial))]
        .filter(Boolean)
        .join(", or "),
    ],
    places.flatMap(([place, assign = []]) =>
      assign.flatMap(([variable, { source }]) => (variable === name ? `${place}: ${sourceCode(source)}` : [])),
    ),
  ]);
}

function gateRows(transition: Transition, index: number, siblings: Transition[]): Cell[][] {
  const { from, signal, contract, guard, sender, files = [], guardModule, judgment, effect } = transition;
  const conditions: Cell = [
    isAlternative(siblings, index) && "No row above for this state and signal passes",
    contract && describeFields(contract.fields),
    ...(contract?.notes.map(prose) ?? []),
    guard && sourceCode(guard.source),
    sender && senderLine("Who", sender),
    ...files.map(
      (rule) =>
        `Files: ${describeFileRule({ ...rule, since: namesState(rule.since) ? code(rule.since) : rule.since }, describePattern)}`,
    ),
    guardModule && `The module ${code(guardModule)} says yes`,
    ...(judgment ? describeJudgment(judgment) : []),
    effect && describeEffect(effect),
  ];
  if (!conditions.some(Boolean)) return [];
  const targets = branchesOf(transition).map((branch) => describeBranch(branch, judgment));
  return [[[code(from)], [code(signal)], targets, conditions]];
}

const senderLine = (lead: string, rule: SenderRule): string =>
  `${lead}: ${describeSender(rule, code)}${rule.optional ? ", where the host names subagents" : ""}`;

function describePattern(pattern: FilePattern): string {
  if ("parts" in pattern) {
    const parts = pattern.parts.map((part) =>
      typeof part === "string"
        ? code(part)
        : "use" in part
          ? describePattern(part)
          : `the path ${sourceCode(part.from.source)}`,
    );
    return parts.join(", ");
  }
  if (Array.isArray(pattern)) return pattern.map(code).join(" ");
  return `the project's ${code(pattern.use)}${pattern.default ? ` (by default ${describePattern(pattern.default)})` : ""}`;
}

function describeBranch({ via, to, label = "" }: Branch, gate: JudgmentGate | undefined): string {
  if (via === "route") return `${code(to)} for ${code(label)}`;
  if (via === "escalate" && gate) return `${code(to)} to escalate, at ${escalationThreshold(gate.ask)}`;
  return via === "fallback" ? `${code(to)} as the fallback` : code(to);
}

function describeFields(fields: Record<string, FieldRule>): string | false {
  const rules = fieldLines(fields, "shape");
  return rules.length > 0 && `The payload has ${codes(rules)}`;
}

function describeJudgment({ ask, requiredContextPaths, requiredPayload, recordAs }: JudgmentGate): Cell {
  const judges = [...new Set([ask.adapter, ask.fallbackAdapter])].map(code).join(", else ");
  const { script } = ask;
  return [
    requiredContextPaths.length > 0 && `The context has ${codes(requiredContextPaths)}`,
    describeFields(requiredPayload),
    `**${prose(describeThreshold(ask))}**, judged by ${judges} (${ask.timeoutMs} ms an attempt):`,
    ...ask.questions.map((question) => describeQuestion(question, script?.source)),
    script &&
      ask.questions.every(({ criterion }) => criterion.trim() !== script.source.trim()) &&
      `Script evaluates ${sourceCode(script.source)}`,
    ask.diff &&
      `The judge reads the diff ${ask.diff.paths ? `of ${describePattern(ask.diff.paths)} ` : ""}${describeSince(namesState(ask.diff.since) ? code(ask.diff.since) : ask.diff.since)}`,
    ask.optional && "It passes where no judge is set up",
    recordAs && `The verdict is recorded as ${code(recordAs)}`,
  ];
}

function describeQuestion({ id, criterion, options, rubric }: Question, script: string | undefined): string {
  const name = id === "verdict" ? "" : `${code(id)}: `;
  const text = criterion.trim() === script?.trim() ? sourceCode(criterion) : `“${prose(criterion)}”`;
  const scale = rubric?.map((level, score) => `${score} = ${prose(level)}`).join("; ") ?? (options && codes(options));
  return `${name}${text}${scale ? ` (${scale})` : ""}`;
}

function describeEffect(effect: Effect): string {
  const name = `the class ${effect.class} effect ${code(effect.kind)}`;
  if (!needsSensors(effect)) return `Nothing more is needed for ${name}`;
  return `The sensors ${needsPerson(effect) ? "and a person " : ""}allow ${name}`;
}

function describeRetry({ attempts, delayMs, factor, unless }: Retry): string {
  const wait = `${delayMs === 0 ? "0ms" : delayOf(delayMs)}${factor === 1 ? " each time" : `, then ${factor} times as long each time`}`;
  return `It gets up to ${countOf(attempts, "attempt")}, and waits ${wait}${unless ? `, unless ${sourceCode(unless.source)}` : ""}`;
}

function describeAction({ task, onSuccess, onFailure, recordAs, retry, cancelOn }: RuntimeAction): Cell {
  const [verb, subject] = describeTask(task);
  const expectation =
    task.kind === "command" &&
    `${task.cwd ? ` in ${code(describeData(task.cwd))}` : ""}, and expects ${describeExit(task)} within ${task.timeoutMs} ms`;
  const usual =
    task.kind === "command" && typeof task.command === "object" && "use" in task.command && task.command.default;
  const value = valueRuleOf(task);
  return [
    `The interpreter ${verb} ${task.kind === "tests" ? subject : sourceCode(subject)}${expectation || ""}`,
    ...(task.kind === "tests" ? describeTests(task).map(prose) : []),
    usual && `By default that is ${code(commandLine(usual))}`,
    value && `${task.kind === "read" ? "The file" : "Its standard output"} gives the value: ${value.noun}`,
    "match" in task && task.match !== undefined && `Only the lines that match ${code(task.match)} are kept`,
    task.kind === "function" && `It is a function of the app, and has ${task.timeoutMs} ms`,
    task.kind === "function" && task.returns && `It must return ${code(describeRule(task.returns, "shape"))}`,
    retry && describeRetry(retry),
    cancelOn && `It is cancelled by ${cancelOn.map((signal) => code(signal)).join(" or ")}`,
    task.kind === "path_exists" && task.type !== "any" && `It must be a ${task.type}`,
    task.kind === "json_schema" && `The schema is ${code(JSON.stringify(task.schema))}`,
    `Success sends ${code(onSuccess)} and failure sends ${code(onFailure)}`,
    recordAs && `The outcome is recorded as ${code(recordAs)}`,
  ];
}

function describeCall({
  skill,
  forEach,
  input,
  concurrency,
  sender,
  succeedsIn,
  onSuccess,
  onFailure,
  recordAs,
}: Call): Cell {
  return [
    `The interpreter calls ${code(skill)}${forEach ? ` for each of ${sourceCode(forEach.source)}, ${concurrency} at a time` : ""}`,
    ...input.map(([key, { source }]) => `Its input ${code(key)} is ${sourceCode(source)}`),
    sender && senderLine("For each of its signals", sender),
    `Finishing in ${codes(succeedsIn) || "no state"} sends ${code(onSuccess)}, and anything else ${code(onFailure)}`,
    recordAs && `The outcome is recorded as ${code(recordAs)}`,
  ];
}

function describeHumanGate({ type, prompt, options, requirePerson, approves }: HumanGate): Cell {
  return [
    `A person is asked (${prose(type)})${prompt ? `: “${prose(prompt)}”` : ""}`,
    options.length > 0 && `Options: ${codes(options)}`,
    requirePerson && "The agent cannot relay the answer",
    approves && "A yes agrees to what the last run of the tests asked about",
  ];
}

function interruptRows(chart: Chart): Cell[][] {
  const sources = bypassSources(chart);
  const rows = Array.from(sources, ([target, leaves]): Cell[] => [
    [sources.size === 1 ? "Any unfinished state without a human gate" : codes(leaves)],
    [code(target)],
    ["Bypass: the agent keeps fetching the view and makes no transition"],
  ]);
  const { supervision } = chart.model;
  if (supervision) {
    const when = `Preemption: the sensors find the run unstable, given the task in ${code(supervision.task)}`;
    rows.push([["Any unfinished state"], [code(supervision.preemptTarget)], [when]]);
  }
  return rows;
}
