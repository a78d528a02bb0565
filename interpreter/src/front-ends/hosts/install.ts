import { realpathSync } from "node:fs";
import { join } from "node:path";
import { isSkill } from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";
import { readDefinition } from "../../history/definition.ts";
import { readProjectFiles } from "../../performers/tests/project-files.ts";
import { findSkill, isPath, listSkills, skillId } from "../../workspace/locate.ts";
import { commandsUsedBy } from "../../workspace/project.ts";
import { checkSkillName } from "./entry-point.ts";
import { HOST_NAMES, HOSTS, type HostName } from "./hosts.ts";
import { packageFile } from "./package-files.ts";
import { hideFromGit, hideFromPrettier } from "./project/ignore-lists.ts";
import type { ProjectOptions, ProjectReport } from "./project/set-up.ts";
import { addWorkflow, offerCommands, requireRuns } from "./project/set-up.ts";
import { allow, isAllowed } from "./setup/approval.ts";
import { addHooks, hasHooks, hookCommandsOf } from "./setup/hook-entries.ts";
import { findHosts } from "./setup/host-config.ts";
import { formOf, launcherFor } from "./setup/launcher.ts";
import { personalSteps } from "./setup/personal-steps.ts";
import { ProjectSettings } from "./setup/project-settings.ts";
import { addJudge } from "./setup/review.ts";
import { addServer, SERVER_NAME, serverCommand } from "./setup/server-entry.ts";
import { addSkillWithChildren, type Changes, copiesIn } from "./setup/skill-copies.ts";

export interface InstallOptions extends ProjectOptions {
  host?: HostName[];
  /** Settings with no path of this machine. */
  shared?: boolean;
  allow?: boolean;
  enforce?: boolean;
  review?: boolean;
}

interface Installed extends Changes, ProjectReport {
  skill?: string;
  /** The first of `hosts`. */
  host: HostName;
  hosts: HostName[];
  /** What `allow` has granted. */
  grants: string[];
  /** What only a person can do. */
  steps: string[];
}

/** The user's own skills come before those that ship with the package. */
function sourceOf(workspace: string, skill: string): string {
  const bundled = packageFile(join("skills", skillId(skill)));
  const isBundled = !isPath(skill) && !listSkills(workspace).has(skill) && isSkill(bundled);
  return realpathSync(isBundled ? bundled : findSkill(workspace, skill));
}

function grantOf(host: HostName): string {
  const reach =
    host === "codex"
      ? "A skill's commands run inside its sandbox, and guard modules outside it, with your privileges"
      : "A skill's commands and guard modules run outside its sandbox, with your privileges";
  return `${HOSTS[host].title} may call every rsa tool without asking, for any skill, also one that the agent writes. ${reach}.`;
}

/** What an earlier install chose stays chosen, so that adding a second skill takes nothing away. */
function configure(project: ProjectSettings, host: HostName, options: InstallOptions, into: Installed): void {
  const { title, settings } = HOSTS[host];
  const file = project.file(settings);
  const present = serverCommand(file, host);
  const form = present && formOf(present);
  const isShared = options.shared === true || form === "shared";
  const launcher = launcherFor(project.workspace, host, isShared);
  const isUsers = present !== undefined && form === undefined;
  const isSandboxed = options.allow === true || present?.includes("--sandbox") === true;

  if (isUsers) {
    const mend = "It should run `rsa mcp`. Remove it to have one written.";
    into.notes.push(`${settings} has your own server named "${SERVER_NAME}", which was kept as it is. ${mend}`);
  } else addServer(file, host, launcher, isSandboxed);

  if (options.allow && (!isUsers || host === "claude")) allow(project, host, isShared);
  if (options.allow && isAllowed(project, host)) into.grants.push(grantOf(host));
  if (options.allow && host === "copilot")
    into.steps.push(`Start ${title} with --allow-tool=${SERVER_NAME}: a project cannot approve tools for it.`);
  if (options.allow && host === "cursor") into.steps.push(`Approve the rsa tools in ${title}'s own settings.`);

  if (options.enforce && !hasHooks(host)) into.notes.push(`No hooks are written for ${title}, so it enforces nothing.`);
  const hookCommands = hookCommandsOf(project, host).join();
  if (options.enforce || hookCommands !== "") addHooks(project, host, launcher, isShared);
  into.steps.push(...personalSteps(project, host));
  if (host === "codex" && ![hookCommandsOf(project, host).join(), ""].includes(hookCommands))
    into.steps.push("The hooks have changed, so review them in Codex again with /hooks.");
}

/** Puts a skill where hosts find it, and the MCP server in their settings for this workspace. Without a skill, only the server. */
export async function installSkill(
  workspace: string,
  given: string | undefined,
  options: InstallOptions,
): Promise<Installed> {
  const source = given === undefined ? undefined : sourceOf(workspace, given);
  const skill = given === undefined ? undefined : checkSkillName(skillId(given));
  const hosts = options.host ?? findHosts(workspace);
  const [host] = hosts;
  if (host === undefined)
    throw new RsaError("no-host", `No coding agent was found. Name one with --host: ${HOST_NAMES.join(", ")}.`);
  const installed: Installed = { skill, host, hosts, changed: [], notes: [], found: [], grants: [], steps: [] };
  const project = new ProjectSettings(workspace);
  const enforce = options.enforce || options.require !== undefined;
  for (const one of hosts) configure(project, one, { ...options, enforce }, installed);
  const model = source === undefined ? undefined : (await readDefinition(source)).model;
  const files = await readProjectFiles(workspace);
  if (options.checks || (model && commandsUsedBy(model).includes("test")))
    offerCommands(project, files, options.checks === true, installed);
  if (options.require) requireRuns(project, files, skill, options.require, installed);

  const folders = [...new Set(hosts.map((one) => HOSTS[one].skills))];
  for (const folder of folders)
    if (source !== undefined) await addSkillWithChildren(workspace, source, `${folder}/${skill}`, installed);
  if (options.workflow) addWorkflow(project, await readProjectFiles(workspace), installed);
  hideFromPrettier(
    project,
    files,
    folders.flatMap((folder) => copiesIn(workspace, folder)),
    model,
  );
  if (options.review) installed.notes.push(addJudge(project, hosts));
  installed.changed.push(...project.save());
  await hideFromGit(project, installed);
  return installed;
}
