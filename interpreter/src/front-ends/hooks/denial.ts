import type { Head } from "../../history/head.ts";
import { contractsOf } from "../../views/contracts.ts";
import { commandOn } from "../wording/run-id.ts";
import { withUserCommands } from "../wording/user-commands.ts";

/** It leaves the prompt out, which the agent has, and which is slow to fill in. */
export function reasonToDeny(tool: string, tools: string[], head: Head, workspace: string): string {
  const { state, project, supervised, tree } = head.checkpoint;
  const contracts = supervised?.output === "contain" ? [] : contractsOf(head.model, state, project);
  const wayOut = `If the user has dropped this task, reactive_reset or ${commandOn(head, "reset")} ends the run.`;
  return [
    `${head.skill} is in ${state}, which does not allow ${tool}. It allows ${tools.join(", ") || "only reading"}.`,
    contracts.length > 0 ? "Finish this state, and send one of its open signals:" : "It has no open signal.",
    ...contracts.map((line) => `  ${line}`),
    withUserCommands(wayOut, workspace, tree !== undefined),
  ].join("\n");
}
