// One skill names another by a path from its own folder, or as `rsa:NAME` if the other comes with this package.

import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, posix, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type Model, orNothing } from "@rsa/schemas";

const BUNDLED = "rsa:";

export const isBundled = (reference: string): boolean => reference.startsWith(BUNDLED);

const PACKAGE = "rsa-statecharts";

const nameOfPackage = (dir: string): unknown =>
  orNothing(() => JSON.parse(readFileSync(join(dir, "package.json"), "utf8")).name);

let packageFolder: string | undefined;

/** Returns the folder of the skills that come with this package. An app that has bundled our code finds it installed. */
export function bundledSkillsFolder(): string {
  const start = import.meta.url ? dirname(fileURLToPath(import.meta.url)) : process.cwd();
  for (let dir = start; packageFolder === undefined; dir = dirname(dir)) {
    packageFolder = [dir, join(dir, "node_modules", PACKAGE)].find((one) => nameOfPackage(one) === PACKAGE);
    if (dir === dirname(dir)) break;
  }
  return join(packageFolder ?? join(start, "node_modules", PACKAGE), "skills");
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
