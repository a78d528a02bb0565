import { type Dirent, existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, join, resolve, sep } from "node:path";
import { orNothing, RsaError } from "@rsa/schemas";
import { displayPath } from "../diagnostics/source-text.ts";
import { folderOf, isInside, isPlainSkill, isSkill, MANIFEST_FILE, misnamedManifest, realPath } from "../node/disk.ts";

const SKIPPED = new Set(["node_modules", ".git", ".rsa"]);

/** The absolute paths of the skill folders that the arguments name or hold, each once. */
export function findSkills(paths: string[]): string[] {
  const found = paths.flatMap((path) => {
    const skills = skillsAt(path);
    if (skills.length > 0) return skills;
    const plain = foldersIn(folderOf(path)).find(isPlainSkill);
    if (plain !== undefined && misnamedSkills([path]).length === 0) {
      const folder = `./${displayPath(plain)}`.replace(/^\.\/(?=\.$|\.\.)/, "");
      const next = `\`rsa init ${folder}\` starts one from its words, and \`rsa install enforce-skill\` lets your agent draft the gates.`;
      throw new RsaError(
        "no-skill",
        `${displayPath(plain)} is a plain skill, with no ${MANIFEST_FILE} to check. ${next}`,
      );
    }
    const usual = `Name a folder that holds a ${MANIFEST_FILE} (not skill.yml), or create one with \`rsa init NAME\`.`;
    const mend = misnamedSkills([path]).join(" ") || usual;
    throw new RsaError("no-skill", `There is no skill in ${path}. ${mend}`);
  });
  // A skill that is also reached through a link keeps its own path.
  const byRealPath = new Map<string, string>();
  for (const dir of found) {
    const real = realpathSync(dir);
    if (!byRealPath.has(real) || dir === real) byRealPath.set(real, dir);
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

/**
 * Returns a folder and those below it, sorted, each once. Links are followed last, so that a folder which is also
 * there without a link keeps its own path.
 */
export function foldersIn(root: string, shouldSearch: (dir: string) => boolean = () => true): string[] {
  const byRealPath = new Map<string, string>();
  const links: string[] = [];
  function visit(dir: string, real: string): void {
    if (byRealPath.has(real)) return;
    byRealPath.set(real, dir);
    for (const entry of shouldSearch(dir) ? entriesOf(dir) : []) {
      if (SKIPPED.has(entry.name)) continue;
      if (entry.isDirectory()) visit(join(dir, entry.name), join(real, entry.name));
      else if (entry.isSymbolicLink()) links.push(join(dir, entry.name));
    }
  }
  const realRoot = realPath(root);
  visit(root, realRoot);
  for (const link of links) {
    if (!existsSync(link) || !statSync(link).isDirectory()) continue;
    const target = realPath(link);
    // A link to a folder around the root is a loop, and would widen the search to all that lies beside the root.
    if (!isInside(target, realRoot) || isSkill(link)) visit(link, target);
  }
  const sortKey = (dir: string): string => dir.replaceAll(sep, "\0");
  return [...byRealPath.values()].sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1));
}

/** A tree may hold folders that are someone else's, or that vanish during the search. */
const entriesOf = (dir: string): Dirent[] =>
  (orNothing(() => readdirSync(dir, { withFileTypes: true })) ?? []).sort((a, b) => (a.name < b.name ? -1 : 1));
