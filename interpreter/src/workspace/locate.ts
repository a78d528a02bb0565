import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { folderOf, isPlainSkill, isSkill, MANIFEST_FILE, misnamedManifest } from "@rsa/compiler/node";
import { advice, RsaError } from "@rsa/schemas";
import { claudeHome, codexHome, copilotHome, geminiHome, opencodeHome } from "./host-homes.ts";
import { pluginSkillHomes } from "./plugins.ts";

export const SKILL_HOMES = ["skills", ".claude/skills", ".agents/skills"];
const personalHomes = (): string[] => [
  ...SKILL_HOMES.map((home) => join(homedir(), home)),
  ...[claudeHome(), codexHome(), join(geminiHome(), "config"), geminiHome(), copilotHome(), opencodeHome()].map(
    (home) => join(home, "skills"),
  ),
];

export const isPath = (skill: string): boolean => /[/\\]|^\.\.?$/.test(skill) || skill === MANIFEST_FILE;

/** What a skill's runs are keyed by: its folder's name. The folder need not exist any more. */
export function skillId(skill: string): string {
  const id = isPath(skill) ? basename(folderOf(skill)) : skill;
  if (id === "" || id.includes("\0")) throw new RsaError("no-skill", "Name a skill, or give the path of its folder.");
  return id;
}

const homesOf = (workspace: string): string[] => [
  ...SKILL_HOMES.map((home) => join(workspace, home)),
  ...personalHomes(),
  ...pluginSkillHomes(workspace),
];

/** Where a skill may be, in the order in which it is looked for. */
export function candidatesFor(workspace: string, skill: string): string[] {
  const id = skillId(skill);
  return isPath(skill) ? [folderOf(skill)] : [...homesOf(workspace).map((home) => join(home, id)), resolve(id)];
}

export function findSkill(workspace: string, skill: string): string {
  const candidates = candidatesFor(workspace, skill);
  const found = candidates.find(isSkill);
  if (found !== undefined) return found;
  const misnamed = candidates.map(misnamedManifest).find(Boolean);
  if (misnamed) throw new RsaError("no-skill", misnamed);
  const plain = candidates.find(isPlainSkill);
  if (plain !== undefined) {
    const next = advice`Give that folder to ${{ do: "init" }}, or let an agent draft the gates with the bundled skill enforce-skill.`;
    throw new RsaError("no-skill", `${plain} is a plain skill, with no ${MANIFEST_FILE} yet.`, { next });
  }
  if (isPath(skill)) throw new RsaError("no-skill", `There is no ${MANIFEST_FILE} in ${folderOf(skill)}.`);
  const known = [...listSkills(workspace).keys()];
  const mend =
    known.length > 0
      ? [`Known skills: ${known.join(", ")}.`]
      : advice`Give its path, or create one with ${{ do: "init" }}.`;
  throw new RsaError(
    "no-skill",
    `There is no skill named "${skill}" in ${SKILL_HOMES.join(", ")} of the workspace ${workspace} or the home folder.`,
    { next: advice`${mend} A skill that comes with rsa needs ${{ do: "install" }} first.` },
  );
}

/** The folder of each skill that can be called by name. */
export function listSkills(workspace: string): Map<string, string> {
  const skills = new Map<string, string>();
  for (const home of homesOf(workspace).filter((dir) => existsSync(join(dir, "/")))) {
    for (const name of readdirSync(home).sort()) {
      if (!skills.has(name) && isSkill(join(home, name))) skills.set(name, join(home, name));
    }
  }
  return skills;
}
