// How `rsa install` knows its own copies and links again, so that it replaces or deletes nobody's work.

import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { isSkill, sha256 } from "@rsa/compiler/node";
import { orNothing } from "@rsa/schemas";
import { SCHEMA_LINK } from "../../../history/definition.ts";
import { ENTRY_FILE } from "../entry-point.ts";

/** A file in each copy. It holds the digest of the copy as it was made, and then whether the skill came with the package. */
const MARK = ".rsa-installed";

/** A link has no room for a mark, so the path in one of ours ends in this. It leads to the same folder, and git keeps it. */
export const LINK_ENDING = "/.";

/** No run reads these files of a skill, and a project's linter would. */
const FOR_AUTHORS = ["skill.machine.ts", "STATECHART.md", "skill.test.yaml", "skill-release.json"];

/** A file manager leaves these in a folder that it has only shown. */
const LITTER = [".DS_Store", "Thumbs.db"];

/** Whether a file or folder of a skill belongs in a copy. */
export const isCopied = (path: string): boolean =>
  ![".git", ".rsa", MARK, ...LITTER].includes(basename(path)) &&
  !(FOR_AUTHORS.includes(basename(path)) && isSkill(dirname(path)));

/** Returns the bytes of each file, as text. Git may check a copy out with other line ends, which is no edit. */
function contentsOf(dir: string, counts: (path: string) => boolean, prefix = ""): [string, string][] {
  return fs.readdirSync(dir, { withFileTypes: true }).flatMap((entry): [string, string][] => {
    const [path, name] = [join(dir, entry.name), prefix + entry.name];
    if (!counts(path)) return [];
    if (entry.isDirectory()) return contentsOf(path, counts, `${name}/`);
    if (entry.isSymbolicLink()) return [[name, fs.readlinkSync(path)]];
    return entry.isFile() ? [[name, fs.readFileSync(path, "latin1").replaceAll("\r\n", "\n")]] : [];
  });
}

function digestOf(dir: string): string {
  const files = contentsOf(dir, (path) => ![MARK, ...LITTER].includes(basename(path)));
  files.sort(([a], [b]) => (a < b ? -1 : 1));
  return sha256(files.map(([name, bytes]) => name + sha256(Buffer.from(bytes, "latin1"))).join());
}

export function markCopy(dir: string, isBundled: boolean): void {
  fs.writeFileSync(join(dir, MARK), `${digestOf(dir)}\n${isBundled ? "bundled" : "other"}\n`);
}

const markOf = (dir: string): string[] => fs.readFileSync(join(dir, MARK), "utf8").trim().split(/\s+/);

export const isCopy = (dir: string): boolean => fs.existsSync(join(dir, MARK)) && fs.lstatSync(dir).isDirectory();

export const isUneditedCopy = (dir: string): boolean => isCopy(dir) && markOf(dir)[0] === digestOf(dir);

/** The marks of earlier releases do not say, so the skill's name has to. */
export const mayBeBundled = (dir: string): boolean => isCopy(dir) && markOf(dir)[1] !== "other";

export const isOurLink = (path: string): boolean =>
  orNothing(() => fs.readlinkSync(path))?.endsWith(LINK_ENDING) === true;

/** Returns the files in which a copy differs from a skill, leaving out what copying itself changes. */
export function differences(copy: string, source: string, isInternal: boolean): string[] {
  const [here, there] = [copy, source].map((dir) => new Map(contentsOf(dir, isCopied))) as [Files, Files];
  if (isInternal || !there.has(ENTRY_FILE)) for (const files of [here, there]) files.delete(ENTRY_FILE);
  const bare = (text: string | undefined): string | undefined => text?.replace(SCHEMA_LINK, "");
  return [...new Set([...here.keys(), ...there.keys()])].sort().flatMap((name) => {
    if (bare(here.get(name)) === bare(there.get(name))) return [];
    return here.has(name) && there.has(name)
      ? name
      : `${name} (${here.has(name) ? "only in the copy" : "not in the copy"})`;
  });
}

type Files = Map<string, string>;
