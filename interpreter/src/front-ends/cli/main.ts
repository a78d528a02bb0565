import { RsaError, wordError } from "@rsa/schemas";
import { Command, CommanderError } from "commander";
import packageJson from "../../../../package.json" with { type: "json" };
import { printText } from "../wording/stdout.ts";
import { COMMAND_NAMES } from "../wording/step-names.ts";
import { printable } from "../wording/text.ts";
import { refuseExtraWords } from "./command.ts";
import { addRunCommands } from "./run-commands.ts";

const UNUSABLE = 2;

const program = new Command("rsa")
  .description(
    "Holds coding agents to skills. Start with `rsa install ship-change --enforce`, or write a skill with `rsa init NAME`.\n\nName a skill by its folder, or by its name in skills/, .claude/skills/ or .agents/skills/.",
  )
  .version(packageJson.version)
  .addHelpText("after", "\nExit codes: 0 all is well, 1 a refusal or a failed check, 2 unusable input.")
  .showHelpAfterError("Add --help to see the usage.")
  .configureOutput({ writeOut: printText })
  .allowExcessArguments()
  .hook("preAction", (_, command) => refuseExtraWords(command))
  .exitOverride();

addRunCommands(program);

/** An agent's commands start sooner without the others. */
async function parse(name: string | undefined): Promise<void> {
  if (!program.commands.some((command) => command.name() === name))
    (await import("./other-commands.ts")).addOtherCommands(program);
  await program.parseAsync();
}

function report(error: unknown): void {
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : UNUSABLE;
  if (error instanceof CommanderError) return;
  const isExpected = error instanceof RsaError || (error instanceof Error && "syscall" in error);
  console.error(isExpected ? `error: ${printable(wordError(error, COMMAND_NAMES))}` : error);
}

/** `name` is the first argument. */
export const main = (name: string | undefined): Promise<void> => parse(name).catch(report);
