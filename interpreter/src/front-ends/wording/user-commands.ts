import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { commandFile } from "../hosts/package-files.ts";
import { shellWord } from "./run-id.ts";

export function foldersWith(program: string): string[] {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return folders.filter((dir) => ["", ".cmd", ".exe"].some((ending) => existsSync(join(dir, program + ending))));
}

/** npx and npm scripts put folders on the PATH that a person's terminal lacks. */
export const isOnPath = (program: string): boolean => foldersWith(program).some((dir) => !dir.includes("node_modules"));

/** Rewrites the `rsa …` commands in a message so that they run as written, for someone who may be in another worktree. */
export function withUserCommands(text: string, workspace: string, isElsewhere: boolean): string {
  return text.replace(/`(rsa|rsa-compile) ([^`\n]+)`/g, (_, name: string, rest: string) => {
    const isDependency = !isElsewhere && existsSync(join(workspace, "node_modules/.bin", name));
    const inFull = `node ${shellWord(join(dirname(commandFile()), name))}`;
    const program = isDependency ? `npx ${name}` : isOnPath(name) ? name : inFull;
    return `\`${program} ${rest}${isElsewhere && name === "rsa" ? ` --workspace ${shellWord(workspace)}` : ""}\``;
  });
}
