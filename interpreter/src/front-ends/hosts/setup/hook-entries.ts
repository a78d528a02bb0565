import { shellWord } from "../../wording/step-names.ts";
import type { HostName } from "../hosts.ts";
import type { Path } from "../settings/format.ts";
import type { SettingsFile } from "../settings/settings-file.ts";
import { hookCommand, isHookCommand, type Launcher } from "./launcher.ts";
import plugin from "./opencode-plugin.js?raw";
import { CLAUDE_SETTINGS, type ProjectSettings } from "./project-settings.ts";

interface Hooks {
  files: { shared: string; local: string };
  /** Each event, with its matcher. Reading and the shell are never denied, so they do not pay for a hook. */
  events: Record<string, string | undefined>;
  /** Ten seconds, in the host's unit. */
  timeout: number;
}

const one = (file: string): Hooks["files"] => ({ shared: file, local: file });
const TURNS = { Stop: undefined, SessionStart: undefined };

const HOOKS: Partial<Record<HostName, Hooks>> = {
  claude: {
    files: CLAUDE_SETTINGS,
    events: { PreToolUse: "Edit|Write|NotebookEdit|WebFetch|WebSearch|mcp__.*", ...TURNS, SubagentStop: undefined },
    timeout: 10,
  },
  codex: {
    files: one(".codex/hooks.json"),
    events: { PreToolUse: "apply_patch|mcp__.*", ...TURNS, SubagentStop: undefined },
    timeout: 10,
  },
  gemini: {
    files: one(".gemini/settings.json"),
    events: {
      BeforeTool: "write_file|replace|web_fetch|google_web_search|mcp_.*",
      AfterAgent: undefined,
      SessionStart: undefined,
    },
    timeout: 10_000,
  },
  copilot: { files: one(".github/hooks/rsa.json"), events: { PreToolUse: undefined, ...TURNS }, timeout: 10 },
};

const PLUGIN_FILE = ".opencode/plugins/rsa-statecharts.js";
const PLUGIN_COMMAND = /(?<=\.\.\.args\] = )\[.*\](?=;)/;

export const hasHooks = (host: HostName): boolean => host === "opencode" || host in HOOKS;

export interface Handler {
  file: SettingsFile;
  event: string;
  path: Path;
  command: string;
}

/** Our handlers in a host's settings, the last first. Copilot lists handlers, and the others groups of them. */
export function handlersOf(project: ProjectSettings, host: HostName): Handler[] {
  const { files = {}, events = {} } = HOOKS[host] ?? {};
  const handlers = [...new Set<string>(Object.values(files))].flatMap((name) => {
    const file = project.file(name);
    const pathsIn = (...path: Path): Path[] => file.list(...path).map((_, index) => [...path, index]);
    return Object.keys(events).flatMap((event) =>
      pathsIn("hooks", event)
        .flatMap((path) => (host === "copilot" ? [path] : pathsIn(...path, "hooks")))
        .flatMap((path) => {
          const command = file.get(...path, "command");
          return isHookCommand(command) ? { file, event, path, command } : [];
        }),
    );
  });
  return handlers.reverse();
}

/** The shell commands that the host's hooks run. None if they are not installed. */
export function hookCommandsOf(project: ProjectSettings, host: HostName): string[] {
  if (host !== "opencode") return [...new Set(handlersOf(project, host).map(({ command }) => command))];
  const words = PLUGIN_COMMAND.exec(project.file(PLUGIN_FILE).text)?.[0];
  return words ? [(JSON.parse(words) as string[]).map(shellWord).join(" ")] : [];
}

/** Returns the names of the files that hold our hooks for a host. */
export function hookFilesOf(project: ProjectSettings, host: HostName): string[] {
  if (host === "opencode") return project.file(PLUGIN_FILE).text === "" ? [] : [PLUGIN_FILE];
  return [...new Set(handlersOf(project, host).map(({ file }) => file.name))];
}

function drop({ file, path }: Handler): void {
  const isAlone = path.length > 3 && file.list(...path.slice(0, -1)).length === 1;
  file.remove(isAlone ? path.slice(0, 3) : path);
}

export function addHooks(project: ProjectSettings, host: HostName, launcher: Launcher, isShared: boolean): void {
  if (host === "opencode")
    project.file(PLUGIN_FILE).text = plugin.replace(PLUGIN_COMMAND, () => JSON.stringify(launcher.hook));
  const hooks = HOOKS[host];
  if (!hooks) return;
  const file = project.file(hooks.files[isShared ? "shared" : "local"]);
  const handlers = handlersOf(project, host);
  for (const handler of handlers) if (handler.file !== file) drop(handler);
  const command = hookCommand(launcher);
  for (const [event, matcher] of Object.entries(hooks.events)) {
    const present = handlers.find((handler) => handler.file === file && handler.event === event);
    const handler = { type: "command", command, timeout: hooks.timeout };
    const end = ["hooks", event, file.list("hooks", event).length];
    if (present) file.set([...present.path, "command"], command);
    else file.set(end, host === "copilot" ? handler : { matcher, hooks: [handler] });
  }
  if (host === "copilot") file.set(["version"], 1);
}

export function removeHooks(project: ProjectSettings, host: HostName): void {
  if (host === "opencode") project.file(PLUGIN_FILE).text = "";
  for (const handler of handlersOf(project, host)) {
    drop(handler);
    if (host === "copilot" && handler.file.get("hooks") === undefined) handler.file.remove(["version"]);
  }
}
