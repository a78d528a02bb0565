import { type Command, InvalidArgumentError } from "commander";
import { addRunCommand, perform } from "./command.ts";
import { viewResult } from "./run-commands.ts";

type Renames = Record<string, string | null>;

function addRename(text: string, earlier: Renames = {}): Renames {
  const [, old, name] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  if (old === undefined || name === undefined) throw new InvalidArgumentError("Write it as OLD=NEW.");
  return { ...earlier, [old]: name };
}

interface Options {
  to?: string;
  state?: Record<string, string>;
  variable?: Renames;
  drop?: Renames;
}

export function addMigrateCommand(program: Command): void {
  addRunCommand(program, "migrate <skill>", "Move a run to the current version of its skill")
    .option("--to <path>", "move it to the skill in this folder")
    .option("--state <old=new>", "a state's new name or replacement; may be repeated", addRename)
    .option("--variable <old=new>", "a variable's new name; may be repeated", addRename)
    .option("--drop <variable>", "a variable to forget; may be repeated", (name, earlier?: Renames) => ({
      ...earlier,
      [name]: null,
    }))
    .action(
      perform<Options>(async ({ open, skill, options: { to = skill, state, variable, drop } }) => {
        const run = await (await open()).migrate(to, { states: state, variables: { ...variable, ...drop } });
        return viewResult(await run.view());
      }),
    );
}
