import type { Command } from "commander";
import { addAgentCommands } from "./agent-commands.ts";
import { addApproveCommand } from "./approve-command.ts";
import { addExportCommands } from "./export-commands.ts";
import { groupCommands } from "./help-groups.ts";
import { addHistoryCommands } from "./history-commands.ts";
import { addMigrateCommand } from "./migrate-command.ts";
import { addPurgeCommand } from "./purge-command.ts";
import { addReceiptCommand } from "./receipt-command.ts";
import { addRulesCommand } from "./rules-command.ts";
import { addSetupCommands } from "./setup-commands.ts";
import { addTestCommand } from "./test-command.ts";
import { addTickCommand } from "./tick-command.ts";
import { addVerifyCommand } from "./verify-command.ts";
import { addViewCommand } from "./view-command.ts";

/** Adds all commands but those that drive a run. */
export function addOtherCommands(program: Command): void {
  addApproveCommand(program);
  addTickCommand(program);
  addHistoryCommands(program);
  addTestCommand(program);
  addRulesCommand(program);
  addExportCommands(program);
  addVerifyCommand(program);
  addReceiptCommand(program);
  addMigrateCommand(program);
  addPurgeCommand(program);
  addAgentCommands(program);
  addSetupCommands(program);
  addViewCommand(program);
  groupCommands(program);
}
