import type { Command } from "commander";
import { addCommand, perform } from "./command.ts";

export function addReceiptCommand(program: Command): void {
  addCommand(program, "receipt [skill]", "Get a receipt for work that you did without an agent")
    .option("-m, --message <text>", "what the change does (default: the subjects of its commits)")
    .option("--base <ref>", "the branch that this one is stacked on")
    .option("--agree", "start no run: only ask about edited tests, and write your yes to a receipt")
    .action(
      perform<{ message?: string; base?: string; agree?: boolean }>(async ({ session, store, skill, options }) => {
        const { getReceipts } = await import("../receipts/get-receipts.ts");
        const { receipts, lines, isDone } = await getReceipts(session, store, { ...options, skill });
        return { data: { done: isDone, receipts, notices: lines }, text: () => lines.join("\n"), no: !isDone };
      }),
    );
}
