import { existsSync, mkdirSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { RsaError } from "@rsa/schemas";

/** A path with its symlinks resolved, as far as it exists. */
function realPath(path: string): string {
  return existsSync(path) || path === dirname(path)
    ? realpathSync(path)
    : join(realPath(dirname(path)), basename(path));
}

export function isInside(root: string, path: string): boolean {
  const way = relative(root, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Resolves `path` against `root`, which it must not leave, by `..` or by a symlink. */
export function resolveInside(root: string, path: string, rootName = "the workspace"): string {
  const real = realPath(resolve(root, path));
  if (!isInside(realPath(root), real)) throw new RsaError("path-escapes", `${path} leads out of ${rootName}.`);
  return real;
}

/** A reader sees the old file or the new one, never a part. */
export function writeAtomically(file: string, text: string, mode?: number): void {
  mkdirSync(dirname(file), { recursive: true });
  const draft = join(dirname(file), `.rsa-${process.pid}.tmp`);
  try {
    rmSync(draft, { force: true });
    writeFileSync(draft, text, { flag: "wx", mode });
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}
