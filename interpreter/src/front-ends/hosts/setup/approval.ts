import { HOSTS, type HostName } from "../hosts.ts";
import type { Path } from "../settings/format.ts";
import type { SettingsFile } from "../settings/settings-file.ts";
import { CLAUDE_SETTINGS, type ProjectSettings } from "./project-settings.ts";
import { entryPath, SERVER_NAME } from "./server-entry.ts";

/** Where the approval is a key of the server's entry, and so leaves with it. */
const IN_ENTRY: Partial<Record<HostName, [string, unknown]>> = {
  codex: ["default_tools_approval_mode", "approve"],
  gemini: ["trust", true],
};

const CLAUDE_RULE: [Path, string] = [["permissions", "allow"], `mcp__${SERVER_NAME}`];
const CLAUDE_LISTS: [Path, string][] = [CLAUDE_RULE, [["enabledMcpjsonServers"], SERVER_NAME]];

const has = (file: SettingsFile, [path, item]: [Path, string]): boolean => file.list(...path).includes(item);

/** Whether the project approves our tools beforehand. Undefined on a host that has no such setting. */
export function isAllowed(project: ProjectSettings, host: HostName): boolean | undefined {
  if (host === "claude") return Object.values(CLAUDE_SETTINGS).some((name) => has(project.file(name), CLAUDE_RULE));
  const [key, value] = IN_ENTRY[host] ?? [];
  return key === undefined ? undefined : project.file(HOSTS[host].settings).get(...entryPath(host), key) === value;
}

export function allow(project: ProjectSettings, host: HostName, isShared: boolean): void {
  const [key, value] = IN_ENTRY[host] ?? [];
  if (key !== undefined) project.file(HOSTS[host].settings).set([...entryPath(host), key], value);
  if (host !== "claude") return;
  const file = project.file(CLAUDE_SETTINGS[isShared ? "shared" : "local"]);
  if (has(file, CLAUDE_RULE)) return;
  for (const [path, item] of CLAUDE_LISTS) {
    if (!file.list(...path).includes(item)) file.set([...path, file.list(...path).length], item);
  }
}

/** `allow` writes both of Claude Code's entries or neither, so one that stands alone is the user's. */
export function revoke(project: ProjectSettings, host: HostName): void {
  for (const name of host === "claude" ? Object.values(CLAUDE_SETTINGS) : []) {
    const file = project.file(name);
    if (!CLAUDE_LISTS.every((entry) => has(file, entry))) continue;
    for (const [path, item] of CLAUDE_LISTS) file.remove([...path, file.list(...path).indexOf(item)]);
  }
}
