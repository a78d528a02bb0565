import { chartOf } from "@rsa/compiler/machine";
import { type Model, RsaError } from "@rsa/schemas";
import { readDefinition } from "../../history/definition.ts";
import { contractsOf } from "../../views/contracts.ts";
import { findSkill, listSkills } from "../../workspace/locate.ts";
import { shellWord } from "../wording/step-names.ts";
import { userCommand } from "../wording/user-commands.ts";

export interface SkillSummary {
  name: string;
  description?: string;
  /** Set if the skill cannot be built. */
  error?: string;
}

interface Outline {
  name: string;
  description?: string;
  initial_state: string;
  /** For each state that a run can be in, the lines of its open signals. */
  states: Record<string, string[]>;
}

/** The skill as it is on disk now, which a run that began earlier need not share. */
export async function readModel(workspace: string, skill: string): Promise<Model> {
  return (await readDefinition(findSkill(workspace, skill))).model;
}

/** Each skill that a host is offered. A broken one does not hide the others. */
export async function summarizeSkills(workspace: string): Promise<SkillSummary[]> {
  const summaries = await Promise.all(
    [...listSkills(workspace)].map(async ([name, dir]) => {
      try {
        const { description, internal } = (await readDefinition(dir)).model;
        return internal ? [] : { name, description };
      } catch (error) {
        if (!(error instanceof RsaError)) throw error;
        return {
          name,
          error: `It cannot be built. \`${userCommand("rsa-compile", `--check ${shellWord(dir)}`, workspace)}\` says why.`,
        };
      }
    }),
  );
  return summaries.flat();
}

export function outlineOf(model: Model): Outline {
  const chart = chartOf(model);
  return {
    name: model.name,
    description: model.description,
    initial_state: chart.entryLeaf(model.initial),
    states: Object.fromEntries(chart.leaves.map(({ path }) => [path, contractsOf(model, path)])),
  };
}
