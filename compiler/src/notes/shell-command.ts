import { quote } from "../machine/model/wording.ts";
import type { ReadSkill } from "./rule.ts";

const SHELL_SYNTAX = /[\s|&;<>`$]/;

/** No shell reads a command, so a line that was written for one fails. */
export function shellCommand({ model, document }: ReadSkill): void {
  for (const { at, action } of model.states) {
    if (action?.task.kind !== "command") continue;
    const { command } = action.task;
    if (typeof command === "string" && SHELL_SYNTAX.test(command)) {
      const message = `All of ${quote(command)} is taken for the name of one program.`;
      document.complain({ code: "shell-command", message, at: `${at}/runtime_action/command` });
    }
  }
}
