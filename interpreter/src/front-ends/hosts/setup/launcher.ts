import { existsSync } from "node:fs";
import { join, win32 } from "node:path";
import { RsaError } from "@rsa/schemas";
import { foldersUpFrom } from "../../../workspace/worktrees.ts";
import { shellWord } from "../../wording/step-names.ts";
import { isOnPath } from "../../wording/user-commands.ts";
import type { HostName } from "../hosts.ts";
import { commandFile, PACKAGE_NAME } from "../package-files.ts";

/** Node finds the package from any folder of the project, under npm and pnpm alike, and far sooner than npx. */
const LOAD_PACKAGE = `require('${PACKAGE_NAME}/cli')`;

/** How a host's settings start `rsa`. */
export interface Launcher {
  server: string[];
  hook: string[];
}

function sharedCommand(workspace: string): string[] {
  const isDependency = foldersUpFrom(workspace).some((dir) => existsSync(join(dir, "node_modules", PACKAGE_NAME)));
  if (isDependency) return ["node", "-e", LOAD_PACKAGE];
  if (isOnPath("rsa")) return ["rsa"];
  throw new RsaError(
    "not-configured",
    `Shared settings hold no path, so the project has to have the package. Add ${PACKAGE_NAME} to its devDependencies, and install again.`,
  );
}

/** A host need not start a server in the project, nor with the user's PATH, and SQLite is built for this very Node. */
export function launcherFor(workspace: string, host: HostName, isShared: boolean): Launcher {
  const rsa = isShared ? sharedCommand(workspace) : [process.execPath, commandFile()];
  const where = isShared ? ["--host", host] : ["--workspace", workspace];
  return { server: [...rsa, "mcp", ...where], hook: [...rsa, "hook", host] };
}

/** Whether `rsa install` wrote a server's command, on this machine or another, and in which form. */
export function formOf(words: unknown[]): "shared" | "local" | undefined {
  const [, first, second, third] = words.map(String);
  if (second === LOAD_PACKAGE || (words[0] === "rsa" && first === "mcp" && second === "--host")) return "shared";
  const isOurFile = first !== undefined && win32.isAbsolute(first) && /[\\/]rsa\.js$/.test(first);
  const isAsWritten = words.filter((word) => word !== "--sandbox").length === 5 && third === "--workspace";
  return isOurFile && isAsWritten ? "local" : undefined;
}

/** Some hosts deny the tool when a hook fails, as it does once Node or the package has moved. */
export const hookCommand = ({ hook }: Launcher): string =>
  `${hook.map((word) => (word === LOAD_PACKAGE ? `"${word}"` : shellWord(word))).join(" ")} || exit 0`;

export const isHookCommand = (command: unknown): command is string =>
  typeof command === "string" && /rsa.* hook [a-z]+ \|\| exit 0$/.test(command);
