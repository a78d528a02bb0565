import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { folderHolding, sha256 } from "@rsa/compiler/node";
import type { Model } from "@rsa/schemas";
import { listSkills } from "./locate.ts";

/** What a run knows of where its skill is. */
export interface SkillPlace {
  workspace: string;
  skill: string;
  skillDir?: string;
  model: Pick<Model, "bases">;
}

/** Returns the folder that has one of the skill's files today, or says why there is none. */
export function folderOfSkillFile(path: string, place: SkillPlace): { dir: string } | { error: string } {
  const { workspace, skill, skillDir, model } = place;
  if (skillDir === undefined)
    return { error: `${path} was not provided. Start the run with the option skillDir, the folder that holds it.` };
  const stored = resolve(workspace, skillDir);
  const dir = existsSync(stored) ? stored : listSkills(workspace).get(skill);
  if (dir !== undefined) return { dir: folderHolding(path, dir, model) };
  return { error: `${path} is gone with its skill. Put the folder back at ${stored}, or in skills/${skill}.` };
}

/** Returns the SHA-256 of a file of the skill in `dir`, or of a skill that it extends. */
export const digestOfSkillFile = (path: string, dir: string, model: Pick<Model, "bases">): string =>
  sha256(readFileSync(join(folderHolding(path, dir, model), path)));
