import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { namesIn, realPath } from "@rsa/compiler/node";
import { inheritedEnv } from "./environment.ts";

/** One checkout of a git repository. */
export interface Worktree {
  root: string;
  /** The folder that was asked about, as it lies in this checkout. */
  dir: string;
  /** Git's own folder for a linked worktree. The main checkout has none. */
  gitDir?: string;
}

/** A folder and those above it, nearest first. */
export const foldersUpFrom = (dir: string): string[] =>
  dir === dirname(dir) ? [dir] : [dir, ...foldersUpFrom(dirname(dir))];

/** Where one of git's pointer files leads, if it is there and leads anywhere. */
function follow(file: string): string | undefined {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return undefined;
  const target = resolve(dirname(file), readFileSync(file, "utf8").replace(/^gitdir: |\r?\n$/g, ""));
  return existsSync(target) ? realpathSync(target) : undefined;
}

/** Returns the checkout that holds `folder`, git's own folder for it, and the one that all its worktrees share. */
export function repositoryAround(folder: string): { root: string; own: string; common: string } | undefined {
  const root = foldersUpFrom(realPath(folder)).find((dir) => existsSync(join(dir, ".git")));
  if (root === undefined) return undefined;
  const own = follow(join(root, ".git")) ?? join(root, ".git");
  return { root, own, common: follow(join(own, "commondir")) ?? own };
}

/** The checkouts of the repository that holds `folder`. It reads git's files, since a hook has no time to start git. */
export function worktreesOf(folder: string): Worktree[] {
  const real = realPath(folder);
  const repository = repositoryAround(real);
  if (!repository) return [];
  const { root, own, common } = repository;
  const main = common === own ? root : basename(common) === ".git" ? dirname(common) : undefined;
  const list = join(common, "worktrees");
  const linked = namesIn(list).flatMap((name) => {
    const dotGit = follow(join(list, name, "gitdir"));
    return dotGit === undefined ? [] : { root: dirname(dotGit), gitDir: join(list, name) };
  });
  const all = main === undefined ? linked : [{ root: main }, ...linked];
  return all.map((one) => ({ ...one, dir: join(one.root, relative(root, real)) }));
}

/** The innermost, since a worktree may lie inside the main checkout. */
export function worktreeAround(worktrees: Worktree[], path: string): Worktree | undefined {
  if (!existsSync(path)) return undefined;
  return foldersUpFrom(realpathSync(path)).flatMap((dir) => worktrees.filter(({ root }) => root === dir))[0];
}

/**
 * Returns the folder at or above `path` that seems to be what is left of a worktree. Git tracks nothing in it, and it
 * lies in a folder of worktrees or has most of what the checkout has at its top. Git is started only on suspicion.
 */
export function leftoverAround({ root }: Worktree, path: string): string | undefined {
  function tracked(...paths: string[]): string[] {
    const { spawnSync } = process.getBuiltinModule("node:child_process");
    const args = ["--literal-pathspecs", "ls-tree", "-z", "--name-only", "HEAD", ...paths];
    return (
      spawnSync("git", args, { cwd: root, env: inheritedEnv(), encoding: "utf8" })
        .stdout?.split("\0")
        .filter(Boolean) ?? []
    );
  }
  const folders = foldersUpFrom(realPath(path));
  return folders.slice(0, Math.max(0, folders.indexOf(root))).find((folder) => {
    const names = namesIn(folder);
    const isAmongWorktrees = /^\.?worktrees$/.test(basename(dirname(folder)));
    const isSuspect = isAmongWorktrees || names.filter((name) => existsSync(join(root, name))).length > 1;
    if (!isSuspect || tracked(relative(root, folder)).length > 0) return false;
    const top = tracked();
    return isAmongWorktrees || top.filter((name) => names.includes(name)).length > (top.length * 2) / 3;
  });
}
