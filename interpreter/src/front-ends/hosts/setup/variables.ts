// Some hosts keep variables from a server unless its entry names them. A run's commands get only what the server has.
import { checkSettings, readSettings, SETTINGS_FILE, type Settings } from "@rsa/adapters/settings";
import { orNothing } from "@rsa/schemas";
import { HOME_VARIABLES } from "../../../workspace/host-homes.ts";
import { HOSTS, type HostName } from "../hosts.ts";
import type { SettingsFile } from "../settings/settings-file.ts";
import type { ProjectSettings } from "./project-settings.ts";
import { entryPath } from "./server-entry.ts";

/** The variables that rsa itself reads. */
const OWN_VARIABLES = [
  "TYPESAFE_API_KEY",
  "TYPESAFE_BASE_URL",
  "TYPESAFE_DEFAULT_MODEL",
  "RSA_JUDGE_MODEL",
  "RSA_JUDGE_BASE_URL",
  "RSA_JUDGE_API_KEY",
  "RSA_JUDGE_TIMEOUT_MS",
  "RSA_DATABASE_URL",
];

/** With these, a host that is the judge logs in, if it has no stored login. */
const JUDGES_LOGINS: Record<string, string[]> = {
  claude: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_OAUTH_TOKEN"],
  codex: ["CODEX_API_KEY"],
};

const CODEX_KEEPS = ["HOME", "PATH", "SHELL", "USER", "LOGNAME", "LANG", "LC_ALL", "TERM", "TMPDIR", "TZ"];
const GEMINI_DROPS = /TOKEN|SECRET|PASSW|KEY|AUTH|CRED|PRIVATE|CERT|^(DATABASE_URL|DB_URI|CONNECTION_STRING)$/i;

/** Whether a host keeps a variable from a server whose entry does not name it. */
export const DROPS: Partial<Record<HostName, (name: string) => boolean>> = {
  codex: (name) => !CODEX_KEEPS.includes(name),
  gemini: (name) => GEMINI_DROPS.test(name) || /\/\/[^/\s]+:[^/\s]+@/.test(process.env[name] ?? ""),
  copilot: (name) => name === "NODE_ENV",
};

/** Returns the variables that a host's entry has to name. `named` are those of the project's settings. */
export function variablesFor(host: HostName, named: string[], judge?: string): string[] {
  const all = [...OWN_VARIABLES, ...(JUDGES_LOGINS[judge ?? ""] ?? []), ...named];
  if (host === "codex") return [...new Set([...all, ...HOME_VARIABLES])];
  // Gemini CLI also drops a variable for its value, so all are named. Copilot CLI passes NODE_ENV on by no name.
  return host === "gemini" ? [...new Set(all)] : [];
}

/** Returns the settings that name variables, with this install's edits. Throws if they cannot be read. */
export function variableSettings(project: ProjectSettings): Settings {
  const file = project.file(SETTINGS_FILE);
  return checkSettings({ env: file.get("env"), judge: file.get("judge") }, file.name);
}

export function wantedVariables(project: ProjectSettings, host: HostName): string[] {
  const { env = [], judge } = orNothing(() => variableSettings(project)) ?? {};
  return variablesFor(host, env, judge);
}

/** Returns the `env` of the server's entry. */
export const variablesSet = (file: SettingsFile, host: HostName): Record<string, unknown> =>
  Object(file.get(...entryPath(host), host === "opencode" ? "environment" : "env"));

/** Returns the variables that the server's entry passes on or sets. */
export const variablesNamed = (file: SettingsFile, host: HostName): unknown[] => [
  ...file.list(...entryPath(host), "env_vars"),
  ...Object.keys(variablesSet(file, host)),
];

const referenceTo = (name: string): string => `\${${name}}`;

/** Adds the names that the server's entry lacks. It never writes a value. */
export function passVariables(project: ProjectSettings, host: HostName): void {
  const file = project.file(HOSTS[host].settings);
  const path = entryPath(host);
  const missing = wantedVariables(project, host).filter((name) => !variablesNamed(file, host).includes(name));
  if (host === "codex") file.set([...path, "env_vars"], [...file.list(...path, "env_vars"), ...missing]);
  else for (const name of missing.toReversed()) file.set([...path, "env", name], referenceTo(name));
}

/** For a variable that is not set, a host gives the server an empty one, or the reference itself. This unsets those again. */
export function unsetPlaceholders(workspace: string): void {
  const { env = [], judge } = orNothing(() => readSettings(workspace)) ?? {};
  for (const name of variablesFor("gemini", env, judge))
    if (["", referenceTo(name)].includes(process.env[name] as string)) delete process.env[name];
}
