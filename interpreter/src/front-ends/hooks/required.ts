// What `require` asks of a write tool.

import { listOf } from "@rsa/compiler/machine";
import { isInside, realPath } from "@rsa/compiler/node";
import { canonicalJson, stepOn } from "@rsa/schemas";
import { storedPath } from "../../workspace/paths.ts";
import { governing, type Requirement, requiredSkills, requirementsIn } from "../../workspace/requirements.ts";
import { bindingsTo } from "../../workspace/session-bindings.ts";
import { worktreesOf } from "../../workspace/worktrees.ts";
import { userCommandNames } from "../wording/user-commands.ts";
import { type HeldRun, unfinished } from "./held-runs.ts";
import type { Policy } from "./policies.ts";
import type { Write } from "./writes.ts";

/** Returns the skills of which a run lets a file be changed. None if the file is not governed. */
export function skillsFor({ dir, file: origin, text }: Policy, file: string): string[] {
  const rules = isInside(dir, file) ? requirementsIn(text, origin) : [];
  return rules.length > 0 ? requiredSkills(governing(rules)(storedPath(dir, file))) : [];
}

/** Returns the run that lets a session change a file which needs one of `skills`. */
export async function runFor({ dir }: Policy, skills: string[], held: HeldRun[]): Promise<HeldRun | undefined> {
  // A run follows its session into another worktree.
  const checkouts = [...new Set([dir, ...worktreesOf(dir).map((one) => one.dir)])];
  const own = held.find(({ head, tree }) => skills.includes(head.skill) && checkouts.includes(tree));
  if (own) return own;
  // Some hosts do not tell their shell the session, so a run that was started there is nobody's.
  const active = await unfinished(checkouts.flatMap((workspace) => skills.map((skill) => ({ workspace, skill }))));
  return active.find(({ head, workspace, tree }) => tree === dir && bindingsTo(workspace, head).length === 0);
}

/** It is all that an agent may know of skills, so it gives the whole first call. */
export function reasonToStart({ dir }: Policy, skills: string[], file: string): string {
  const [skill = ""] = skills;
  const command = userCommandNames(dir, false)(stepOn({ skill }, "start"));
  return [
    `This project lets ${storedPath(dir, file)} be changed only in a run of ${listOf(skills, "or")}, and this session has none.`,
    `Start one: call reactive_invoke_skill of the MCP server rsa with {"skill": ${JSON.stringify(skill)}, "payload": {"goal": "THE TASK"}}, or run ${command}.`,
    "Then do what each view says, and send its signals with reactive_emit_signal. To go on with an earlier run, call reactive_state.",
    "The run takes in the edits made so far. Do not make this one through the shell: a change with no run fails verification.",
  ].join("\n");
}

/** Whether a write to the settings would take away a path or a rule. It may add some, and let more skills count. */
export function dropsRule({ file, text }: Policy, write: Write): boolean {
  if (write.file !== realPath(file)) return false;
  const [before, edited] = [requirementsIn(text, file), write.apply(text)];
  const spared = ({ paths }: Requirement): string => canonicalJson(paths.filter((glob) => glob.startsWith("!")));
  const keeps = (rule: Requirement, old: Requirement): boolean =>
    spared(rule) === spared(old) && old.paths.every((glob) => rule.paths.includes(glob));
  try {
    const after = requirementsIn(edited, file);
    return !before.every((old) => after.some((rule) => keeps(rule, old)));
  } catch {
    // Settings that cannot be read enforce nothing.
    return before.length > 0;
  }
}
