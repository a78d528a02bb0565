import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import type { Place, Remark } from "@rsa/schemas";

export function repositoryAround(dir: string): string | undefined {
  if (existsSync(join(dir, ".git"))) return dir;
  return dirname(dir) === dir ? undefined : repositoryAround(dirname(dir));
}

/** GitHub finds a file by its path from the repository's root, wherever the command ran. */
export function fromRepositoryRoot(remark: Remark): Remark {
  const root = repositoryAround(process.cwd()) ?? ".";
  const moved = <At extends Place>(at: At): At => ({ ...at, file: relative(root, at.file).replaceAll(sep, "/") });
  return { ...moved(remark), path: remark.path?.map(moved) };
}
