import { statSync } from "node:fs";
import type { Answer } from "@rsa/compiler/actors/kind";
import type { ActionResult } from "@rsa/compiler/actors/runtime-action";
import { evaluate, valueAt } from "@rsa/compiler/guards/evaluate";
import { type ActionTask, messageOf } from "@rsa/schemas";
import { resolveInside } from "../workspace/files.ts";
import { type ActionPorts, type Attempt, executeCommand } from "./command.ts";

async function attempt(task: ActionTask, ports: ActionPorts): Promise<Attempt> {
  const { context, folder } = ports;
  switch (task.kind) {
    case "command":
      return executeCommand(task, ports);
    case "function":
      return (await import("./function.ts")).callFunction(task, ports);
    case "path_exists": {
      const found = statSync(resolveInside(folder, task.path), { throwIfNoEntry: false });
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
export async function performAction(task: ActionTask, ports: ActionPorts): Promise<Answer<ActionResult>> {
  try {
    const { passed, details, excerpt } = await attempt(task, ports);
    return { output: { kind: task.kind, outcome: passed ? "success" : "failure", ...details }, excerpt };
  } catch (error) {
    return { output: { kind: task.kind, outcome: "failure", error: messageOf(error) } };
  }
}
