// What a module has for a skill's `function` actions: their types, and the actor that calls them in memory.

import type { ActionTask, Model, RuntimeAction } from "@rsa/schemas";
import { valueRuleOf } from "../machine/actors/action-data.ts";
import { machineId } from "../machine/lower/targets.ts";
import { block, Code, literal, memberName, quote, SOFT } from "./literals.ts";
import { printArrow } from "./rules.ts";
import { typeOfRule } from "./value-types.ts";

type FunctionTask = Extract<ActionTask, { kind: "function" }>;

export const functionsOf = ({ states }: Model): FunctionTask[] =>
  states.flatMap(({ action }) => (action?.task.kind === "function" ? action.task : []));

/** The type of what `record_as` holds. */
export function resultTypeOf({ task }: RuntimeAction): string {
  if (task.kind === "function" && task.returns) return `FunctionResult<${typeOfRule(task.returns)}>`;
  const value = valueRuleOf(task);
  if (value) return `ActionResult & { value?: ${value.type} }`;
  return task.kind === "tests" ? "TestsResult" : "ActionResult";
}

const RESULT = `export type FunctionResult<Value> = ActionResult &
  ({ outcome: "success"; value: Value } | { outcome: "failure"; value?: undefined; error: string });`;

export function printFunctions(model: Model, used: Set<string>): string {
  const tasks = functionsOf(model);
  if (tasks.length === 0) return "";
  used.add("callerOf");
  const members = [...new Set(tasks.map(({ name }) => name))].map((name) => {
    const rules = tasks.flatMap((task) => (task.name === name && task.returns ? task.returns : []));
    const values = [...new Set(rules.map(typeOfRule))];
    const value = values.length > 1 ? values.map((one) => `(${one})`).join(`${SOFT}& `) : values[0];
    return `${memberName(name)}: (call: FunctionCall) => ${value ? `Returned<${value}>` : "unknown"}`;
  });
  const tests = model.states.flatMap(({ path, action }) =>
    action?.task.kind === "expression" ? [[path, new Code(printArrow(action.task.expression.ast, used))]] : [],
  );
  const typed = tasks.some(({ returns }) => returns)
    ? `${RESULT}\nexport type Returned<Value> = Value | Promise<Value>;\n`
    : "";
  return `${typed}export type FunctionCall = { context: SkillContext; skill: string; runId: string; key: string; signal: AbortSignal };
/** For \`createInterpreter({ actions })\`, and for \`actionActor\`. */
export type SkillActions = ${block("{", members, "}", ";")};

/** The \`runtimeAction\` actor that calls these functions. \`otherwise\` performs commands and other such actions. */
export function actionActor(actions: SkillActions, options: { runId?: string;
  otherwise?: (request: ActionRequest, signal: AbortSignal) => ActionResult | Promise<ActionResult> } = {},
): XState.PromiseActorLogic<ActionResult, ActionRequest> {
  const tests: Record<string, (scope: Data) => unknown> = ${literal(Object.fromEntries(tests))};
  return callerOf(actions, { ...options, skill: ${quote(machineId(model.name))} }, tests);
}`;
}
