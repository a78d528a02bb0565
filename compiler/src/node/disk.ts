import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { orNothing } from "@rsa/schemas";
import { ENTRY_FILE } from "./entry-file.ts";

export const MANIFEST_FILE = "skill.yaml";

export const isSkill = (dir: string): boolean => existsSync(join(dir, MANIFEST_FILE));

/** Whether a folder holds a skill of prose alone. */
export const isPlainSkill = (dir: string): boolean => !isSkill(dir) && existsSync(join(dir, ENTRY_FILE));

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
export function writeAtomically(file: string, text: string | Uint8Array, mode?: number): void {
  mkdirSync(dirname(file), { recursive: true });
  const draft = join(dirname(file), `.rsa-${randomUUID()}.tmp`);
  try {
    writeFileSync(draft, text, { flag: "wx", mode });
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/** The entries of a folder, or none if it cannot be listed. */
export const namesIn = (dir: string): string[] => orNothing(() => readdirSync(dir)) ?? [];

/** The name without what a disk, an editor or a habit changes: letter case, composed accents and the extension. */
export function looseName(name: string): string {
  const extensions = /(\.(ya?ml|md|markdown|txt|hbs))+$/;
  const lower = name.normalize("NFC").toLowerCase().trim();
  return lower.replace(extensions, (all) => (all.includes(".y") ? ".yaml" : /\.m/.test(all) ? ".md" : all));
}

/** Says so if a folder is no skill only because of its manifest's name. */
export function misnamedManifest(dir: string): string | undefined {
  const name = isSkill(dir) ? undefined : namesIn(dir).find((one) => looseName(one) === MANIFEST_FILE);
  return name && `${join(relative("", dir), name)} is not read. Rename it to ${MANIFEST_FILE}.`;
}

/** Returns a path with its links resolved, as far as it exists. */
export function realPath(path: string): string {
  return existsSync(path) || path === dirname(path)
    ? realpathSync(path)
    : join(realPath(dirname(path)), basename(path));
}
