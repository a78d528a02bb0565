import type { HostName } from "../hosts.ts";
import type { Path } from "../settings/format.ts";
import type { SettingsFile } from "../settings/settings-file.ts";
import type { Launcher } from "./launcher.ts";

/** What the server is called in a host's settings. */
export const SERVER_NAME = "rsa";

/** One signal may set off several commands of 600 s each. */
export const CALL_SECONDS = 3600;

/** What an entry gets beside its command, unless the user has set it. On the other hosts progress keeps a call alive. */
const DEFAULTS: Partial<Record<HostName, object>> = {
  codex: { tool_timeout_sec: CALL_SECONDS },
  gemini: { timeout: CALL_SECONDS * 1000 },
  opencode: { type: "local" },
};

/** Codex takes its first step without a slow server. `required` would wait too, but stop Codex once the server is broken. */
const GRACE = { key: "mcp_optional_startup_grace_ms", value: 9900 };

export const entryPath = (host: HostName): Path => [
  host === "codex" ? "mcp_servers" : host === "opencode" ? "mcp" : "mcpServers",
  SERVER_NAME,
];

/** The words of the entry's command: none for a remote server, and undefined if there is no entry. */
export function serverCommand(file: SettingsFile, host: HostName): unknown[] | undefined {
  const [command, args, url] = ["command", "args", "url"].map((key) => file.get(...entryPath(host), key));
  if (command === undefined) return url === undefined ? undefined : [];
  return [command, args ?? []].flat();
}

export function addServer(file: SettingsFile, host: HostName, { server }: Launcher, isAllowed: boolean): void {
  const path = entryPath(host);
  const [command, ...args] = host === "codex" && isAllowed ? [...server, "--sandbox"] : server;
  const launch = host === "opencode" ? { command: server } : { command, args };
  const missing = Object.entries(DEFAULTS[host] ?? {}).filter(([key]) => file.get(...path, key) === undefined);
  const members = [...Object.entries(launch), ...missing];
  if (host !== "codex" && file.get(...path) === undefined) file.set(path, Object.fromEntries(members));
  for (const [key, value] of members) file.set([...path, key], value);
  if (host === "codex" && file.get(GRACE.key) === undefined) file.set([GRACE.key], GRACE.value);
}

export function removeServer(file: SettingsFile, host: HostName): void {
  file.remove(entryPath(host));
  if (file.get(GRACE.key) === GRACE.value) file.remove([GRACE.key]);
}
