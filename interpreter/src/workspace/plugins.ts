import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { isInside } from "@rsa/compiler/node";
import { claudeHome, codexHome } from "./host-homes.ts";

type Installations = Record<string, { installPath: string; projectPath?: string }[]>;

function claudePlugins(workspace: string): string[] {
  const list = join(claudeHome(), "plugins/installed_plugins.json");
  try {
    const { plugins } = JSON.parse(readFileSync(list, "utf8")) as { plugins: Installations };
    return Object.values(plugins)
      .flat()
      .flatMap(({ installPath, projectPath }) => (!projectPath || isInside(projectPath, workspace) ? installPath : []));
  } catch {
    // No plugins, or a list that is not ours to find fault with.
    return [];
  }
}

const foldersIn = (dir: string): string[] =>
  (existsSync(join(dir, "/")) ? readdirSync(dir, { withFileTypes: true }) : [])
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => join(dir, name));

/** Its cache is laid out by marketplace, plugin and version. The latest installed comes first. */
const codexPlugins = (): string[] =>
  foldersIn(join(codexHome(), "plugins/cache"))
    .flatMap(foldersIn)
    .flatMap(foldersIn)
    .sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);

/** The skill folders of the plugin that started this process, and of those that Claude Code and Codex have installed. */
export function pluginSkillHomes(workspace: string): string[] {
  const roots = [process.env.CLAUDE_PLUGIN_ROOT, ...claudePlugins(workspace), ...codexPlugins()];
  return roots.flatMap((root) => (root ? join(root, "skills") : []));
}
