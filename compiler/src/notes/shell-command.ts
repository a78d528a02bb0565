import { quote } from "../machine/model/wording.ts";
import type { ReadSkill } from "./rule.ts";

const SHELL_SYNTAX = /[\s|&;<>`$]/;
const OPERATORS: unknown[] = ["&&", "||", "|", ">", ">>", "<", "2>&1"];

/** No shell reads a command, so a line that was written for one fails, or does less than it says. */
export function shellCommand({ model, document }: ReadSkill): void {
  for (const { at, action } of model.states) {
    if (action?.task.kind !== "command") continue;
    const { command, args } = action.task;
    if (typeof command === "string" && SHELL_SYNTAX.test(command)) {
      const message = `All of ${quote(command)} is taken for the name of one program.`;
      document.complain({ code: "shell-command", message, at: `${at}/runtime_action/command` });
    }
    const index = args.findIndex((arg) => OPERATORS.includes(arg));
    if (index >= 0) {
      const message = `${quote(String(args[index]))} reaches the program as an argument, since no shell reads it.`;
      document.complain({ code: "shell-command", message, at: `${at}/runtime_action/args/${index}` });
    }
  }
}
