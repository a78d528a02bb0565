import { existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

export const MANIFEST_FILE = "skill.yaml";

export const isSkill = (dir: string): boolean => existsSync(join(dir, MANIFEST_FILE));

/** A manifest's path stands for its folder. */
export const folderOf = (path: string): string => resolve(basename(path) === MANIFEST_FILE ? dirname(path) : path);

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** Undefined where the path cannot be reached. Whoever reads it says why. */
export function changedAt(path: string): number | undefined {
  return existsSync(path) ? statSync(path, { throwIfNoEntry: false })?.ctimeMs : undefined;
}

/** A reader sees the old file or the new one, never a part. */
export function writeAtomically(file: string, text: string, mode?: number): void {
  mkdirSync(dirname(file), { recursive: true });
  const draft = join(dirname(file), `.rsa-${crypto.randomUUID()}.tmp`);
  try {
    writeFileSync(draft, text, { flag: "wx", mode });
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}
