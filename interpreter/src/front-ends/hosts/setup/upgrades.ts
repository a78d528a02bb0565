// Where an installed skill comes from, and whether its copy has fallen behind.

import { realpathSync } from "node:fs";
import { basename, join } from "node:path";
import { isInside, isSkill, realPath } from "@rsa/compiler/node";
import { readDefinition } from "../../../history/definition.ts";
import { candidatesFor, findSkill, isPath, listSkills, skillId } from "../../../workspace/locate.ts";
import { shellWord } from "../../wording/step-names.ts";
import { packageFile } from "../package-files.ts";
import { differences, isCopy, isUneditedCopy, mayBeBundled } from "./copy-marks.ts";

export const comesWithPackage = (source: string): boolean => isInside(realPath(packageFile("skills")), source);

/** The user's own skills come before those that ship with the package. A copy stands for what it was copied from. */
export function sourceOf(workspace: string, skill: string): string {
  if (isPath(skill)) return realpathSync(findSkill(workspace, skill));
  const bundled = packageFile(join("skills", skillId(skill)));
  const found = listSkills(workspace).get(skill);
  if (isSkill(bundled) && (found === undefined || mayBeBundled(realPath(found)))) return realpathSync(bundled);
  const original = candidatesFor(workspace, skill).find((dir) => isSkill(dir) && !isCopy(realPath(dir)));
  return realpathSync(original ?? findSkill(workspace, skill));
}

export interface Drift {
  /** Only an outdated copy may be replaced. */
  kind: "outdated" | "newer" | "edited";
  files: string[];
  message: string;
}

/** Returns how the skill at `folder` of the workspace differs from `source`, if it does. */
export async function driftOf(workspace: string, folder: string, source: string): Promise<Drift | undefined> {
  const copy = join(workspace, folder);
  if (realPath(copy) === source) return undefined;
  const { model } = await readDefinition(source);
  const files = differences(copy, source, model.internal === true);
  if (files.length === 0) return undefined;
  const install = `\`rsa install ${basename(folder)}\``;
  if (!isUneditedCopy(copy)) {
    const message =
      `${folder} may hold edits of yours, and is kept. It differs from ${source} in ${files.join(", ")}.\n` +
      `\`git diff --no-index ${shellWord(source)} ${shellWord(folder)}\` shows the lines. ` +
      "To upgrade it, move it away and install again.";
    return { kind: "edited", files, message };
  }
  const [ours = "", theirs = ""] = [model.version, (await readDefinition(copy).catch(() => undefined))?.model.version];
  if (comesWithPackage(source) && mayBeBundled(copy) && theirs.localeCompare(ours, "en", { numeric: true }) > 0) {
    const message = `${folder} is version ${theirs}, which is newer than this package's ${ours}, and is kept. Upgrade the package.`;
    return { kind: "newer", files, message };
  }
  return { kind: "outdated", files, message: `${folder} is an older copy of ${source}. ${install} upgrades it.` };
}
