import type { Command } from "commander";

const SETTING_UP = "For setting up:";

/** Every command, by who uses it, in the order of `rsa --help`. */
const GROUPS: Record<string, string[]> = {
  "For an agent in a run:": [
    "bootloader",
    "invoke",
    "state",
    "emit",
    "evidence",
    "resume",
    "capabilities",
    "preflight",
  ],
  "For a person:": ["approve", "receipt", "view", "jobs", "events", "reset", "render"],
  "For a skill's author:": ["init", "validate", "inspect", "rules", "test", "replay", "fork"],
  "For a team or an operator:": ["stats", "export", "verify", "tick", "migrate", "purge"],
  [SETTING_UP]: ["install", "doctor", "uninstall", "mcp", "hook"],
};

/** Call this once all commands are added. */
export function groupCommands(program: Command): void {
  for (const [heading, names] of Object.entries(GROUPS))
    for (const command of program.commands) if (names.includes(command.name())) command.helpGroup(heading);
  program.commandsGroup(SETTING_UP).helpCommand("help [command]", "Show a command's arguments and flags");
  // With its operands beside each name, no room would be left for the descriptions in a terminal of 80 columns.
  program.configureHelp({ subcommandTerm: (command) => command.name() });

  // Commander lists groups and commands in the order of this array.
  const order = Object.values(GROUPS).flat();
  (program.commands as Command[]).sort((a, b) => order.indexOf(a.name()) - order.indexOf(b.name()));
}
