import { lstatSync, readdirSync, rmdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { SETTINGS_FILE } from "@rsa/adapters/settings";
import { realPath } from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";
import { skillId } from "../../workspace/locate.ts";
import { HOST_NAMES, HOSTS, type HostName } from "./hosts.ts";
import { showToFormatters } from "./project/formatters.ts";
import { excludePersonalFiles } from "./project/personal-files.ts";
import { WORKFLOW_FILE } from "./project/workflow.ts";
import { revoke } from "./setup/approval.ts";
import { removeHooks } from "./setup/hook-entries.ts";
import { formOf } from "./setup/launcher.ts";
import { ProjectSettings } from "./setup/project-settings.ts";
import { removeServer, SERVER_NAME, serverCommand } from "./setup/server-entry.ts";
import { type Changes, removeSkill, skillsIn } from "./setup/skill-copies.ts";

/** A host's empty folder would count as a trace of it at the next install. */
function removeEmptyFolders(workspace: string, folder: string): void {
  const dir = join(workspace, folder);
  if (folder === "." || !lstatSync(dir, { throwIfNoEntry: false })?.isDirectory() || readdirSync(dir).length > 0)
    return;
  rmdirSync(dir);
  removeEmptyFolders(workspace, dirname(folder));
}

/** Takes back what `install` wrote, for one skill or all. The settings go with a host's last skill, and runs stay. */
export async function uninstall(
  workspace: string,
  given: string | undefined,
  hosts: HostName[] = HOST_NAMES,
): Promise<Changes> {
  const skill = given === undefined ? undefined : skillId(given);
  const project = new ProjectSettings(workspace);
  const result: Changes = { changed: [], notes: [] };
  const isLeaving = (name: string): boolean => skill === undefined || name === skill;
  const skillsOf = (host: HostName): string[] => skillsIn(workspace, HOSTS[host].skills);
  const commandOf = (host: HostName): unknown[] | undefined => serverCommand(project.file(HOSTS[host].settings), host);
  const affected = hosts.filter((host) => skill === undefined || skillsOf(host).includes(skill));
  if (affected.length === 0) throw new RsaError("no-skill", `${skill} is not installed. \`rsa doctor\` lists what is.`);

  for (const host of affected.filter((one) => skillsOf(one).every(isLeaving))) {
    const { settings } = HOSTS[host];
    const command = commandOf(host);
    if (command && formOf(command)) removeServer(project.file(settings), host);
    else if (command) result.notes.push(`${settings} has your own server named "${SERVER_NAME}", which was kept.`);
    if (!command || formOf(command)) revoke(project, host);
    removeHooks(project, host);
  }
  const folders = [...new Set(affected.map((host) => HOSTS[host].skills))].filter((folder) => {
    // One host's folder may be a link to another's.
    const reads = (host: HostName): boolean =>
      realPath(join(workspace, HOSTS[host].skills)) === realPath(join(workspace, folder));
    const user = HOST_NAMES.find((host) => !hosts.includes(host) && reads(host) && commandOf(host));
    if (user) result.notes.push(`${folder} was kept, since ${HOSTS[user].title} uses it too.`);
    return !user;
  });
  result.changed.push(...project.save());
  excludePersonalFiles(project);
  for (const folder of folders) {
    for (const name of skillsIn(workspace, folder).filter(isLeaving))
      removeSkill(workspace, `${folder}/${name}`, result);
  }
  const rest = new ProjectSettings(workspace);

  await showToFormatters(rest);
  result.changed.push(...rest.save());
  if (HOST_NAMES.every((host) => skillsOf(host).length === 0) && rest.file(SETTINGS_FILE).text.includes('"require"'))
    result.notes.push(
      `rsa.config.json still has "require". Remove it, and any ${WORKFLOW_FILE}, to need no more runs.`,
    );
  for (const path of result.changed) removeEmptyFolders(workspace, dirname(path));
  return result;
}
