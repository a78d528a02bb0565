import { type ActionTask, canonicalJson, type Json, type JsonObject } from "@rsa/schemas";
import { type ActionResult, isExpectedExit } from "../../actors/runtime-action.ts";

type Test = (value: Json) => boolean;

const isText: Test = (value) => typeof value === "string";
const isTexts: Test = (value) => Array.isArray(value) && value.length > 0 && value.every(isText);
const isCount: Test = (value) => Number.isInteger(value) && (value as number) >= 0;

/** What a real result of a task can hold beside its kind and its outcome. */
function detailsOf(task: ActionTask, succeeds: boolean): Record<string, Test> {
  const error: Test = (value) => !succeeds && isText(value);
  switch (task.kind) {
    case "command": {
      const code: Test = (value) =>
        value === null ? !succeeds : isCount(value) && isExpectedExit(task, value as number) === succeeds;
      return { error, exit_code: code, output: isText, log: isText, command: isTexts, duration_ms: isCount };
    }
    case "path_exists":
      return {
        error,
        path: (value) => value === task.path,
        exists: (value) => value === succeeds || (value === true && task.type !== "any"),
      };
    case "json_schema":
      return { error, errors: (value) => !succeeds && isTexts(value) };
    default:
      return { error };
  }
}

/** The plain result with other details, if the task can really end so. */
export function withDetails(task: ActionTask, plain: ActionResult, wanted: JsonObject): ActionResult | undefined {
  const tests = new Map(Object.entries(detailsOf(task, plain.outcome === "success")));
  const isReal = ([key, value]: [string, Json]): boolean =>
    canonicalJson(plain[key]) === canonicalJson(value) || !!tests.get(key)?.(value);
  return Object.entries(wanted).every(isReal) ? { ...plain, ...wanted } : undefined;
}
