import {
  type ActionTask,
  isJsonObject,
  type Json,
  type JsonObject,
  type Model,
  type Node,
  type RuntimeAction,
  type StatePath,
} from "@rsa/schemas";
import { binary, literal } from "../guards/build.ts";
import { evaluate } from "../guards/evaluate.ts";
import { type Action, type Edge, IDLE, type NodeConfig } from "../lower/config.ts";
import { faultsOf, listFaults } from "../lower/value-rules.ts";
import { plainValueOf } from "../model/example-value.ts";
import { dataTypesOf, describeData, valueRuleOf } from "./action-data.ts";
import { type ActionInput, type ActorKind, PARSED_EXPRESSION } from "./kind.ts";

import { failureFlagsOf, plainTestsResult, TESTS_TASK_TYPE, TESTS_TYPES } from "./tests.ts";

export const OUTCOMES = ["success", "failure"] as const;

export type ActionResult = JsonObject & { kind: ActionTask["kind"]; outcome: (typeof OUTCOMES)[number] };

export type CommandTask = Extract<ActionTask, { kind: "command" }>;

/** Only as wide as the skill needs, so that an app which runs plain commands has no other case to handle. */
function typesOf({ states }: Model): string[] {
  const commands = states.flatMap(({ action }) => (action?.task.kind === "command" ? action.task : []));
  const ifAny = (has: (task: CommandTask) => boolean, text: string): string => (commands.some(has) ? text : "");
  const data = dataTypesOf(states.flatMap(({ action }) => action?.task ?? []));
  const project = ifAny(
    ({ command }) => typeof command === "object" && "use" in command,
    " | { use: string; default?: string[] }",
  );
  const computed = commands.some(({ args }) => args.some((arg) => typeof arg !== "string"));
  const args = computed ? `(string | { from: ParsedExpression }${data.file})[]` : "string[]";
  const codes = ifAny(({ expectExit }) => Array.isArray(expectExit), " | number[]");
  const gap = project || computed || codes ? "\n    " : " ";
  const names = new Set(states.flatMap(({ action }) => (action?.task.kind === "function" ? action.task.name : [])));
  const hasTests = states.some(({ action }) => action?.task.kind === "tests");
  const types = `export type ActionRequest = { task: ActionTask; context: SkillContext & Record<string, unknown>; state: string;
  key?: string };
export type ActionResult = { kind: string; outcome: "success" | "failure"; exit_code?: number | null;
  [detail: string]: unknown };
export type ActionTask =
  { kind: "command"; command: string${project}${data.file};${gap}args: ${args}; timeoutMs: number; cwd?: string${data.cwd};${gap}expectExit: "zero" | "nonzero"${codes}${data.output} }${data.read}
  | { kind: "path_exists"; path: string${data.path}; type: "file" | "directory" | "any" }
  | { kind: "json_schema"; value: string; schema: Record<string, unknown> }
  | { kind: "expression"; expression: ParsedExpression }${hasTests ? `\n  | ${TESTS_TASK_TYPE}` : ""}${names.size > 0 ? `\n  | { kind: "function"; name: keyof SkillActions; timeoutMs: number }` : ""};`;
  return [PARSED_EXPRESSION, types, ...(hasTests ? [TESTS_TYPES] : [])];
}

/** The substate in which a leaf's action runs. With `emits`, hooks' signals still get through. */
export function runningNode(
  leaf: StatePath,
  { task, onSuccess, onFailure, recordAs }: RuntimeAction,
  emits: boolean,
  postponed: Record<string, Edge[]>,
): NodeConfig {
  const resume: Action[] = Object.keys(postponed).length > 0 ? ["resumeDeferred"] : [];
  const params = { success: onSuccess, failure: onFailure, ...(recordAs === undefined ? {} : { recordAs }) };
  const guards = emits ? [{ type: "notSentBy", params: "hook" }] : [];
  return {
    tags: ["running"],
    invoke: {
      src: "runtimeAction",
      leaf,
      subject: { task },
      onDone: [{ target: IDLE, actions: [{ type: "reportOutcome", params }, ...resume], meta: { kind: "outcome" } }],
      onError: [{ target: IDLE, actions: resume, meta: { kind: "outcome" } }],
    },
    on: { ...postponed, "*": [{ guards, meta: { kind: "refuse", because: "busy" } }] },
  };
}

