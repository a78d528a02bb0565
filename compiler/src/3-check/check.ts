import type { JsonObject, Model, StatePath } from "@rsa/schemas";
import type { Finding } from "../diagnostics/catalogue.ts";
import { analyse, type BranchStatus } from "./analysis.ts";
import { TooCostly, withinSkillBudget } from "./logic/effort.ts";
import { RULES } from "./rules/index.ts";
import { stepsOf, type WitnessPath, type WitnessStep } from "./witness/trials.ts";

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
  const count = (test: (status: BranchStatus) => boolean | undefined): number => analysis.statuses.filter(test).length;
  const findings: Finding[] = [];
  for (const rule of RULES) findings.push(...rule(analysis, findings));
  return {
    findings,
    witnesses: analysis.statuses.flatMap((status) => (status.path ? [witnessOf(status, status.path)] : [])),
    coverage: {
      witnessed: count(({ path }) => path && !path.assumed),
      assumed: count(({ path }) => path?.assumed),
      unproven: count(({ path, possible }) => possible && !path),
    },
  };
}

function witnessOf({ transition, branch }: BranchStatus, path: WitnessPath): Witness {
  return {
    from: transition.from,
    signal: transition.signal,
    to: branch.to,
    input: path.input,
    get steps(): WitnessStep[] {
      return stepsOf(path);
    },
  };
}
