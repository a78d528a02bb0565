import { stepOn } from "@rsa/schemas";
import type { Head } from "../../history/head.ts";
import { contractsOf } from "../../views/contracts.ts";
import { userCommandNames } from "../wording/user-commands.ts";

/** It leaves the prompt out, which the agent has, and which is slow to fill in. */
export function reasonToDeny(tool: string, tools: string[], head: Head, workspace: string): string {
  const { state, project, supervised, tree } = head.checkpoint;
  const contracts = supervised?.output === "contain" ? [] : contractsOf(head.model, state, project);
  const reset = userCommandNames(workspace, tree !== undefined)(stepOn(head, "reset"));
  return [
    `${head.skill} is in ${state}, which does not allow ${tool}. It allows ${tools.join(", ") || "only reading"}.`,
    contracts.length > 0 ? "Finish this state, and send one of its open signals:" : "It has no open signal.",
    ...contracts.map((line) => `  ${line}`),
    `If the user has dropped this task, reactive_reset or ${reset} ends the run.`,
  ].join("\n");
}
