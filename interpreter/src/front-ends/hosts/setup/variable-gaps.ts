// Finds where the server, the hooks and this terminal would see different environments.

import { gitIn } from "../../../workspace/files/git.ts";
import { HOSTS, type HostName } from "../hosts.ts";
import type { ProjectSettings } from "./project-settings.ts";
import { DROPS, variableSettings, variablesNamed, variablesSet, wantedVariables } from "./variables.ts";

/** Toolchains and database clients read these, so the project's own code need not mention them. */
const READ_BY_TOOLS =
  /^(VIRTUAL_ENV|CONDA_PREFIX|PYTHON(PATH|HOME)|PYTEST_ADDOPTS|DJANGO_SETTINGS_MODULE|JAVA_HOME|ANDROID_HOME|NODE_(ENV|OPTIONS|PATH)|GO(PATH|ROOT|FLAGS|PRIVATE)|(CARGO|RUSTUP|GEM)_HOME|RUSTFLAGS|DOTNET_ROOT|(RAILS|RACK)_ENV|LD_LIBRARY_PATH|DOCKER_HOST|DATABASE_URL|PG(HOST|PORT|USER|PASSWORD|DATABASE))$/;

/** A shell sets these anew, or they only describe the terminal. */
const OF_THE_SHELL = /^(_|(OLD)?PWD|SHLVL|COLUMNS|LINES|(COLOR)?TERM.*|(NO|FORCE)_COLOR|npm_.*)$/;

/** Matches the usual ways in which code reads a variable, such as `env.NAME`, `environ["NAME"]` and `Getenv("NAME")`. */
const READ = String.raw`(env|ENV|environ|Variable)(\.get|\.fetch|::var)?(\.|[[(] *["'])[A-Za-z_][A-Za-z0-9_]*`;

async function readByProject(workspace: string): Promise<Set<string>> {
  const args = ["grep", "-IhoE", "--no-color", "--no-line-number", "--no-column", READ, "--", ".", ":!*.md"];
  // It also fails if nothing matches.
  const reads = await gitIn(workspace)
    .lines(args)
    .catch(() => []);
  return new Set(reads.map((read) => read.replace(/^.*\W/, "")));
}

/** Returns the variables of this terminal that the host keeps from the server, though the project's commands may read them. */
export async function lostVariables(project: ProjectSettings, host: HostName): Promise<string[]> {
  const known = [...variablesNamed(project.file(HOSTS[host].settings), host), ...wantedVariables(project, host)];
  const dropped = Object.keys(process.env).filter(
    (name) => process.env[name] && DROPS[host]?.(name) && !known.includes(name) && !OF_THE_SHELL.test(name),
  );
  const read = dropped.length > 0 ? await readByProject(project.workspace) : new Set();
  return dropped.filter((name) => READ_BY_TOOLS.test(name) || read.has(name)).sort();
}

/** Returns our own variables that are set here, and those that the settings name, which the server's entry does not pass on. */
export function unpassedVariables(project: ProjectSettings, host: HostName): string[] {
  const named = variablesNamed(project.file(HOSTS[host].settings), host);
  const isNeeded = (name: string): boolean =>
    variableSettings(project).env?.includes(name) || Boolean(process.env[name]);
  return wantedVariables(project, host).filter(
    (name) => DROPS[host]?.(name) && !named.includes(name) && isNeeded(name),
  );
}

/** Whether the server's entry gives it a ledger that hooks and commands, which have the host's environment, do not see. */
export function hasOwnLedger(project: ProjectSettings, host: HostName): boolean {
  const url = variablesSet(project.file(HOSTS[host].settings), host).RSA_DATABASE_URL;
  const isPassedOn = /^(\$\{?(env:)?|\{env:)RSA_DATABASE_URL\b/.test(String(url));
  return url !== undefined && !isPassedOn && url !== (process.env.RSA_DATABASE_URL ?? "");
}
