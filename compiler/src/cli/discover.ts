import { type Dirent, existsSync, lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { RsaError } from "@rsa/schemas";
import { folderOf, isSkill, MANIFEST_FILE, misnamedManifest } from "../node/disk.ts";

const SKIPPED = new Set(["node_modules", ".git", ".rsa"]);

/** The absolute paths of the skill folders that the arguments name or hold, each once. */
export function findSkills(paths: string[]): string[] {
  const found = paths.flatMap((path) => {
    const skills = skillsAt(path);
    if (skills.length > 0) return skills;
    const usual = `Name a folder that holds a ${MANIFEST_FILE} (not skill.yml), or create one with \`rsa init NAME\`.`;
    const mend = misnamedSkills([path]).join(" ") || usual;
    throw new RsaError("no-skill", `There is no skill in ${path}. ${mend}`);
  });
  // A skill that is also reached through a link keeps its own path.
  const byRealPath = new Map<string, string>();
  for (const dir of found) {
    const real = realpathSync(dir);
    if (!byRealPath.has(real) || !lstatSync(dir).isSymbolicLink()) byRealPath.set(real, dir);
  }
  return [...byRealPath.values()];
}

/** A sentence for each folder that a search passes over only because of its manifest's name. */
export function misnamedSkills(paths: string[]): string[] {
  const folders = paths.flatMap((path) => foldersIn(folderOf(path), (dir) => !isSkill(dir)));
  return [...new Set(folders)].flatMap((dir) => misnamedManifest(dir) ?? []);
}

function skillsAt(path: string): string[] {
  if (!existsSync(path)) throw new RsaError("no-skill", `${path} does not exist. Check the path.`);
  if (statSync(path).isDirectory()) return skillsIn(resolve(path));
  if (basename(path) === MANIFEST_FILE) return [folderOf(path)];
  throw new RsaError("no-skill", `${path} is neither a folder nor a ${MANIFEST_FILE}. Name the skill's folder.`);
}

/** A skill's own folders are not searched for more. */
export const skillsIn = (root: string): string[] => foldersIn(root, (dir) => !isSkill(dir)).filter(isSkill);

/** A folder and those below it, sorted. A link counts only where it is a skill, and is never searched: none can loop. */
export function foldersIn(dir: string, shouldSearch: (dir: string) => boolean = () => true): string[] {
  const below = (shouldSearch(dir) ? entriesOf(dir) : []).flatMap((entry) => {
    const path = join(dir, entry.name);
    if (SKIPPED.has(entry.name)) return [];
    if (entry.isDirectory()) return foldersIn(path, shouldSearch);
    return entry.isSymbolicLink() && isSkill(path) ? [path] : [];
  });
  return [dir, ...below];
}

function entriesOf(dir: string): Dirent[] {
  try {
    return readdirSync(dir, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch {
    // A tree may hold folders that are someone else's, or that vanish during the search.
    return [];
  }
}
