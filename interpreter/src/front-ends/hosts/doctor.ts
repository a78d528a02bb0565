import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { SETTINGS_FILE } from "@rsa/adapters/settings";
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
import { isCopy } from "./setup/copy-marks.ts";
import { eventsMissed, hookCommandsOf } from "./setup/hook-entries.ts";
import { codexCallSeconds } from "./setup/host-config.ts";
import { formOf } from "./setup/launcher.ts";
import { personalSteps } from "./setup/personal-steps.ts";
import { probeHook, probeServer } from "./setup/probes.ts";
import { ProjectSettings } from "./setup/project-settings.ts";
import { SERVER_NAME, serverCommand } from "./setup/server-entry.ts";
import { skillsIn } from "./setup/skill-copies.ts";
import { switchedOff } from "./setup/switches.ts";
import { driftOf, sourceOf } from "./setup/upgrades.ts";
import { hasOwnLedger, lostVariables, unpassedVariables } from "./setup/variable-gaps.ts";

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
  if (!existsSync(dir))
    return problem(`${folder} leads to a skill that is gone. \`rsa uninstall ${basename(folder)}\` removes it.`);
  const definition = await readDefinition(dir).catch(() => undefined);
  if (!definition) return problem(`${folder} cannot be built. \`rsa-compile --check ${folder}\` says why.`);
  const entry = join(dir, ENTRY_FILE);
  if (!definition.model.internal && (!existsSync(entry) || !readFileSync(entry, "utf8").includes(BOOTLOADER_START)))
    return problem(`${folder}/${ENTRY_FILE} does not lead an agent to the runtime. ${install} says what to add.`);
  const drift = isCopy(dir) && (await driftOf(workspace, folder, sourceOf(workspace, basename(folder))));
  if (drift) return note(drift.message);
  const { problems } = preflight(definition.model);
  return problems.length > 0 ? note(`${folder}: ${problems.join(" ")}`) : ok(`${folder} builds.`);
}

async function checkVariables(project: ProjectSettings, host: HostName, install: string): Promise<Finding[]> {
  const { settings } = HOSTS[host];
  const [unpassed, lost] = [unpassedVariables(project, host), await lostVariables(project, host)];
  return [
    unpassed.length > 0 &&
      problem(`${settings} does not pass ${unpassed.join(", ")} on to the server. Run ${install}.`),
    lost.length > 0 &&
      note(
        `A run's commands will not get ${lost.join(", ")}, so what passes in this terminal may fail at a gate. ` +
          (host === "copilot"
            ? "Start the command in rsa.config.json with NAME=value."
            : `\`rsa install --host ${host} --env ${lost.join(" ")}\` passes them on.`),
      ),
  ].filter((finding) => finding !== false);
}

/** The hooks are called sound only if nothing in `obstacles` keeps the host from running them. */
function checkHooks(
  project: ProjectSettings,
  host: HostName,
  obstacles: Finding[],
  mend: string,
  install: string,
): Finding[] {
  const hooks = hookCommandsOf(project, host);
  if (hooks.length === 0) {
    const isRequired = project.file(SETTINGS_FILE).list("require").length > 0;
    return [(isRequired ? problem : note)(`Nothing is enforced. ${install} adds hooks.`)];
  }
  const missed = eventsMissed(project, host);
  const faults = [
    ...hooks
      .flatMap((hook) => probeHook(hook, project.workspace) ?? [])
      .map((fault) => `The hooks fail: ${fault}\n${mend}`),
    ...(missed.length > 0 ? [`The hooks are missing or narrowed for ${missed.join(", ")}. Run ${install}.`] : []),
    ...(hasOwnLedger(project, host)
      ? [
          `${HOSTS[host].settings} sets RSA_DATABASE_URL for the server alone, so the hooks see none of its runs. Set it in the environment that starts the host instead.`,
        ]
      : []),
  ];
  if (faults.length > 0 || obstacles.length > 0) return faults.map(problem);
  return [
    host === "cursor" ? note("The hooks answer, but were never tried in Cursor itself.") : ok("The hooks answer."),
  ];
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
  const mend =
    form === "shared"
      ? command[0] === "rsa"
        ? "Install rsa-statecharts globally."
        : "Install the project's packages."
      : form
        ? `Run ${install()}.`
        : `Mend ${settings}.`;
  const served = command[command.indexOf("--workspace") + 1] as string;
  const fault = command.length > 0 ? await probeServer(command, workspace, skills[0]) : undefined;
  const obstacles = [...switchedOff(project, host), ...personalSteps(project, host)].map(problem);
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
    ...(await checkVariables(project, host, install())),
    ...checkHooks(project, host, obstacles, mend, install(" --enforce")),
    ...obstacles,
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
