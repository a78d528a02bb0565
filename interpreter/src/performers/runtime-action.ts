import type { ActionResult, Answer } from "@rsa/compiler/machine";
import { evaluate, heldToReturns, plainTestsResult, valueAt } from "@rsa/compiler/machine";
import { type ActionTask, type JsonObject, messageOf } from "@rsa/schemas";
import { type ActionPorts, type Attempt, executeCommand, OutOfResources } from "./command.ts";
import { redactOutput } from "./command-output.ts";
import { lookFor, readFiles } from "./file-actions.ts";
import { callFunction } from "./function.ts";

type ContextTask = Extract<ActionTask, { kind: "expression" | "json_schema" }>;

async function attempt(task: ActionTask, ports: ActionPorts): Promise<Attempt> {
  const { context } = ports;
  switch (task.kind) {
    case "command":
      return executeCommand(task, ports);
    case "tests":
      // It brings the parsers of test reports with it.
      return (await import("./tests/action.ts")).runTests(task, ports);
    case "function":
      return callFunction(task, ports);
    case "read":
      return readFiles(task, ports);
    case "path_exists":
      return lookFor(task, ports);
    default:
      return attemptOnContext(task, context);
  }
}

async function attemptOnContext(task: ContextTask, context: JsonObject): Promise<Attempt> {
  if (task.kind === "expression") {
    const result = evaluate(task.expression, { context });
    return "error" in result ? { passed: false, details: result } : { passed: result.value === true, details: {} };
  }
  const value = valueAt(context, task.value.replace(/^context\./, ""));
  const errors = (await import("./json-schema.ts")).schemaErrors(task.schema, value, task.value);
  return { passed: errors.length === 0, details: errors.length > 0 ? { errors } : {} };
}

/** Runs a state's action. */
export const performAction = (task: ActionTask, ports: ActionPorts): Promise<Answer<ActionResult>> =>
  resultOf(task, attempt(task, ports));

export const isComputed = (task: ActionTask): task is ContextTask =>
  task.kind === "expression" || task.kind === "json_schema";

/** The result, where the context alone settles it. */
export const computeAction = (task: ActionTask, context: JsonObject): Promise<Answer<ActionResult>> | undefined =>
  isComputed(task) ? resultOf(task, attemptOnContext(task, context)) : undefined;

/** Whatever goes wrong is a failure, unless the machine had no room to try. The answer is then an error. */
async function resultOf(task: ActionTask, attempted: Promise<Attempt>): Promise<Answer<ActionResult>> {
  try {
    const { passed, details, excerpt, proposal, reliesOn } = await attempted;
    const output = heldToReturns(task, { kind: task.kind, outcome: passed ? "success" : "failure", ...details });
    return { output, excerpt, proposal, reliesOn };
  } catch (error) {
    const message = redactOutput(messageOf(error));
    if (error instanceof OutOfResources) return { error: message };
    const plain = task.kind === "tests" ? plainTestsResult("failure") : {};
    return { output: { ...plain, kind: task.kind, outcome: "failure", error: message } };
  }
}
