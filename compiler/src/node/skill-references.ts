// One skill names another by a path from its own folder, or as `rsa:NAME` if the other comes with this package.

import { existsSync } from "node:fs";
import { basename, dirname, join, posix, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Model } from "@rsa/schemas";

const BUNDLED = "rsa:";

export const isBundled = (reference: string): boolean => reference.startsWith(BUNDLED);

/** Returns the folder of the skills that come with this package. */
export function bundledSkillsFolder(): string {
  let dir = dirname(fileURLToPath(import.meta.url));
  while (!existsSync(join(dir, "schemas/skill.schema.json")) && dir !== dirname(dir)) dir = dirname(dir);
  return join(dir, "skills");
}

/** Returns what `reference` names when the skill at `from` writes it, in one spelling for every system. */
export function joinReferences(from: string, reference: string): string {
  const path = reference.replaceAll("\\", "/");
  if (isBundled(path)) return path;
  const prefix = isBundled(from) ? BUNDLED : "";
  const joined = posix.isAbsolute(path) ? path : posix.join(from.slice(prefix.length), path);
  return prefix + joined.replace(/(?<=.)\/$/, "");
}

/** Returns the folder that the skill in `dir` means by a reference. */
export function referencedFolder(dir: string, reference: string): string {
  return isBundled(reference) ? join(bundledSkillsFolder(), reference.slice(BUNDLED.length)) : join(dir, reference);
}

/** Returns the name of the folder that the skill in `dir` means by a reference. It asks nothing of the disk. */
export const referencedName = (dir: string, reference: string): string =>
  basename(isBundled(reference) ? reference.slice(BUNDLED.length) : resolve("/", dir, reference));

/** Returns the folder that holds one of a skill's files: its own, or else that of the nearest skill that it extends. */
export function folderHolding(path: string, dir: string, { bases = [] }: Pick<Model, "bases">): string {
  const folders = [dir, ...bases.map((base) => referencedFolder(dir, base))];
  return folders.find((folder) => existsSync(join(folder, path))) ?? dir;
}
