import { SETTINGS_FILE } from "@rsa/adapters/settings";
import { RsaError } from "@rsa/schemas";
import { HOSTS, type HostName } from "../hosts.ts";
import type { ProjectSettings } from "./project-settings.ts";

/** Names the first of these hosts that can judge in the settings, unless they name a judge. Returns what to tell the user. */
export function addJudge(project: ProjectSettings, hosts: HostName[]): string {
  const file = project.file(SETTINGS_FILE);
  const named = file.get("judge");
  if (named !== undefined) return `rsa.config.json names the judge ${JSON.stringify(named)} already.`;
  const judge = hosts.find((host) => host === "claude" || host === "codex");
  if (!judge) {
    const mend = 'Add one with --host, or set "judge" in rsa.config.json.';
    throw new RsaError("no-host", `Only Claude Code and Codex can be the judge. ${mend}`);
  }
  file.set(["judge"], judge);
  return `${HOSTS[judge].title} now judges changes, on the login and the quota of whoever runs a skill. Commit rsa.config.json.`;
}
