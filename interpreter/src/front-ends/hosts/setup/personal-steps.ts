import { homedir } from "node:os";
import { join } from "node:path";
import { sha256 } from "@rsa/compiler/node";
import { codexHome, copilotHome, geminiHome } from "../../../workspace/host-homes.ts";
import { foldersUpFrom, worktreesOf } from "../../../workspace/worktrees.ts";
import { HOSTS, type HostName } from "../hosts.ts";
import { SettingsFile } from "../settings/settings-file.ts";
import { handlersOf } from "./hook-entries.ts";
import type { ProjectSettings } from "./project-settings.ts";

const fileIn = (home: string, name: string): SettingsFile => new SettingsFile(join(home, name));
const codexConfig = (): SettingsFile => new SettingsFile(join(codexHome(), "config.toml"));

/** Reads whether a person has trusted any of these folders. We never write it. */
const TRUSTS: Partial<Record<HostName, (dirs: string[]) => boolean>> = {
  claude(dirs) {
    const file = new SettingsFile(join(process.env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json"));
    const projects = Object(file.get("projects"));
    return dirs.some((dir) => projects[dir]?.hasTrustDialogAccepted === true);
  },
  codex: (dirs) => dirs.some((dir) => codexConfig().get("projects", dir, "trust_level") === "trusted"),
  gemini: (dirs) =>
    dirs.flatMap(foldersUpFrom).some((dir) => /^TRUST/.test(`${fileIn(geminiHome(), "trustedFolders.json").get(dir)}`)),
  copilot: (dirs) =>
    dirs
      .flatMap(foldersUpFrom)
      .some((dir) => fileIn(copilotHome(), "config.json").list("trustedFolders").includes(dir)),
};

/** Codex records a review under the hook's file, event and place, with a digest of the hook in its own normal form. */
function areHooksReviewed(project: ProjectSettings, dirs: string[]): boolean {
  const reviews = Object(codexConfig().get("hooks", "state"));
  return handlersOf(project, "codex").every(({ file, event, path }) => {
    const event_name = event.replace(/\B[A-Z]/g, "_$&").toLowerCase();
    const hook = {
      event_name,
      matcher: file.get(...path.slice(0, 3), "matcher"),
      hooks: [{ async: false, ...Object(file.get(...path)) }],
    };
    const keys = [...Object.keys(hook), ...Object.keys(hook.hooks[0])].sort();
    const digest = `sha256:${sha256(JSON.stringify(hook, keys))}`;
    return dirs.some((dir) => {
      const { trusted_hash, enabled } = Object(reviews[`${join(dir, file.name)}:${event_name}:${path[2]}:${path[4]}`]);
      return trusted_hash === digest && enabled !== false;
    });
  });
}

/** What a host asks of a person before it uses the project's settings, and has not had yet. */
export function personalSteps(project: ProjectSettings, host: HostName): string[] {
  const { workspace } = project;
  const { title } = HOSTS[host];
  const checkouts = worktreesOf(workspace).filter(({ gitDir }) => !gitDir);
  const dirs = [workspace, ...checkouts.flatMap(({ root, dir }) => [root, dir])];
  const isDone = (check: () => boolean): boolean => {
    try {
      return check();
    } catch {
      // The host's own files are not ours to find fault with.
      return false;
    }
  };
  // Claude Code takes one person's settings without trust.
  const needsTrust = host !== "claude" || project.file(".claude/settings.json").text.includes("mcp__rsa");
  return [
    needsTrust &&
      !isDone(() => TRUSTS[host]?.(dirs) ?? true) &&
      `Start ${title} here once, and trust the project. Until then it ignores these settings.`,
    host === "codex" &&
      !isDone(() => areHooksReviewed(project, dirs)) &&
      "Review the hooks in Codex with /hooks, and leave them on. It skips new or changed hooks without a word.",
  ].filter((step) => typeof step === "string");
}
