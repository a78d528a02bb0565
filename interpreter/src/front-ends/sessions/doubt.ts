import { execFile } from "node:child_process";
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { inheritedEnv } from "../../workspace/environment.ts";
import type { Worktree } from "../../workspace/worktrees.ts";

const PATIENCE_MS = 2000;

const isNewer = (file: string, since: number): boolean =>
  (lstatSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) > since;

export const wasAddedSince = ({ gitDir }: Worktree, since: number): boolean =>
  gitDir !== undefined && isNewer(join(gitDir, "commondir"), since);

/** Whether someone has edited or committed there. If git cannot say, they may have. */
export async function wasUsedSince({ root, gitDir }: Worktree, since: number): Promise<boolean> {
  if (gitDir !== undefined && isNewer(join(gitDir, "logs/HEAD"), since)) return true;
  try {
    const args = ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];
    const { stdout } = await promisify(execFile)("git", args, { cwd: root, env: inheritedEnv(), timeout: PATIENCE_MS });
    return stdout.split("\0").some((line) => line !== "" && isNewer(join(root, line.slice(3)), since));
  } catch {
    return true;
  }
}
