import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { realPath } from "@rsa/compiler/node";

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

/** The checkouts of the repository that holds `folder`. It reads git's files, since a hook has no time to start git. */
export function worktreesOf(folder: string): Worktree[] {
  const real = realPath(folder);
  const root = foldersUpFrom(real).find((dir) => existsSync(join(dir, ".git")));
  if (root === undefined) return [];
  const own = follow(join(root, ".git")) ?? join(root, ".git");
  const common = follow(join(own, "commondir")) ?? own;
  const main = common === own ? root : basename(common) === ".git" ? dirname(common) : undefined;
  const list = join(common, "worktrees");
  const linked = (existsSync(list) ? readdirSync(list) : []).flatMap((name) => {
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
