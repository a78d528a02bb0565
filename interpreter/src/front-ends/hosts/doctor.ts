import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, RsaError } from "@rsa/schemas";
import { readDefinition } from "../../history/definition.ts";
import { Store } from "../../store/store.ts";
import { isSeenByGit } from "../../workspace/git-clean.ts";
import { rsaFolderOf } from "../../workspace/rsa-folder.ts";
import { worktreesOf } from "../../workspace/worktrees.ts";
import { preflight } from "./capabilities.ts";
import { BOOTLOADER_START, ENTRY_FILE } from "./entry-point.ts";
import { type Finding, note, ok, problem } from "./findings.ts";
import { HOST_NAMES, HOSTS, type HostName } from "./hosts.ts";
import { checkProject } from "./project/check-commands.ts";
import { isAllowed } from "./setup/approval.ts";
import { hasHooks, hookCommandsOf } from "./setup/hook-entries.ts";
import { codexCallSeconds } from "./setup/host-config.ts";
import { formOf } from "./setup/launcher.ts";
import { personalSteps } from "./setup/personal-steps.ts";
import { probeHook, probeServer } from "./setup/probes.ts";
import { CLAUDE_SETTINGS, ProjectSettings } from "./setup/project-settings.ts";
import { entryPath, SERVER_NAME, serverCommand } from "./setup/server-entry.ts";
import { skillsIn } from "./setup/skill-copies.ts";

const LONGEST_COMMAND_SECONDS = 600;
const SEEN_BY_GIT =
  "Git does not ignore .rsa, so `git add` may take it, or `git clean` delete the runs. " +
  "End .gitignore with the line `.rsa/`, and run `git rm -r --cached --ignore-unmatch .rsa`.";

/** It leaves no ledger behind where there was none. */
async function checkLedger(workspace: string): Promise<Finding> {
  const store = new Store({ workspace });
  try {
    const ledger = await store.existingLedger();
    if (ledger) await ledger.readValue("doctor");
    else await (await (await import("@rsa/adapters/sqlite")).openSqliteLedger(":memory:")).close();
    return isSeenByGit(rsaFolderOf(workspace)) ? problem(SEEN_BY_GIT) : ok("Runs can be stored.");
  } catch (error) {
    return problem(messageOf(error));
  } finally {
    await store.close();
  }
}

async function checkSkill(workspace: string, folder: string, install: string): Promise<Finding> {
  const dir = join(workspace, folder);
  const definition = await readDefinition(dir).catch(() => undefined);
  if (!definition) return problem(`${folder} cannot be built. \`rsa-compile --check ${folder}\` says why.`);
  const entry = join(dir, ENTRY_FILE);
  if (!existsSync(entry) || !readFileSync(entry, "utf8").includes(BOOTLOADER_START))
    return problem(`${folder}/${ENTRY_FILE} does not lead an agent to the runtime. ${install} says what to add.`);
  const { problems } = preflight(definition.model);
  return problems.length > 0 ? note(`${folder}: ${problems.join(" ")}`) : ok(`${folder} builds.`);
}

/** Settings of the user's that undo ours. */
function switchedOff(project: ProjectSettings, host: HostName, hasOurHooks: boolean): Finding[] {
  const { settings } = HOSTS[host];
  const claudeFiles = host === "claude" ? Object.values(CLAUDE_SETTINGS).map((name) => project.file(name)) : [];
  return [
    project.file(settings).get(...entryPath(host), "enabled") === false &&
      `${settings} has the server switched off. Remove its "enabled".`,
    ...claudeFiles.flatMap((file) => [
      file.list("disabledMcpjsonServers").includes(SERVER_NAME) &&
        `${file.name} has the server switched off. Take it out of disabledMcpjsonServers.`,
      hasOurHooks && file.get("disableAllHooks") === true && `${file.name} has disableAllHooks. Remove it.`,
    ]),
  ].flatMap((message) => (message ? problem(message) : []));
}

async function checkHost(project: ProjectSettings, host: HostName, isAsked: boolean): Promise<Finding[]> {
  const { workspace } = project;
  const { settings, skills: folder } = HOSTS[host];
  const skills = skillsIn(workspace, folder);
  const install = (flag = "", skill = skills[0] ?? "SKILL"): string => `\`rsa install ${skill} --host ${host}${flag}\``;
  const command = serverCommand(project.file(settings), host)?.map(String);
  const hooks = hookCommandsOf(project, host);
  if (!command)
    return isAsked || hooks.length > 0 ? [problem(`${settings} has no ${SERVER_NAME} server. Run ${install()}.`)] : [];

  const form = formOf(command);
  const mend = form === "shared" ? "Install the project's packages." : form ? `Run ${install()}.` : `Mend ${settings}.`;
  const served = command[command.indexOf("--workspace") + 1] as string;
  const fault = command.length > 0 ? await probeServer(command, workspace, skills[0]) : undefined;
  const seconds = host === "codex" ? codexCallSeconds(workspace) : Infinity;
  const isMoved = form === "local" && !worktreesOf(workspace).some(({ dir }) => dir === served) && served !== workspace;
  return [
    fault === undefined ? ok(`The server of ${settings} answers.`) : problem(`The server fails: ${fault}\n${mend}`),
    ...(isMoved && !fault ? [problem(`The server keeps its runs in another project, ${served}. ${mend}`)] : []),
    ...(skills.length === 0 ? [note(`${folder} holds no reactive skill. Run ${install()}.`)] : []),
    ...(await Promise.all(skills.map((name) => checkSkill(workspace, `${folder}/${name}`, install("", name))))),
    ...(seconds <= LONGEST_COMMAND_SECONDS
      ? [
          problem(
            `Codex gives up on a call after ${seconds} s. Set tool_timeout_sec = 3600 for the server in ${settings}.`,
          ),
        ]
      : []),
    ...(isAllowed(project, host) === false
      ? [note(`A headless run is refused our tools. ${install(" --allow")} approves them.`)]
      : []),
    ...hooks.map((hook) => {
      const failure = probeHook(hook, workspace);
      return failure === undefined ? ok("The hooks answer.") : problem(`The hooks fail: ${failure}\n${mend}`);
    }),
    ...(hooks.length === 0 && hasHooks(host)
      ? [note(`Nothing is enforced. ${install(" --enforce")} adds hooks.`)]
      : []),
    ...switchedOff(project, host, hooks.length > 0),
    ...personalSteps(project, host).map(problem),
  ];
}

/** Checks what is installed for these hosts, or for any, by starting it as they would. */
export async function diagnose(workspace: string, hosts?: HostName[]): Promise<Finding[]> {
  // It breaks the sockets that Node talks to a child by, so a sound server would look broken.
  if (process.env.CODEX_SANDBOX_NETWORK_DISABLED)
    throw new RsaError("sandboxed", "rsa doctor cannot start the server in Codex's sandbox. Run it in a terminal.");
  const project = new ProjectSettings(workspace);
  const findings: Finding[] = [];
  for (const host of hosts ?? HOST_NAMES) {
    const found = await checkHost(project, host, hosts !== undefined).catch((error) => [problem(messageOf(error))]);
    findings.push(...found.map((finding) => ({ host, ...finding })));
  }
  if (findings.length === 0) findings.push(problem(`No agent is set up in ${workspace}. Run \`rsa install SKILL\`.`));
  return [
    await checkLedger(workspace),
    ...findings,
    ...(await checkProject(workspace).catch((error) => [problem(messageOf(error))])),
  ];
}
