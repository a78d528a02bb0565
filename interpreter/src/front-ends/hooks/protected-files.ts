// The files that enforce a run. A write tool may change none of them in a run, or under `require`.

import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { calledFolders, isInside, realPath, referencedFolder } from "@rsa/compiler/node";
import { storedPath } from "../../workspace/paths.ts";
import { isReceiptPath } from "../../workspace/receipt-names.ts";
import { HOSTS } from "../hosts/hosts.ts";
import type { HeldRun } from "./held-runs.ts";

/** Where hosts look for hooks and servers, in a project and in the home folder. */
const HOSTS_SETTINGS = [
  ...Object.values(HOSTS).map(({ settings }) => settings),
  ".claude/settings.json",
  ".claude/settings.local.json",
  ".claude.json",
  ".codex/hooks.json",
  ".github/hooks",
  ".copilot/config.json",
  ".copilot/mcp-config.json",
  "opencode.jsonc",
  ".opencode/plugins/rsa-statecharts.js",
  ".config/opencode/opencode.json",
  ".cursor/hooks.json",
];

/** The same, in the folders that these variables name. */
const MOVED_SETTINGS = {
  CLAUDE_CONFIG_DIR: ["settings.json", ".claude.json"],
  CODEX_HOME: ["config.toml", "hooks.json"],
};

/** The usual disks of macOS and Windows take a name in any letter case. */
const isAmong = (places: string[], file: string): boolean =>
  places.some((place) => isInside(realPath(place).toLowerCase(), file.toLowerCase()));

/** Returns the folders of a run's skill and of those that it calls. Of a skill that is the project itself, only its files. */
function skillPlacesOf({ head, workspace, tree }: HeldRun): string[] {
  const { skillDir } = head.checkpoint;
  if (skillDir === undefined) return [];
  const copies = Object.values(HOSTS).map(({ skills }) => join(skills, head.skill));
  const dirs = [
    ...new Set([workspace, tree].flatMap((root) => [skillDir, ...copies].map((dir) => resolve(root, dir)))),
  ];
  return dirs.flatMap((dir) => {
    const isProject = [workspace, tree].some((root) => isInside(realPath(dir), realPath(root)));
    const own = isProject ? (head.definition.source?.files ?? []) : ["."];
    return [...own, ...calledFolders(head.model)].map((path) => referencedFolder(dir, path));
  });
}

/** Says why a write tool may not change this file, if so. `roots` are the folders of the projects that are at work. */
export function whyProtected(file: string, roots: string[], runs: HeldRun[]): string | undefined {
  const settings = [
    ...[...roots, homedir()].flatMap((root) => HOSTS_SETTINGS.map((name) => join(root, name))),
    ...Object.entries(MOVED_SETTINGS).flatMap(([variable, names]) =>
      names.flatMap((name) => (process.env[variable] ? join(process.env[variable], name) : [])),
    ),
  ];
  if (isAmong(settings, file))
    return "holds the hooks or the servers that enforce runs here. If it has to change, ask the user to change it.";
  if (
    isAmong(
      roots.map((root) => join(root, ".rsa")),
      file,
    )
  )
    return "belongs to the record of runs, which only rsa writes. Move a run with its signals.";
  if (roots.some((root) => isReceiptPath(storedPath(realPath(root), file))))
    return "is a receipt, which only a run writes. Finish a run to get a new one.";
  const run = runs.find((one) => isAmong(skillPlacesOf(one), file));
  return run && `is part of ${run.head.skill}, which is running. Change a skill only after its run has ended.`;
}