export const commandLine = (words: string[]): string =>
  words.map((word) => (/^[^\s"']+$/.test(word) ? word : JSON.stringify(word))).join(" ");

export const isExpectedExit = ({ expectExit }: CommandTask, code: number): boolean =>
  Array.isArray(expectExit) ? expectExit.includes(code) : (code === 0) === (expectExit === "zero");

export const describeExit = ({ expectExit }: CommandTask): string =>
  Array.isArray(expectExit) ? `the exit code ${expectExit.join(" or ")}` : `a ${expectExit} exit code`;

export function describeTask(task: ActionTask): [verb: string, subject: string] {
  switch (task.kind) {
    case "command": {
      const { command } = task;
      const wordOf = (word: CommandTask["args"][number]): string =>
        typeof word === "string" ? commandLine([word]) : describeData(word);
      const program =
        typeof command === "object" && "use" in command ? `the project's ${command.use} command` : wordOf(command);
      const args = task.args.map(wordOf);
      return ["runs", [program, ...args].join(" ")];
    }
    case "tests":
      return ["runs", task.expect === "pass" ? "the tests" : "the tests for a failure"];
    case "function":
      return ["calls", task.name];
    case "read":
      return ["reads", describeData(task.path)];
    case "path_exists":
      return ["looks for", describeData(task.path)];
    case "json_schema":
      return ["validates", task.value];
    case "expression":
      return ["evaluates", task.expression.source];
  }
}

/** When a task succeeds, where the context alone settles that. */
export function successOf(task: ActionTask): Node | undefined {
  return task.kind === "expression" ? binary(task.expression.ast, "===", literal(true)) : undefined;
}

/** A result with this outcome, if the task can have it in this context. */
export function assumedResult(
  task: ActionTask,
  outcome: ActionResult["outcome"],
  context: JsonObject,
): ActionResult | undefined {
  const [succeeds, ast] = [outcome === "success", successOf(task)];
  const computed = ast && evaluate({ ast }, { context });
  if (computed && ("value" in computed && computed.value) !== succeeds) return undefined;
  if (task.kind === "tests") return plainTestsResult(outcome);
  const value = succeeds ? valueRuleOf(task)?.example : undefined;
  const result: ActionResult = { kind: task.kind, outcome, ...(value !== undefined && { value }) };
  if (task.kind === "function") {
    if (!succeeds) return { ...result, name: task.name, error: "It failed." };
    return { ...result, name: task.name, ...(task.returns && { value: plainValueOf(task.returns) }) };
  }
  if (task.kind !== "command") return result;
  const listed = Array.isArray(task.expectExit) ? task.expectExit : [];
  const codes = [0, 1, ...listed, ...listed.map((code) => code + 1)];
  return { ...result, exit_code: codes.find((code) => isExpectedExit(task, code) === succeeds) ?? null };
}

/** Returns the failures of a `tests` action that a skill may treat apart, each with its flag and its label. */
function flaggedFailures(task: ActionTask): { flag: string; label: string; output: ActionResult }[] {
  const flags = Object.entries(task.kind === "tests" ? failureFlagsOf(task) : {});
  return flags.map(([flag, label]) => ({ flag, label, output: { ...plainTestsResult("failure"), [flag]: true } }));
}

/** Returns the result, or a failure in its place if its value breaks the function's `returns`. */
export function heldToReturns(task: ActionTask, result: ActionResult): ActionResult {
  if (task.kind !== "function" || !task.returns || result.outcome !== "success") return result;
  const fault = result.value_error ?? listFaults(faultsOf("value", result.value, task.returns));
  if (fault === "") return result;
  const error = `${task.name} returned a value that breaks its rule: ${String(fault).replace(/\.$/, "")}.`;
  return { kind: task.kind, outcome: "failure", name: task.name, error, value_error: fault };
}

/** A command's exit code settles its outcome, so a test may give either. */
function givenResult(value: Json, { task, context }: ActionInput<ActionTask>): ActionResult | undefined {
  const flagged = flaggedFailures(task).find(({ flag }) => flag === value);
  if (flagged) return flagged.output;
  const { outcome: said, ...details } = isJsonObject(value) ? value : { outcome: value };
  const { exit_code: code } = details as JsonObject;
  const byCode = task.kind === "command" && typeof code === "number" && OUTCOMES[isExpectedExit(task, code) ? 0 : 1];
  if (byCode && said !== undefined && said !== byCode) throw new Error(`The exit code ${code} is a ${byCode} here.`);
  const rule = "value" in details ? valueRuleOf(task) : undefined;
  if (rule && !rule.fits(details.value as Json)) throw new Error(`The value of this action is ${rule.noun}.`);
  const outcome = OUTCOMES.find((one) => one === (byCode || (said ?? (rule && "success"))));
  const assumed = outcome && assumedResult(task, outcome, context);
  const result = assumed && { ...assumed, ...details };
  return result && "value" in details ? heldToReturns(task, result) : result;
}

/** A leaf's `runtime_action`. It is owed work: its result opens a turn of its own, in the ledger and in a replay. */
export const runtimeAction: ActorKind<ActionInput<ActionTask>, ActionResult> = {
  types: { input: "ActionRequest", output: "ActionResult", declarations: typesOf },
  given: {
    key: "action",
    forms: ({ task }) => [
      ...OUTCOMES,
      ...flaggedFailures(task).map(({ flag }) => flag),
      task.kind === "command" ? "{exit_code: 2}" : "{outcome: success, …}",
      ...(valueRuleOf(task) ? ["{value: …}"] : []),
    ],
    read(value, input) {
      const output = givenResult(value, input);
      return output && { output };
    },
    write: ({ kind: _kind, duration_ms: _ms, log: _log, ...result }, inFull) =>
      inFull || (result.value !== undefined && _kind !== "function")
        ? result
        : (["needs_person", "still_failing"].find((flag) => result[flag] === true) ?? result.outcome),
  },
  outputs: () => OUTCOMES.map((outcome) => ({ outcome })),
  offer: ({ task, context }) => ({
    title: "How does the action end?",
    subjects: [describeTask(task).join(" ")],
    value: JSON.stringify(valueRuleOf(task)?.example),
    outcomes: [
      ...OUTCOMES.flatMap((outcome) => {
        const output = assumedResult(task, outcome, context);
        return output ? [{ label: outcome === "success" ? "Succeeds" : "Fails", answer: { output } }] : [];
      }),
      ...flaggedFailures(task).map(({ label, output }) => ({ label, answer: { output } })),
    ],
  }),
};
