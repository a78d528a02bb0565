// A run that passed with another test command than the project's shows nothing about the project.

import { redact } from "@rsa/adapters/redact";
import { readSettings } from "@rsa/adapters/settings";
import { chartOf, commandLine } from "@rsa/compiler/machine";
import type { Model, StatePath } from "@rsa/schemas";
import { redactOutput } from "../../performers/command-output.ts";
import { findTestCommand } from "../../performers/tests/find-command.ts";
import { readProjectFiles } from "../../performers/tests/project-files.ts";
import { listIn } from "../../workspace/project.ts";

/** `ran` has the words that each state's action last ran, as they were recorded. */
export async function commandsFault(
  model: Model,
  ran: Map<StatePath, string[]>,
  checkout: string,
): Promise<string | undefined> {
  const shown = (words: string[]): string => commandLine(redact(words.map(redactOutput)) as string[]);
  for (const [state, words] of ran) {
    const task = chartOf(model).state(state).action?.task;
    const list =
      task?.kind === "command" && typeof task.command === "object" && "use" in task.command ? task.command : undefined;
    if (!list && task?.kind !== "tests") continue;
    const settings = readSettings(checkout);
    const own = list
      ? listIn(settings, "commands", list)
      : (settings.commands?.test ?? findTestCommand(await readProjectFiles(checkout)));
    // The skill's own arguments follow the project's words.
    const used = task?.kind === "command" && task.args.length > 0 ? words.slice(0, own?.length) : words;
    if (!own || shown(own) !== shown(used))
      return `In ${state} the run used \`${shown(words)}\`, and this checkout has ${own ? `\`${shown(own)}\`` : "no such command"}. Commit the settings, or run again with the project's.`;
  }
  return undefined;
}
