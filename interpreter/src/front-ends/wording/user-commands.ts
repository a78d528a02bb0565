import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import type { StepNames } from "@rsa/schemas";
import { commandFile } from "../hosts/package-files.ts";
import { commandNames, shellWord } from "./step-names.ts";

export function foldersWith(program: string): string[] {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return folders.filter((dir) => ["", ".cmd", ".exe"].some((ending) => existsSync(join(dir, program + ending))));
}

/** npx and npm scripts put folders on the PATH that a person's terminal lacks. */
export const isOnPath = (program: string): boolean => foldersWith(program).some((dir) => !dir.includes("node_modules"));

/** Returns a command line that runs as written in a person's terminal, which may be in another worktree. */
export function userCommand(
  name: "rsa" | "rsa-compile",
  words: string,
  workspace: string,
  isElsewhere = false,
): string {
  const isDependency = !isElsewhere && existsSync(join(workspace, "node_modules/.bin", name));
  const inFull = `node ${shellWord(join(dirname(commandFile()), name))}`;
  // On the registry these names are strangers', which npx would fetch when run from another folder.
  const program = isDependency ? `npx --no -- ${name}` : isOnPath(name) ? name : inFull;
  return `${program} ${words}${isElsewhere ? ` --workspace ${shellWord(workspace)}` : ""}`;
}

/** Names steps as such commands. */
export const userCommandNames = (workspace: string, isElsewhere: boolean): StepNames =>
  commandNames((words) => userCommand("rsa", words, workspace, isElsewhere));
