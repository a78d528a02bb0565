import { realpathSync } from "node:fs";
import { join, posix, resolve } from "node:path";
import { displayPath, type Fault, SourceText } from "../diagnostics/source-text.ts";

import { quote, suggest } from "../machine/model/wording.ts";
import { MANIFEST_FILE, namesIn } from "../node/disk.ts";
import { bundledSkillsFolder, isBundled, referencedFolder } from "../node/skill-references.ts";
import { filesInMemory, filesOnDisk, type SkillFiles, sizeFault } from "./files.ts";

/** A skill that is still to be read, on disk or in memory. */
export interface SkillFolder {
  /** The same however the folder is reached. */
  id: string;
  dir?: string;
  /** What diagnostics call the manifest. */
  file: string;
  source: SourceText | Fault;
  files: SkillFiles;
  /** The skill in a folder that is named relative to this one. */
  beside(folder: string): SkillFolder;
}

export function folderOnDisk(dir: string): SkillFolder {
  const files = filesOnDisk(dir);
  const source = files.read(MANIFEST_FILE);
  const id = source instanceof SourceText ? realpathSync.native(dir) : resolve(dir);
  const file = displayPath(join(dir, MANIFEST_FILE));
  return { id, dir, file, source, files, beside: (folder) => folderOnDisk(join(dir, folder)) };
}

/** `texts` are by their paths from the first skill's folder, and `id` is this one's. */
export function folderInMemory(file: string, texts: Record<string, string>, id = "."): SkillFolder {
  const prefix = id === "." ? "" : `${id}/`;
  const own = Object.entries(texts)
    .map(([path, text]) => [posix.normalize(path.replaceAll("\\", "/")), text] as const)
    .flatMap(([path, text]) => (path.startsWith(prefix) ? [[path.slice(prefix.length), text] as const] : []));
  const files = filesInMemory(posix.dirname(file), Object.fromEntries(own));
  const text = new Map(own).get(MANIFEST_FILE);
  return {
    id,
    file,
    files,
    source:
      text === undefined
        ? files.read(MANIFEST_FILE)
        : (sizeFault(file, Buffer.byteLength(text)) ?? new SourceText(file, text)),
    beside: (folder) =>
      folderInMemory(posix.join(posix.dirname(file), folder, MANIFEST_FILE), texts, posix.join(id, folder)),
  };
}

/** Returns the skill that the one in `from` names in `call` or `extends`. */
export const folderNamed = (from: SkillFolder, reference: string): SkillFolder =>
  isBundled(reference) ? folderOnDisk(referencedFolder(".", reference)) : from.beside(reference);

/** Returns the bundled skills to choose from, if one was meant, and otherwise `usage`. */
export function helpForMissingSkill(reference: string, usage: string): string {
  const bundled = namesIn(bundledSkillsFolder()).map((name) => `rsa:${name}`);
  if (isBundled(reference)) return suggest(reference, bundled) ?? "Install rsa-statecharts where this program runs.";
  const meant = `rsa:${posix.basename(reference)}`;
  return bundled.includes(meant) ? `For the bundled skill, write ${quote(meant)}.` : usage;
}
