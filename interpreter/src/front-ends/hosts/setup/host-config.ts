import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { codexHome } from "../../../workspace/host-homes.ts";
import { foldersWith } from "../../wording/user-commands.ts";
import { HOST_NAMES, HOSTS, type HostName } from "../hosts.ts";
import { SettingsFile } from "../settings/settings-file.ts";

/** What a host leaves in a project or a home folder. Only a folder counts, since Codex's sandbox leaves a file named `.codex`. */
const TRACES: Record<HostName, string[]> = {
  claude: [".claude/"],
  codex: [".codex/"],
  gemini: [".gemini/"],
  copilot: [".copilot/", ".github/copilot-instructions.md"],
  opencode: [".opencode/", ".config/opencode/"],
  cursor: [".cursor/"],
};

/** The hosts that this project or this user has. */
export function findHosts(workspace: string): HostName[] {
  const hasTrace = (host: HostName): boolean =>
    [workspace, homedir()].some((dir) =>
      [...TRACES[host], HOSTS[host].settings].some((at) => existsSync(join(dir, at))),
    );
  return HOST_NAMES.filter((host) => foldersWith(host).length > 0 || hasTrace(host));
}

/** How long Codex waits for one of our tools. */
export function codexCallSeconds(workspace: string): number {
  const limits = [join(workspace, ".codex"), codexHome()].map((dir) =>
    new SettingsFile(join(dir, "config.toml")).get("mcp_servers", "rsa", "tool_timeout_sec"),
  );
  return limits.find((limit) => typeof limit === "number") ?? 300;
}
