// The settings of a user, a team or an administrator that undo ours.

import { join, resolve } from "node:path";
import { orNothing } from "@rsa/schemas";
import { claudeHome, codexHome, copilotHome, geminiHome } from "../../../workspace/host-homes.ts";
import { HOSTS, type HostName } from "../hosts.ts";
import { SettingsFile } from "../settings/settings-file.ts";
import { hookCommandsOf } from "./hook-entries.ts";
import { CLAUDE_SETTINGS, type ProjectSettings } from "./project-settings.ts";
import { entryPath, SERVER_NAME } from "./server-entry.ts";

interface Switch {
  /** A dotted path. */
  key: string;
  /** Whether this value switches something of ours off. `hooks` are the commands of our hooks. */
  isOff(value: unknown, hooks: string[]): boolean;
  /** Set for a list that counts in every file. Of any other setting, only the first that is found counts. */
  isMerged?: true;
}

const hooksOffIf = (key: string, off: boolean): Switch => ({
  key,
  isOff: (value, hooks) => hooks.length > 0 && value === off,
});

const offIfListed = (key: string, ...names: string[]): Switch => ({
  key,
  isOff: (value, hooks) => [value].flat().some((one) => [...names, ...hooks].includes(one as string)),
  isMerged: true,
});

const SWITCHES: Partial<Record<HostName, Switch[]>> = {
  claude: [
    hooksOffIf("disableAllHooks", true),
    hooksOffIf("allowManagedHooksOnly", true),
    offIfListed("disabledMcpjsonServers", SERVER_NAME),
    offIfListed("permissions.deny", `mcp__${SERVER_NAME}`, `mcp__${SERVER_NAME}__*`, "mcp__*"),
  ],
  codex: [
    hooksOffIf("features.hooks", false),
    hooksOffIf("features.codex_hooks", false),
    hooksOffIf("allow_managed_hooks_only", true),
  ],
  gemini: [
    hooksOffIf("hooksConfig.enabled", false),
    offIfListed("hooksConfig.disabled"),
    offIfListed("mcp.excluded", SERVER_NAME),
    { key: "mcp.allowed", isOff: (value) => Array.isArray(value) && value.length > 0 && !value.includes(SERVER_NAME) },
  ],
  copilot: [hooksOffIf("disableAllHooks", true), offIfListed("disabledMcpServers", SERVER_NAME)],
};

/** Returns the folder of an administrator's settings. */
const systemFolder = (unix: string, name: string, windows: string): string =>
  process.platform === "darwin"
    ? `/Library/Application Support/${name}`
    : process.platform === "win32"
      ? `C:\\${windows}`
      : `/etc/${unix}`;

/** Returns the files that a host reads, the strongest first. A relative path is the project's. */
function filesOf(host: HostName): string[] {
  const { settings } = HOSTS[host];
  const claude = [CLAUDE_SETTINGS.local, CLAUDE_SETTINGS.shared];
  const files: Partial<Record<HostName, string[]>> = {
    claude: [
      join(systemFolder("claude-code", "ClaudeCode", "Program Files\\ClaudeCode"), "managed-settings.json"),
      ...claude,
      join(claudeHome(), "settings.json"),
    ],
    codex: ["/etc/codex/requirements.toml", settings, join(codexHome(), "config.toml")],
    gemini: [
      join(systemFolder("gemini-cli", "GeminiCli", "ProgramData\\gemini-cli"), "settings.json"),
      settings,
      join(geminiHome(), "settings.json"),
    ],
    copilot: [
      ".github/hooks/rsa.json",
      ".github/copilot/settings.local.json",
      ".github/copilot/settings.json",
      ...["settings.json", "config.json"].map((name) => join(copilotHome(), name)),
    ],
  };
  return files[host] ?? [];
}

/** Returns a sentence for each setting that switches our server or our hooks off. */
export function switchedOff(project: ProjectSettings, host: HostName): string[] {
  const { settings } = HOSTS[host];
  const hooks = hookCommandsOf(project, host);
  const entry = Object(project.file(settings).get(...entryPath(host)));
  const found = (SWITCHES[host] ?? []).flatMap(({ key, isOff, isMerged }) =>
    filesOf(host)
      // A host's own files are not ours to find fault with.
      .map((name) => ({
        name,
        value: orNothing(() => new SettingsFile(resolve(project.workspace, name)).get(...key.split("."))),
      }))
      .filter(({ value }) => value !== undefined)
      .slice(0, isMerged ? undefined : 1)
      .filter(({ value }) => isOff(value, hooks))
      .map(({ name }) => `${name} switches rsa off with "${key}", so nothing is enforced. Change that setting.`),
  );
  const isOff = entry.enabled === false || entry.disabled === true;
  return [
    ...(isOff
      ? [`${settings} has the server switched off. Remove its "${entry.disabled ? "disabled" : "enabled"}".`]
      : []),
    ...found,
  ];
}
