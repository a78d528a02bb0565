import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { isSkill, realPath } from "./disk.ts";

/** The nearest folder upward with `.rsa` or `.git`, else `start`. */
export function findWorkspace(start: string): string {
  for (let dir = start; ; dir = dirname(dir)) {
    // `.rsa` has a `.git` of its own, and is no workspace.
    if (basename(dir) !== ".rsa" && [".rsa", ".git"].some((name) => existsSync(join(dir, name)))) return dir;
    if (dir === dirname(dir)) return start;
  }
}

const PROJECT_FILES = [
  "rsa.config.json",
  "skills",
  ".claude",
  ".agents",
  "package.json",
  "pyproject.toml",
  "go.mod",
  "Cargo.toml",
];

/** Says so if the workspace that was found from `start` is the home folder, or lies above what looks like the project. */
export function doubtAbout(workspace: string, start: string): string | undefined {
  let project: string | undefined;
  for (let dir = start; dir !== workspace && dir !== dirname(dir); dir = dirname(dir)) {
    // A skill may have a package.json, and an agent's folder has skills.
    if (isSkill(dir) || basename(dir).startsWith(".")) project = undefined;
    else if (PROJECT_FILES.some((name) => existsSync(join(dir, name)))) project ??= dir;
  }
  const isHome = start !== workspace && workspace === realPath(homedir());
  if (project === undefined && !isHome) return undefined;
  const own = project ?? start;
  return `The workspace is ${isHome ? "the home folder, " : ""}${workspace}, and not ${own}: skills are found, runs kept and commands run there. To make ${own} its own workspace, create a folder .rsa in it.`;
}
