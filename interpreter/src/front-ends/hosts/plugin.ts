// Writes a skill, the server's entry and the hooks as one plugin for Claude Code and Codex.

import { basename, join, posix, resolve } from "node:path";
import { checkSettings, readSettings } from "@rsa/adapters/settings";
import { isInside, realPath } from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";
import { readDefinition } from "../../history/definition.ts";
import { skillId } from "../../workspace/locate.ts";
import { checkSkillName } from "./entry-point.ts";
import type { InstallOptions } from "./install.ts";
import { hookEntries } from "./setup/hook-entries.ts";
import { pluginLauncher } from "./setup/launcher.ts";
import { ProjectSettings } from "./setup/project-settings.ts";
import { CALL_SECONDS, SERVER_NAME } from "./setup/server-entry.ts";
import { addSkillWithChildren, type Changes } from "./setup/skill-copies.ts";
import { sourceOf } from "./setup/upgrades.ts";
import { variablesFor } from "./setup/variables.ts";

/** They concern one project, and a plugin serves many. */
const FOR_PROJECTS = ["host", "allow", "review", "require", "workflow", "checks"] as const;

interface Plugin extends Changes {
  name: string;
  /** What only a person can do. */
  steps: string[];
}

/** `folder` is the plugin's own, and gives it its name. What else is in it, or in its manifests, is kept. */
export async function writePlugin(
  workspace: string,
  given: string | undefined,
  folder: string,
  options: InstallOptions,
): Promise<Plugin> {
  if (given === undefined)
    throw new RsaError("usage", "--plugin needs a skill: rsa install ship-change --plugin plugins/ship.");
  const misplaced = FOR_PROJECTS.find((option) => options[option]);
  if (misplaced) throw new RsaError("usage", `--${misplaced} sets a project up, so it does not go with --plugin.`);
  const dir = realPath(resolve(folder));
  const source = sourceOf(workspace, given);
  if (isInside(dir, realPath(workspace)) || isInside(source, dir))
    throw new RsaError("usage", `A plugin needs a folder of its own, such as plugins/${skillId(given)}.`);
  const name = checkSkillName(basename(dir));
  const { model } = await readDefinition(source);
  const { env = [], judge } = checkSettings(
    { ...readSettings(workspace), ...(options.env && { env: options.env }) },
    "--env",
  );
  const files = new ProjectSettings(dir);
  for (const host of ["claude", "codex"] as const) {
    const launcher = pluginLauncher(host);
    const [command, ...args] = launcher.server;
    const [servers, hooks] = [`./${host}/mcp.json`, `./${host}/hooks.json`];
    const more = host === "codex" && { env_vars: variablesFor(host, env, judge), tool_timeout_sec: CALL_SECONDS };
    files.file(posix.normalize(servers)).set(["mcpServers", SERVER_NAME], { command, args, ...more });
    for (const [event, entry] of hookEntries(host, launcher))
      files.file(posix.normalize(hooks)).set(["hooks", event], [entry]);
    const manifest = files.file(`.${host}-plugin/plugin.json`);
    const members = {
      hooks,
      mcpServers: servers,
      description: model.description || `Runs the ${model.name} workflow.`,
      name,
    };
    for (const [key, value] of Object.entries(members)) if (manifest.get(key) === undefined) manifest.set([key], value);
  }
  files.checkPaths();

  const changes: Changes = { changed: [], notes: [] };
  await addSkillWithChildren(dir, source, `skills/${checkSkillName(skillId(given))}`, changes);
  changes.changed.push(...files.save());
  const steps = [`List ${folder} in your marketplace. Whoever installs it needs rsa on the PATH.`];
  return { name, ...changes, changed: changes.changed.map((path) => join(folder, path)), steps };
}
