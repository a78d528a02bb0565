import type { ActionTask, JsonObject, Node, RuntimeAction, StatePath } from "@rsa/schemas";
import { IDLE, type NodeConfig } from "../3-lower/config.ts";
import { binary, literal } from "../guards/build.ts";
import { evaluate } from "../guards/evaluate.ts";
import { type ActionInput, type ActorKind, PARSED_EXPRESSION } from "./kind.ts";

export const OUTCOMES = ["success", "failure"] as const;

export type ActionResult = JsonObject & { kind: ActionTask["kind"]; outcome: (typeof OUTCOMES)[number] };

const TYPES = `export type ActionRequest = { task: ActionTask; context: Record<string, unknown>; state: string };
export type ActionResult = { kind: string; outcome: "success" | "failure"; exit_code?: number | null;
  [detail: string]: unknown };
export type ActionTask =
  { kind: "command"; command: string; args: string[]; timeoutMs: number; cwd?: string; expectExit: "zero" | "nonzero" }
  | { kind: "path_exists"; path: string; type: "file" | "directory" | "any" }
  | { kind: "json_schema"; value: string; schema: Record<string, unknown> }
  | { kind: "expression"; expression: ParsedExpression };`;

/** The substate in which a leaf's action runs. With `emits`, hooks' signals still get through. */
export function runningNode(
  leaf: StatePath,
  { task, onSuccess, onFailure, recordAs }: RuntimeAction,
  emits: boolean,
): NodeConfig {
  const params = { success: onSuccess, failure: onFailure, ...(recordAs === undefined ? {} : { recordAs }) };
  const guards = emits ? [{ type: "notSentBy", params: "hook" }] : [];
  return {
    tags: ["running"],
    invoke: {
      src: "runtimeAction",
      leaf,
      subject: { task },
      onDone: [{ target: IDLE, actions: [{ type: "reportOutcome", params }], meta: { kind: "outcome" } }],
      onError: [{ target: IDLE, meta: { kind: "outcome" } }],
    },
    on: { "*": [{ guards, meta: { kind: "refuse", because: "busy" } }] },
  };
}

export function describeTask(task: ActionTask): [verb: string, subject: string] {
  switch (task.kind) {
    case "command": {
      const words = [task.command, ...task.args].map((word) => (/^[^\s"']+$/.test(word) ? word : JSON.stringify(word)));
      return ["runs", words.join(" ")];
    }
    case "path_exists":
      return ["looks for", task.path];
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
  const result: ActionResult = { kind: task.kind, outcome };
  return task.kind === "command" ? { ...result, exit_code: succeeds === (task.expectExit === "zero") ? 0 : 1 } : result;
}

/** A leaf's `runtime_action`. It is owed work: its result opens a turn of its own, in the ledger and in a replay. */
export const runtimeAction: ActorKind<ActionInput<ActionTask>, ActionResult> = {
  types: { input: "ActionRequest", output: "ActionResult", declarations: [PARSED_EXPRESSION, TYPES] },
  outputs: () => OUTCOMES.map((outcome) => ({ outcome })),
  offer: ({ task, context }) => ({
    title: "How does the action end?",
    subjects: [describeTask(task).join(" ")],
    outcomes: OUTCOMES.flatMap((outcome) => {
      const output = assumedResult(task, outcome, context);
      return output ? [{ label: outcome === "success" ? "Succeeds" : "Fails", answer: { output } }] : [];
    }),
  }),
};
