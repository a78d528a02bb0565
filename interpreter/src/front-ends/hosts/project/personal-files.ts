// Keeps the settings that `rsa install` writes for one person out of git.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { realPath } from "@rsa/compiler/node";
import { gitIn, toText } from "../../../workspace/files/git.ts";
import { storedPath } from "../../../workspace/paths.ts";
import { repositoryAround } from "../../../workspace/worktrees.ts";
import { HOST_NAMES, HOSTS, type HostName } from "../hosts.ts";
import { SettingsFile } from "../settings/settings-file.ts";
import { hookFilesOf } from "../setup/hook-entries.ts";
import { formOf } from "../setup/launcher.ts";
import { CLAUDE_SETTINGS, type ProjectSettings } from "../setup/project-settings.ts";
import { serverCommand } from "../setup/server-entry.ts";
import type { Changes } from "../setup/skill-copies.ts";
import { editLines, escapeGlob } from "./rule-blocks.ts";

/** Returns a host's settings that hold something of ours, and whether that is for one person or one machine. */
export function filesWithOurs(project: ProjectSettings, host: HostName): { name: string; isPersonal: boolean }[] {
  const { settings } = HOSTS[host];
  const form = formOf(serverCommand(project.file(settings), host) ?? []);
  const approvals = host === "claude" && form ? Object.values(CLAUDE_SETTINGS) : [];
  const names = [
    ...(form ? [settings] : []),
    ...hookFilesOf(project, host),
    ...approvals.filter((name) => project.file(name).text.includes("mcp__rsa")),
  ];
  const isPersonal = (name: string): boolean =>
    name === CLAUDE_SETTINGS.local || (form !== "shared" && name !== CLAUDE_SETTINGS.shared);
  return names.map((name) => ({ name, isPersonal: isPersonal(name) }));
}

/** Lists the personal settings in this clone's `info/exclude`, and takes off those that no longer are. Returns them. */
export function excludePersonalFiles(project: ProjectSettings): string[] {
  const hosts = HOST_NAMES.filter((host) => project.opened().includes(HOSTS[host].settings));
  const ours = hosts.flatMap((host) => filesWithOurs(project, host));
  const personal = [...new Set(ours.flatMap(({ name, isPersonal }) => (isPersonal ? name : [])))];
  const { root, common } = repositoryAround(project.workspace) ?? {};
  if (!root || !common || !existsSync(join(common, "HEAD"))) return [];
  const fromRoot = (name: string): string =>
    `/${escapeGlob(storedPath(root, join(realPath(project.workspace), name)))}`;
  const looked = project.opened().map(fromRoot);
  const file = new SettingsFile(join(common, "info/exclude"));
  editLines(file, (rules) => [...rules.filter((rule) => !looked.includes(rule)), ...personal.map(fromRoot)].sort());
  file.save();
  return personal;
}

/** Has git ignore the personal settings, and says which of them it cannot. */
export async function hideFromGit(project: ProjectSettings, into: Changes): Promise<void> {
  const personal = excludePersonalFiles(project);
  if (personal.length === 0) return;
  const tracked = (await gitIn(project.workspace)(["ls-files", "-z", "--", ...personal])).map(toText);
  const isNew = (name: string): boolean => into.changed.includes(name);
  const ignored = personal.filter((name) => isNew(name) && !tracked.includes(name));
  if (ignored.length > 0)
    into.notes.push(
      `.git/info/exclude lists your personal ${ignored.join(", ")}. --shared writes settings for a team.`,
    );
  for (const name of tracked.filter(isNew))
    into.notes.push(
      `Git tracks ${name}, which now has settings of this machine. Install with --shared before you commit it.`,
    );
}
