// The paths that an action takes and the value that it gives, as far as a machine, a checker or a diagram knows them.

import type { ActionTask, Computed, Json, SkillFile, ValueForm } from "@rsa/schemas";

/** Returns the form of the `value` that a task gives when it succeeds, if it reads one from a file or from output. */
const formOf = (task: ActionTask): ValueForm | undefined =>
  task.kind === "read" ? task.as : task.kind === "command" ? task.stdout : undefined;

const FORMS: Record<ValueForm, { type: string; noun: string; example: Json; fits(value: Json): boolean }> = {
  text: { type: "string", noun: "a text", example: "text", fits: (value) => typeof value === "string" },
  lines: {
    type: "string[]",
    noun: "a list of lines",
    example: ["text"],
    fits: (value) => Array.isArray(value) && value.every((line) => typeof line === "string"),
  },
  json: { type: "unknown", noun: "what it holds as JSON", example: {}, fits: () => true },
  yaml: { type: "unknown", noun: "what it holds as YAML", example: {}, fits: () => true },
};

/** Returns what is known of a task's `value`: its type in TypeScript and in words, an example, and a test. */
export function valueRuleOf(task: ActionTask): (typeof FORMS)[ValueForm] | undefined {
  const form = formOf(task);
  return form && FORMS[form];
}

export const describeData = (data: string | Computed | SkillFile): string =>
  typeof data === "string" ? data : "from" in data ? `{${data.from.source}}` : `{the skill's ${data.skillFile}}`;

/** Returns the files of the skill that a task uses. */
export function skillFilesOf(task: ActionTask): string[] {
  const words = task.kind === "command" ? [task.command, ...task.args] : [];
  return words.flatMap((word) => (typeof word === "object" && "skillFile" in word ? word.skillFile : []));
}

/** Returns what a generated module's `ActionTask` needs beyond plain commands and paths, each only if it is used. */
export function dataTypesOf(tasks: ActionTask[]): Record<"file" | "cwd" | "path" | "output" | "read", string> {
  const ifAny = (has: (task: ActionTask) => unknown, text: string): string => (tasks.some(has) ? text : "");
  const computed = " | { from: ParsedExpression }";
  return {
    file: ifAny((task) => skillFilesOf(task).length > 0, " | { skillFile: string }"),
    cwd: ifAny((task) => "cwd" in task && typeof task.cwd === "object", computed),
    path: ifAny((task) => task.kind === "path_exists" && typeof task.path === "object", computed),
    output: ifAny(
      (task) => task.kind === "command" && (task.stdout ?? task.wholeOutput),
      ';\n    stdout?: "text" | "lines" | "json"; match?: string; wholeOutput?: true',
    ),
    read: ifAny(
      (task) => task.kind === "read",
      `\n  | { kind: "read"; path: string${computed}; as: "text" | "lines" | "json" | "yaml"; match?: string }`,
    ),
  };
}
