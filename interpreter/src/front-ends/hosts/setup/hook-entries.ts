import type { HostName } from "../hosts.ts";
import type { Path } from "../settings/format.ts";
import type { SettingsFile } from "../settings/settings-file.ts";
import { hasPowerShellHooks, hookCommand, hookLine, isHookCommand, type Launcher } from "./launcher.ts";
import plugin from "./opencode-plugin.js?raw";
import { CLAUDE_SETTINGS, type ProjectSettings } from "./project-settings.ts";

interface Hooks {
  files: { shared: string; local: string };
  /** Each event, with its matcher. Reading and the shell are never denied, so they do not pay for a hook. */
  events: Record<string, string | undefined>;
  /** Ten seconds, in the host's unit. */
  timeout: number;
  /** Set if an event lists handlers, and not groups of them. Such a file also has a version. */
  isFlat?: true;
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
  copilot: {
    files: one(".github/hooks/rsa.json"),
    events: { PreToolUse: undefined, ...TURNS },
    timeout: 10,
    isFlat: true,
  },
  cursor: {
    files: one(".cursor/hooks.json"),
    events: { preToolUse: "Write|Delete|WebFetch|WebSearch|MCP:.*", stop: undefined },
    timeout: 10,
    isFlat: true,
  },
};

const PLUGIN_FILE = ".opencode/plugins/rsa-statecharts.js";
const PLUGIN_COMMAND = /(?<=\.\.\.args\] = )\[.*\](?=;)/;

export interface Handler {
  file: SettingsFile;
  event: string;
  path: Path;
  command: string;
}

/** Our handlers in a host's settings, the last first.  */
export function handlersOf(project: ProjectSettings, host: HostName): Handler[] {
  const { files = {}, events = {}, isFlat } = HOOKS[host] ?? {};
  const handlers = [...new Set<string>(Object.values(files))].flatMap((name) => {
    const file = project.file(name);
    const pathsIn = (...path: Path): Path[] => file.list(...path).map((_, index) => [...path, index]);
    return Object.keys(events).flatMap((event) =>
      pathsIn("hooks", event)
        .flatMap((path) => (isFlat ? [path] : pathsIn(...path, "hooks")))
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
  return words ? [hookLine(JSON.parse(words))] : [];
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

/** Returns the events at which a host would pass our hooks by: all that lack one, and those whose matcher was narrowed. */
export function eventsMissed(project: ProjectSettings, host: HostName): string[] {
  const handlers = handlersOf(project, host);
  const covers = (handler: Handler, wanted: string | undefined): boolean => {
    const matcher = String(handler.file.get(...matcherPath(handler)) ?? "");
    return (
      ["", "*"].includes(matcher) || (wanted?.split("|").every((tool) => matcher.split("|").includes(tool)) ?? false)
    );
  };
  return Object.entries(HOOKS[host]?.events ?? {})
    .filter(([event, wanted]) => !handlers.some((handler) => handler.event === event && covers(handler, wanted)))
    .map(([event]) => event);
}

const matcherPath = ({ path }: Handler): Path => [...path.slice(0, 3), "matcher"];

/** Returns what each of a host's events gets in its settings. */
export function hookEntries(host: HostName, launcher: Launcher): [string, object][] {
  const { events = {}, timeout, isFlat } = HOOKS[host] ?? {};
  // Claude Code would take Git Bash, where there is one.
  const shell = host === "claude" && !launcher.isShared && hasPowerShellHooks() ? "powershell" : undefined;
  const handler = { type: "command", command: hookCommand(launcher), shell, timeout };
  return Object.entries(events).map(([event, matcher]) => [
    event,
    isFlat ? { ...handler, matcher } : { matcher, hooks: [handler] },
  ]);
}

export function addHooks(project: ProjectSettings, host: HostName, launcher: Launcher): void {
  if (host === "opencode")
    project.file(PLUGIN_FILE).text = plugin.replace(PLUGIN_COMMAND, () => JSON.stringify(launcher.hook));
  const hooks = HOOKS[host];
  if (!hooks) return;
  const file = project.file(hooks.files[launcher.isShared ? "shared" : "local"]);
  const missed = eventsMissed(project, host);
  const isStale = (handler: Handler): boolean =>
    handler.file !== file ||
    missed.includes(handler.event) ||
    (host === "claude" && handler.command !== hookCommand(launcher) && hasPowerShellHooks());
  for (const handler of handlersOf(project, host).filter(isStale)) drop(handler);
  for (const [event, entry] of hookEntries(host, launcher)) {
    const present = handlersOf(project, host).find((handler) => handler.event === event);
    if (present) file.set([...present.path, "command"], hookCommand(launcher));
    else file.set(["hooks", event, file.list("hooks", event).length], entry);
  }
  if (hooks.isFlat && file.get("version") === undefined) file.set(["version"], 1);
}

export function removeHooks(project: ProjectSettings, host: HostName): void {
  if (host === "opencode") project.file(PLUGIN_FILE).text = "";
  for (const handler of handlersOf(project, host)) {
    drop(handler);
    if (HOOKS[host]?.isFlat && handler.file.get("hooks") === undefined) handler.file.remove(["version"]);
  }
}
