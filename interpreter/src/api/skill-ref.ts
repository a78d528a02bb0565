import { resolve } from "node:path";

import { type JsonObject, RsaError } from "@rsa/schemas";
import { type Definition, readDefinition } from "../history/definition.ts";
import { findSkill, skillId } from "../workspace/locate.ts";

/** What a run is typed by. A generated module gives its own; a skill folder has these. */
export interface SkillTypes {
  event: { type: string; payload?: object };
  context: object;
  input: object | undefined;
  state: string;
}

export interface Untyped extends SkillTypes {
  event: { type: string; payload?: Record<string, unknown> };
  context: JsonObject;
  input: Record<string, unknown>;
}

/** The `skill` that a generated `skill.machine.ts` exports. */
export interface CompiledSkill<Types extends SkillTypes = SkillTypes> {
  /** What its runs are keyed by. */
  name: string;
  definition: string;
  /** Never set. It carries the types. */
  types?: Types;
}

/** A skill's name or folder, or a generated module's `skill`. */
export type SkillRef<Types extends SkillTypes = Untyped> = string | CompiledSkill<Types>;

export function idOf(skill: SkillRef<SkillTypes>): string {
  if (typeof skill === "string") return skillId(skill);
  if (typeof skill?.definition === "string" && skillId(skill.name) === skill.name) return skill.name;
  throw new RsaError(
    "no-skill",
    'Give a skill\'s name or folder, or the export "skill" of its generated skill.machine.ts.',
  );
}

/** `given` is where a compiled skill's guard modules are. */
export async function loadSkill(
  workspace: string,
  skill: SkillRef<SkillTypes>,
  given?: string,
): Promise<{ definition: Definition; skillDir?: string }> {
  idOf(skill);
  if (typeof skill !== "string") {
    // Unpacking needs the JavaScript parser, which a stored run does without.
    const { unpackModel } = await import("@rsa/compiler/packed");
    const model = unpackModel(skill.definition);
    return { definition: { model }, skillDir: given && resolve(given) };
  }
  const skillDir = findSkill(workspace, skill);
  return { definition: await readDefinition(skillDir), skillDir };
}
