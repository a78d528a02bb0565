import { relative, resolve } from "node:path";
import { isInside, realPath } from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";

/** Relative if it is inside the workspace, so that it still holds after the project has moved. */
export const storedPath = (workspace: string, path: string): string =>
  isInside(workspace, path) ? relative(workspace, path).replaceAll("\\", "/") : path;

/** Resolves `path` against `root`, which it must not leave, by `..` or by a symlink. */
export function resolveInside(root: string, path: string, rootName = "the workspace"): string {
  const real = realPath(resolve(root, path));
  if (!isInside(realPath(root), real)) throw new RsaError("path-escapes", `${path} leads out of ${rootName}.`);
  return real;
}
