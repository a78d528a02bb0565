import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isInside, realPath } from "@rsa/compiler/node";
import { foldersUpFrom, repositoryAround } from "../../workspace/worktrees.ts";

/** A settings file that may have `require`. It is not parsed yet, so that a project without any pays little. */
export interface Policy {
  /** The folder that its paths start from. */
  dir: string;
  file: string;
  text: string;
}

/** Returns those at and above a path, up to the root of its checkout. */
export function policiesOver(path: string): Policy[] {
  const { root, own, common } = repositoryAround(path) ?? {};
  // A worktree lacks settings that are not committed, and then has those of the main checkout.
  const inMain = (dir: string): string[] =>
    root && common && own !== common ? [join(dirname(common), relative(root, dir))] : [];
  return foldersUpFrom(realPath(path))
    .filter((dir) => root === undefined || isInside(root, dir))
    .flatMap((dir) => {
      const file = [dir, ...inMain(dir)].map((one) => join(one, "rsa.config.json")).find(existsSync);
      const text = file === undefined ? "" : readFileSync(file, "utf8");
      return file !== undefined && text.includes('"require"') ? { dir, file, text } : [];
    });
}
