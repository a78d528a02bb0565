import { RsaError } from "@rsa/schemas";
import { Command, Option } from "commander";
import packageJson from "../../../package.json" with { type: "json" };
import { FORMATS, type Options } from "./options.ts";
import { printError } from "./print.ts";
import { compilePaths } from "./run.ts";

const UNUSABLE = 2;

const command = new Command("rsa-compile")
  .description(
    "Checks skills. Beside each skill.yaml it writes a diagram, STATECHART.md, and a typed XState machine, skill.machine.ts.",
  )
  .argument("[path...]", "a skill folder, a skill.yaml, or a folder to search for skills (default: the current folder)")
  .option("--out <dir>", "write to <dir>/<skill folder's name>/")
  .option("--check", "write nothing, and fail if a generated file is out of date")
  .option("--strict", "fail on warnings too")
  .addOption(
    new Option("--against <ref>", "fail if a skill is weaker than it was at this git revision").conflicts("watch"),
  )
  .addOption(new Option("--format <format>", "how to report").choices(FORMATS).default("pretty"))
  .option("--witnesses", "for each transition, also print a run that takes it")
  .option("--svg", "also draw STATECHART.svg")
  .option("--watch", "compile again on each change")
  .version(packageJson.version)
  .addHelpText("after", "\nExit codes: 0 all is well, 1 a skill fails the check, 2 unusable input.")
  .showHelpAfterError("Run rsa-compile --help to see the options.")
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : UNUSABLE));

// A reader such as `head` may leave early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit();
});

command.parse();
compilePaths(command.args, command.opts<Options>()).catch((error: unknown) => {
  if (error instanceof RsaError) printError(error.message);
  else console.error(error);
  process.exit(UNUSABLE);
});
