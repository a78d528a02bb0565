import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { isInside } from "@rsa/compiler/disk";
import { RsaError } from "@rsa/schemas";

/** Loading `node:crypto` takes a tenth of a command's time, and most commands hash nothing. */
export const sha256 = (data: string | Uint8Array): string =>
  process.getBuiltinModule("node:crypto").hash("sha256", data);

/** A path with its symlinks resolved, as far as it exists. */
function realPath(path: string): string {
  return existsSync(path) || path === dirname(path)
    ? realpathSync(path)
    : join(realPath(dirname(path)), basename(path));
}

/** Relative if it is inside the workspace, so that it still holds after the project has moved. */
export const storedPath = (workspace: string, path: string): string =>
  isInside(workspace, path) ? relative(workspace, path).replaceAll("\\", "/") : path;

/** Resolves `path` against `root`, which it must not leave, by `..` or by a symlink. */
export function resolveInside(root: string, path: string, rootName = "the workspace"): string {
  const real = realPath(resolve(root, path));
  if (!isInside(realPath(root), real)) throw new RsaError("path-escapes", `${path} leads out of ${rootName}.`);
  return real;
}
