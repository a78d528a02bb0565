import { cpSync, existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { checkSettings, SETTINGS_FILE } from "@rsa/adapters/settings";
import { RsaError } from "@rsa/schemas";
import { readDefinition } from "../../history/definition.ts";
import { readProjectFiles } from "../../performers/tests/project-files.ts";
import { skillId } from "../../workspace/locate.ts";
import { commandsUsedBy } from "../../workspace/project.ts";
import { checkSkillName } from "./entry-point.ts";
import { HOST_NAMES, HOSTS, type HostName, SKILL_FOLDERS } from "./hosts.ts";
import { hideFromFormatters } from "./project/formatters.ts";
import { hideFromGit } from "./project/personal-files.ts";
import type { ProjectOptions, ProjectReport } from "./project/set-up.ts";
import { addWorkflow, offerCommands, requireRuns } from "./project/set-up.ts";
import { allow, isAllowed } from "./setup/approval.ts";
import { isCopy } from "./setup/copy-marks.ts";
import { addHooks, hookCommandsOf } from "./setup/hook-entries.ts";
import { findHosts } from "./setup/host-config.ts";
import { formOf, launcherFor } from "./setup/launcher.ts";
import { personalSteps } from "./setup/personal-steps.ts";
import { ProjectSettings } from "./setup/project-settings.ts";
import { addJudge } from "./setup/review.ts";
import { addServer, SERVER_NAME, serverCommand } from "./setup/server-entry.ts";
import { addSkillWithChildren, type Changes, copiesIn } from "./setup/skill-copies.ts";
import { switchedOff } from "./setup/switches.ts";
import { comesWithPackage, driftOf, sourceOf } from "./setup/upgrades.ts";
import { passVariables, variableSettings } from "./setup/variables.ts";
import { writablePath } from "./setup/writable-path.ts";

export interface InstallOptions extends ProjectOptions {
  host?: HostName[];
  /** Settings with no path of this machine. */
  shared?: boolean;
  allow?: boolean;
  enforce?: boolean;
  review?: boolean;
  /** Variables to name in the project's settings, and so to pass on to the server. */
  env?: string[];
}

interface Installed extends Changes, ProjectReport {
  skill?: string;
  /** The first of `hosts`. */
  host: HostName;
  hosts: HostName[];
  /** What `allow` has granted. */
  grants: string[];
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
  } else {
    addServer(file, host, launcher, isSandboxed);
    passVariables(project, host);
  }

  if (options.allow && (!isUsers || host === "claude")) allow(project, host, isShared);
  if (options.allow && isAllowed(project, host)) into.grants.push(grantOf(host));
  if (options.allow && host === "copilot")
    into.steps.push(`Start ${title} with --allow-tool=${SERVER_NAME}: a project cannot approve tools for it.`);
  if (options.allow && host === "cursor") into.steps.push(`Approve the rsa tools in ${title}'s own settings.`);

  if (options.enforce || hookCommandsOf(project, host).length > 0) addHooks(project, host, launcher);
  into.steps.push(...switchedOff(project, host));
  into.steps.push(...personalSteps(project, host));
}

function nameVariables(project: ProjectSettings, names: string[], into: Changes): void {
  checkSettings({ env: names }, "--env");
  if (names.length > 0) {
    const settings = project.file(SETTINGS_FILE);
    settings.set(["env"], [...new Set([...settings.list("env"), ...names])]);
  }
  try {
    variableSettings(project);
  } catch {
    into.notes.push("rsa.config.json has a fault, so no variable that it names is passed on. `rsa doctor` says more.");
  }
}

/** Every host must have the same skill, so the copies of other hosts are upgraded too, and a new one gets any edits. */
async function addToFolders(
  workspace: string,
  source: string,
  skill: string,
  folders: string[],
  into: Changes,
): Promise<void> {
  const copies = SKILL_FOLDERS.map((folder) => `${folder}/${skill}`).filter((path) => isCopy(join(workspace, path)));
  const others = folders.map((folder) => `${folder}/${skill}`).filter((path) => !copies.includes(path));
  const isNew = (path: string): boolean => !existsSync(join(workspace, path));
  for (const path of others.filter(isNew)) writablePath(workspace, dirname(path), "folder");
  for (const path of copies) await addSkillWithChildren(workspace, source, path, into);
  const [first] = copies;
  const isKept = first !== undefined && comesWithPackage(source) && (await driftOf(workspace, first, source));
  for (const path of others) {
    if (isKept && isNew(path)) {
      cpSync(join(workspace, first), join(workspace, path), { recursive: true, verbatimSymlinks: true });
      into.changed.push(path);
    } else await addSkillWithChildren(workspace, source, path, into);
  }
}

async function upgradeCopies(workspace: string, into: Changes): Promise<void> {
  for (const path of SKILL_FOLDERS.flatMap((folder) => copiesIn(workspace, folder))) {
    const source = sourceOf(workspace, basename(path));
    if (!isCopy(source) && !(await readDefinition(source)).model.internal)
      await addSkillWithChildren(workspace, source, path, into);
  }
}

/** Puts a skill where hosts find it, and the MCP server in their settings. Without a skill, it upgrades those that are there. */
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
  if (options.review) installed.notes.push(addJudge(project, hosts));
  nameVariables(project, options.env ?? [], installed);
  for (const one of hosts) configure(project, one, { ...options, enforce }, installed);
  const model = source === undefined ? undefined : (await readDefinition(source)).model;
  const files = await readProjectFiles(workspace);
  if (options.checks || (model && commandsUsedBy(model).includes("test")))
    offerCommands(project, files, options.checks === true, installed);
  if (options.require) requireRuns(project, files, skill, options.require, installed);

  const folders = [...new Set(hosts.map((one) => HOSTS[one].skills))];
  project.checkPaths();
  if (source !== undefined) await addToFolders(workspace, source, skill as string, folders, installed);
  else await upgradeCopies(workspace, installed);
  if (options.workflow) addWorkflow(project, await readProjectFiles(workspace), installed);
  installed.steps.push(...(await hideFromFormatters(project, files)));

  installed.changed.push(...project.save());
  await hideFromGit(project, installed);
  return installed;
}
