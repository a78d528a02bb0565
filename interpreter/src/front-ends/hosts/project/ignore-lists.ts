// Keeps what `rsa install` writes out of the project's way: personal settings from git, and our files from Prettier.

import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { withCalled } from "@rsa/compiler/machine";
import { realPath } from "@rsa/compiler/node";
import type { Model } from "@rsa/schemas";
import type { ProjectFiles } from "../../../performers/tests/find-command.ts";
import { gitIn, toText } from "../../../workspace/files/git.ts";
import { storedPath } from "../../../workspace/paths.ts";
import { repositoryAround } from "../../../workspace/worktrees.ts";
import { HOST_NAMES, HOSTS } from "../hosts.ts";
import { SettingsFile } from "../settings/settings-file.ts";
import { hookFilesOf } from "../setup/hook-entries.ts";
import { formOf } from "../setup/launcher.ts";
import { CLAUDE_SETTINGS, type ProjectSettings } from "../setup/project-settings.ts";
import { serverCommand } from "../setup/server-entry.ts";
import type { Changes } from "../setup/skill-copies.ts";

const [FIRST_LINE, LAST_LINE] = ["# Written by rsa install:", "# End of what rsa install wrote."];
const BLOCK = new RegExp(`^${FIRST_LINE}\\r?\\n([^]*?)^${LAST_LINE}(\\r?\\n)?`, "m");
const PRETTIER_IGNORE = ".prettierignore";

const ruleFor = (path: string): string => `/${path.replace(/[\\*?[]/g, "\\$&")}`;

/** Edits our block of rules in a file of git's ignore syntax, and leaves its other lines as they are. */
function editRules(file: SettingsFile, edit: (rules: string[]) => string[]): void {
  const { text } = file;
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const rules = [...new Set(edit(BLOCK.exec(text)?.[1]?.split(/\r?\n/).filter(Boolean) ?? []))];
  const block = rules.length > 0 ? [FIRST_LINE, ...rules, LAST_LINE, ""].join(newline) : "";
  if (BLOCK.test(text)) file.text = text.replace(BLOCK, () => block);
  else if (block) file.text = text + (/[^\n]$/.test(text) ? newline : "") + block;
}

/** Returns the settings files that hold something of ours, and whether that is for one person or one machine. */
function filesWithOurs(project: ProjectSettings): { name: string; isPersonal: boolean }[] {
  return HOST_NAMES.flatMap((host) => {
    const { settings } = HOSTS[host];
    if (!project.opened().includes(settings)) return [];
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
  });
}

/** Lists the personal settings in this clone's `info/exclude`, and takes off those that no longer are. Returns them. */
export function excludePersonalFiles(project: ProjectSettings): string[] {
  const personal = [...new Set(filesWithOurs(project).flatMap(({ name, isPersonal }) => (isPersonal ? name : [])))];
  const { root, common } = repositoryAround(project.workspace) ?? {};
  if (!root || !common || !existsSync(join(common, "HEAD"))) return [];
  const fromRoot = (name: string): string => ruleFor(storedPath(root, join(realPath(project.workspace), name)));
  const looked = project.opened().map(fromRoot);
  const file = new SettingsFile(join(common, "info/exclude"));
  editRules(file, (rules) => [...rules.filter((rule) => !looked.includes(rule)), ...personal.map(fromRoot)].sort());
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

/** Returns rules for the files that a skill's runs write, and for their copies under `jobs/`. */
const deliverableRules = (model: Model): string[] =>
  withCalled(model)
    .flatMap(({ projections }) => projections.map(({ output }) => posix.normalize(output)))
    // Such an output could name the project's own files.
    .filter((output) => !output.includes("{{") || /^(\.[^/{]+|[^/{]+\/[^/{]+)\//.test(output))
    .flatMap((output) => [output, posix.join(posix.dirname(output), "jobs/{{}}", posix.basename(output))])
    .map((path) => ruleFor(path).replace(/\{\{.*?\}\}+/g, "*"));

const usesPrettier = (workspace: string, { paths, read }: ProjectFiles): boolean =>
  paths.some((path) => /^(\.prettier|prettier\.config\.)/.test(path)) ||
  ["package.json", ".pre-commit-config.yaml"].some((path) => read(path)?.includes("prettier")) ||
  existsSync(join(workspace, "node_modules/.bin/prettier"));

/** Prettier rewrites Markdown, YAML and Handlebars, and does not read `info/exclude`. `copies` are skills' folders. */
export function hideFromPrettier(project: ProjectSettings, files: ProjectFiles, copies: string[], model?: Model): void {
  if (!usesPrettier(project.workspace, files)) return;
  const ours = [...filesWithOurs(project).map(({ name }) => name), ...copies].map(ruleFor);
  editRules(project.file(PRETTIER_IGNORE), (rules) => [...rules, ...ours, ...(model ? deliverableRules(model) : [])]);
}

export function showToPrettier(project: ProjectSettings): void {
  editRules(project.file(PRETTIER_IGNORE), () => []);
}
