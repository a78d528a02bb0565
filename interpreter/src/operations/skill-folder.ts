import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { isSkill } from "@rsa/compiler/node";
import { advice, type Notice, RsaError, stepOn } from "@rsa/schemas";
import { isSourceOf } from "../history/definition.ts";
import type { Head } from "../history/head.ts";
import type { Store } from "../store/store.ts";
import { candidatesFor, isPath } from "../workspace/locate.ts";
import { worktreesOf } from "../workspace/worktrees.ts";

/**
 * Runs are kept under the name of a skill's folder, which another folder may have too. Gives a notice if `skill` means
 * another folder than the run's, and throws if it is moreover the path of a different skill.
 */
export function checkSkillFolder({ workspace }: Store, head: Head, skill: string): Notice[] {
  const { skillDir } = head.checkpoint;
  if (skillDir === undefined) return [];
  const own = resolve(workspace, skillDir);
  const meant = candidatesFor(workspace, skill).find(isSkill);
  const isMeant = (dir: string): boolean => isSkill(dir) && realpathSync(dir) === realpathSync(meant ?? dir);
  // A folder that is gone has moved, and a worktree has its own copy of the project's skills.
  if (meant === own || !isSkill(own) || isMeant(own)) return [];
  if (meant === undefined || worktreesOf(workspace).some(({ dir }) => isMeant(resolve(dir, skillDir)))) return [];

  const isCopy = isSourceOf(head.definition, meant);
  const clash = `The run ${head.runId} is of ${own}, and not of ${meant}, which has the same name.`;
  if (isCopy || !isPath(skill)) return isCopy && !isPath(skill) ? [] : [{ code: "skill-clash", message: clash }];
  const next = advice`Rename one folder, name this skill's run with ${{ do: "set", option: "job" }}, or archive that run with ${stepOn(head, "reset")}.`;
  throw new RsaError("skill-clash", clash, { next });
}
