import {
  type ActionTask,
  type Call,
  canonicalJson,
  isJsonObject,
  type Json,
  type JsonObject,
  type Model,
  type StatePath,
} from "@rsa/schemas";
import { valueRuleOf } from "../../machine/actors/action-data.ts";
import { type CallResult, type ChildResult, evaluateInputs, resultRule } from "../../machine/actors/call.ts";
import { type ActionResult, isExpectedExit } from "../../machine/actors/runtime-action.ts";
import { failureFlagsOf } from "../../machine/actors/tests.ts";
import { faultsOf } from "../../machine/lower/value-rules.ts";
import { chartOf } from "../../machine/model/chart.ts";
import { exampleOf } from "./examples.ts";

type Test = (value: Json) => boolean;

const isText: Test = (value) => typeof value === "string";
const isTexts: Test = (value) => Array.isArray(value) && value.length > 0 && value.every(isText);
const isCount: Test = (value) => Number.isInteger(value) && (value as number) >= 0;

/** What a real result of a task can hold beside its kind and its outcome. */
function detailsOf(task: ActionTask, succeeds: boolean): Record<string, Test> {
  const error: Test = (value) => !succeeds && isText(value);
  const given: Test = (value) => succeeds && !!valueRuleOf(task)?.fits(value);
  switch (task.kind) {
    case "command": {
      const code: Test = (value) =>
        value === null ? !succeeds : isCount(value) && isExpectedExit(task, value as number) === succeeds;
      return {
        error,
        value: given,
        exit_code: code,
        output: isText,
        log: isText,
        command: isTexts,
        duration_ms: isCount,
      };
    }
    case "tests": {
      const flags = Object.keys(failureFlagsOf(task)).map((flag) => [
        flag,
        (value: Json) => value === true && !succeeds,
      ]);
      const texts = { base: isText, tree: isText, log: isText, command: isTexts, notes: isTexts };
      const isFlag: Test = (value) => typeof value === "boolean";
      return { error, passed: isCount, fails_without_change: isFlag, ...texts, ...Object.fromEntries(flags) };
    }
    case "read":
      return { error, value: given };
    case "function":
      return {
        error,
        error_name: error,
        error_code: (value) => error(value) || (!succeeds && typeof value === "number"),
        error_status: (value) => error(value) || (!succeeds && typeof value === "number"),
        value: (value) => succeeds && (!task.returns || faultsOf("", value, task.returns).length === 0),
        value_error: (value) => succeeds !== (task.returns !== undefined) && isText(value),
      };
    case "path_exists":
      return {
        error,
        path: (value) => (typeof task.path === "string" ? value === task.path : isText(value)),
        exists: (value) => value === succeeds || (value === true && task.type !== "any"),
      };
    case "json_schema":
      return { error, errors: (value) => !succeeds && isTexts(value) };
    default:
      return { error };
  }
}

/** The plain result with other details, if the task can really end so. */
export function withDetails(task: ActionTask, plain: ActionResult, wanted: Json): ActionResult | undefined {
  if (!isJsonObject(wanted)) return undefined;
  const tests = new Map(Object.entries(detailsOf(task, plain.outcome === "success")));
  const isReal = ([key, value]: [string, Json]): boolean =>
    canonicalJson(plain[key]) === canonicalJson(value) || !!tests.get(key)?.(value);
  const value = task.kind === "function" && task.returns && "value" in plain && { value: exampleOf(task.returns) };
  return Object.entries(wanted).every(isReal)
    ? { ...plain, ...(task.kind === "command" && { output: "" }), ...value, ...wanted }
    : undefined;
}

/** The leaves in which a child may fail. One that somebody archives may be in any of them. */
export const failuresOf = (call: Call, child: Model): StatePath[] =>
  chartOf(child).leaves.flatMap(({ path }) => (call.succeedsIn.includes(path) ? [] : path));

/** How a call may end in this context. `wanted` is what `record_as` should then hold, and `endsIn` where a child succeeds. */
export function assumedChildren(
  call: Call,
  child: Model,
  context: JsonObject,
  {
    outcome,
    result: wanted,
    endsIn = call.succeedsIn,
  }: { outcome: CallResult["outcome"]; result?: Json; endsIn?: StatePath[] },
): CallResult | undefined {
  const inputs = evaluateInputs(call, context);
  const succeeds = outcome === "success";
  if (typeof inputs === "string") return succeeds || wanted ? undefined : { outcome, children: [], error: inputs };

  const states = succeeds ? endsIn : failuresOf(call, child).reverse();
  const count = succeeds ? inputs.length : 1;
  if (count > 0 && (inputs.length === 0 || states.length === 0)) return undefined;
  const rule = resultRule(child, states);
  const children =
    wanted === undefined ? Array.from({ length: count }, () => exampleOf(rule)) : call.forEach ? wanted : [wanted];
  const isReal =
    Array.isArray(children) &&
    children.length === count &&
    faultsOf("", children, { type: "array", items: rule }).length === 0;
  return isReal ? { outcome, children: children as ChildResult[] } : undefined;
}
