import type { JsonObject, Model, StatePath } from "@rsa/schemas";
import type { Finding } from "../diagnostics/catalogue.ts";
import { analyse, type Standing } from "./analysis.ts";
import { TooCostly, withinSkillBudget } from "./logic/effort.ts";
import { RULES } from "./rules/index.ts";
import { type Story, stepsOf, type WitnessStep } from "./witness/runs.ts";

export type { WitnessStep };

/** A concrete run whose last step takes a transition to one of its targets. */
export interface Witness {
  /** The state that declares the transition. */
  from: StatePath;
  signal: string;
  to: StatePath;
  /** The payload of `rsa invoke`. */
  input: JsonObject;
  /** Built each time it is read, since the witnesses of a long skill share most of their steps. */
  readonly steps: WitnessStep[];
}

/** Counts the transitions' targets. Those that are proved never to be reached are in none of the three. */
export interface Coverage {
  /** With a witness that assumes nothing. */
  witnessed: number;
  assumed: number;
  unproven: number;
}

export interface CheckResult {
  findings: Finding[];
  witnesses: Witness[];
  coverage: Coverage;
}

/** Proves what can be proved of a skill and finds a witness for each transition. It runs none of the skill's code. */
export function checkModel(model: Model): CheckResult {
  try {
    return withinSkillBudget(() => check(model));
  } catch (error) {
    if (!(error instanceof TooCostly)) throw error;
    const message = "The guards of this skill take too long to evaluate, so it cannot be checked.";
    const help = "Move guards that build long lists or texts to a `guardFunction`.";
    const findings: Finding[] = [{ code: "limit-exceeded", message, help, at: "/states", on: "key" }];
    return { findings, witnesses: [], coverage: { witnessed: 0, assumed: 0, unproven: 0 } };
  }
}

function check(model: Model): CheckResult {
  const analysis = analyse(model);
  const count = (test: (standing: Standing) => boolean | undefined): number => analysis.standings.filter(test).length;
  return {
    findings: RULES.flatMap((rule) => rule(analysis)),
    witnesses: analysis.standings.flatMap((standing) => (standing.story ? [witnessOf(standing, standing.story)] : [])),
    coverage: {
      witnessed: count(({ story }) => story && !story.assumed),
      assumed: count(({ story }) => story?.assumed),
      unproven: count(({ story, possible }) => possible && !story),
    },
  };
}

function witnessOf({ transition, branch }: Standing, story: Story): Witness {
  return {
    from: transition.from,
    signal: transition.signal,
    to: branch.to,
    input: story.input,
    get steps(): WitnessStep[] {
      return stepsOf(story);
    },
  };
}
