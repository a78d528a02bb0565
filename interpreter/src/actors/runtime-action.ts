import { statSync } from "node:fs";
import type { ActionResult } from "@rsa/compiler/actors/runtime-action";
import { evaluate, valueAt } from "@rsa/compiler/guards/evaluate";
import { type ActionTask, type JsonObject, messageOf } from "@rsa/schemas";
import { resolveInside } from "../workspace/files.ts";
import { executeCommand } from "./command.ts";

async function attempt(
  task: ActionTask,
  context: JsonObject,
  workspace: string,
  lost: AbortSignal,
): Promise<{ passed: boolean; details: JsonObject }> {
  switch (task.kind) {
    case "command":
      return executeCommand(task, resolveInside(workspace, task.cwd ?? "."), lost);
    case "path_exists": {
      const found = statSync(resolveInside(workspace, task.path), { throwIfNoEntry: false });
      const passed =
        task.type === "file" ? found?.isFile() : task.type === "directory" ? found?.isDirectory() : !!found;
      return { passed: passed === true, details: { path: task.path, exists: !!found } };
    }
    case "expression": {
      const result = evaluate(task.expression, { context });
      return "error" in result ? { passed: false, details: result } : { passed: result.value === true, details: {} };
    }
    case "json_schema": {
      const value = valueAt(context, task.value.replace(/^context\./, ""));
      const errors = (await import("./json-schema.ts")).schemaErrors(task.schema, value, task.value);
      return { passed: errors.length === 0, details: errors.length > 0 ? { errors } : {} };
    }
  }
}

/** Runs a state's action. Whatever goes wrong is a failure. */
export async function performAction(
  task: ActionTask,
  context: JsonObject,
  workspace: string,
  lost: AbortSignal,
): Promise<ActionResult> {
  try {
    const { passed, details } = await attempt(task, context, workspace, lost);
    return { kind: task.kind, outcome: passed ? "success" : "failure", ...details };
  } catch (error) {
    return { kind: task.kind, outcome: "failure", error: messageOf(error) };
  }
}
