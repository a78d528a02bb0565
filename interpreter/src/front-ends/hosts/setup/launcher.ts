import { existsSync } from "node:fs";
import { join, win32 } from "node:path";
import { realPath } from "@rsa/compiler/node";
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
  isShared: boolean;
}

function sharedCommand(workspace: string): string[] {
  const isDependency = foldersUpFrom(workspace).some((dir) => existsSync(join(dir, "node_modules", PACKAGE_NAME)));
  if (isDependency) return ["node", "-e", LOAD_PACKAGE];
  if (isOnPath("rsa")) return ["rsa"];
  throw new RsaError(
    "not-configured",
    `Shared settings hold no path, so the project has to have the package. Add ${PACKAGE_NAME} to its devDependencies or install it globally, and install again.`,
  );
}

/** Returns the first of these paths that leads to the same file. They outlast an upgrade, and the real path does not. */
const lasting = (file: string, ...paths: string[]): string =>
  paths.find((path) => realPath(path) === realPath(file)) ?? file;

/** Homebrew deletes `Cellar/node/VERSION` at an upgrade, and keeps `opt/node` leading to the present one. */
export const lastingNode = (node: string): string =>
  lasting(node, node.replace(/\/Cellar\/([^/]+)\/[^/]+\//, "/opt/$1/"));

/** pnpm has the version in the name of the package's real folder. */
const lastingCommand = (workspace: string): string =>
  lasting(commandFile(), join(workspace, "node_modules", PACKAGE_NAME, "dist/bin/rsa.js"));

/** A host need not start a server in the project, nor with the user's PATH, and SQLite is built for this very Node. */
export function launcherFor(workspace: string, host: HostName, isShared: boolean): Launcher {
  const rsa = isShared ? sharedCommand(workspace) : [lastingNode(process.execPath), lastingCommand(workspace)];
  const where = isShared ? ["--host", host] : ["--workspace", workspace];
  return { server: [...rsa, "mcp", ...where], hook: [...rsa, "hook", host], isShared };
}

/** A plugin is copied to each user's cache, and serves any project, so it can only rely on the PATH. */
export const pluginLauncher = (host: HostName): Launcher => ({
  server: ["rsa", "mcp", "--host", host],
  hook: ["rsa", "hook", host],
  isShared: true,
});

/** Whether `rsa install` wrote a server's command, on this machine or another, and in which form. */
export function formOf(words: unknown[]): "shared" | "local" | undefined {
  const [, first, second, third] = words.map(String);
  if (second === LOAD_PACKAGE || (words[0] === "rsa" && first === "mcp" && second === "--host")) return "shared";
  const isOurFile = first !== undefined && win32.isAbsolute(first) && /[\\/]rsa\.js$/.test(first);
  const isAsWritten = words.filter((word) => word !== "--sandbox").length === 5 && third === "--workspace";
  return isOurFile && isAsWritten ? "local" : undefined;
}

const NOT_STARTED = JSON.stringify({
  systemMessage: "rsa enforces nothing, since its hook could not start. Run rsa doctor.",
});

/** PowerShell also takes typographic quotes for quotes. */
const powerShellWord = (word: string): string => `'${word.replace(/['\u2018-\u201b]/g, "$&$&")}'`;

/** Whether the hosts run this machine's own hooks in PowerShell. */
export const hasPowerShellHooks = (): boolean => process.platform === "win32";

/** Returns a command line for the shell in which this machine's hosts run hooks. */
export const hookLine = (words: string[]): string =>
  hasPowerShellHooks() ? `& ${words.map(powerShellWord).join(" ")}` : words.map(shellWord).join(" ");

/**
 * A hook cannot start once Node or the package has moved, and some hosts then deny the tool. So the command succeeds
 * anyway. Cursor is the reverse: it lets a tool run after a failure, but not after a success without its own answer.
 * A team's command means the same in `sh` and in PowerShell. One machine's also tells the user of the failure.
 */
export function hookCommand({ hook, isShared }: Launcher): string {
  const line = isShared ? hook.map((word) => (word === LOAD_PACKAGE ? `"${word}"` : word)).join(" ") : hookLine(hook);
  if (hook.at(-1) === "cursor") return line;
  if (isShared) return `${line}; exit 0`;
  return hasPowerShellHooks()
    ? `${line}; if (-not $?) { echo '${NOT_STARTED}' }; exit 0`
    : `${line} || echo '${NOT_STARTED}'`;
}

export const isHookCommand = (command: unknown): command is string =>
  typeof command === "string" &&
  /rsa.* '?hook'? '?(cursor'?$|[a-z]+'?( \|\| exit 0$|; exit 0$| \|\| echo '\{"systemMessage|; if \(-not ))/.test(
    command,
  );
