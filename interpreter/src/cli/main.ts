#!/usr/bin/env node
import { RsaError } from "@rsa/schemas";
import { Command, CommanderError } from "commander";
import packageJson from "../../../package.json" with { type: "json" };
import { printText } from "../stdout.ts";
import { printable } from "../views/text.ts";
import { addAgentCommands } from "./agent-commands.ts";
import { addExportCommands } from "./export-commands.ts";
import { groupCommands } from "./help-groups.ts";
import { addHistoryCommands } from "./history-commands.ts";
import { addMigrateCommand } from "./migrate-command.ts";
import { addPurgeCommand } from "./purge-command.ts";
import { addRunCommands } from "./run-commands.ts";
import { addSetupCommands } from "./setup-commands.ts";
import { addTestCommand } from "./test-command.ts";
import { addTickCommand } from "./tick-command.ts";
import { addViewCommand } from "./view-command.ts";

const UNUSABLE = 2;

const program = new Command("rsa")
  .description(
    "Runs reactive skills durably. <skill> is a folder, or a name in skills/, .claude/skills/ or .agents/skills/.",
  )
  .version(packageJson.version)
  .addHelpText("after", "\nExit codes: 0 done, 1 the answer is no, 2 the call or its input is unusable.")
  .showHelpAfterError("Add --help to see the usage.")
  .configureOutput({ writeOut: printText })
  .exitOverride();

addRunCommands(program);
addTickCommand(program);
addHistoryCommands(program);
addTestCommand(program);
addExportCommands(program);
addMigrateCommand(program);
addPurgeCommand(program);
addAgentCommands(program);
addSetupCommands(program);
addViewCommand(program);
groupCommands(program);

program.parseAsync().catch((error: unknown) => {
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : UNUSABLE;
  if (error instanceof CommanderError) return;
  const isExpected = error instanceof RsaError || (error instanceof Error && "syscall" in error);
  console.error(isExpected ? `error: ${printable(error.message)}` : error);
});
