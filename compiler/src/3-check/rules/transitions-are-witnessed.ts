import { type Model, RsaError } from "@rsa/schemas";
import type { Finding } from "../../diagnostics/catalogue.ts";
import { openingPosition } from "../../machine/engine/engine.ts";
import { quote } from "../../machine/model/wording.ts";
import type { Analysis, BranchStatus, Rule } from "../analysis.ts";
import { nameOf, placeOf } from "../describe.ts";
import { exampleInput } from "../witness/examples.ts";

/** Every target that is not proved out of reach has a concrete run that gets there. */
export const transitionsAreWitnessed: Rule = (analysis) => {
  // Hooks that run away undo the whole call, so nothing at or behind them can have a witness.
  if (analysis.runaways.length > 0) return [];
  const unproven = analysis.statuses.filter(({ possible, path }) => possible && !path);
  const fault = unproven.length > 0 ? faultOfStart(analysis.chart.model) : undefined;
  if (fault) return [fault];
  // What lies behind an unproven transition has the same cause.
  const first = unproven.filter(({ transition }) => analysis.visited.has(transition.from));
  return (first.length > 0 ? first : unproven.slice(0, 1)).map((one) => explain(analysis, one));
};

/** If no run was found to start, no transition has a witness, and that is one cause. */
function faultOfStart(model: Model): Finding | undefined {
  try {
    return void openingPosition(model, exampleInput(model));
  } catch (error) {
    if (!(error instanceof RsaError)) throw error;
    const message = `No input was found with which a run starts. ${error.message}`;
    const help = "Check the inputs' rules, and the hooks and deadlines of the first state.";
    return { code: "unproven-transition", message, help, at: "/initial_state" };
  }
}

function explain({ chart, visited }: Analysis, { transition, branch }: BranchStatus): Finding {
  const code = "unproven-transition";
  const { at, from, guard } = transition;
  const lead = `No run was found in which ${nameOf(transition)} leads to ${quote(branch.to)}`;
  if (!visited.has(from)) {
    const help = `Look at the hooks, the inputs and the history that lead to ${quote(from)}.`;
    return { code, message: `${lead}, since none was found that enters ${quote(from)}.`, help, at, on: "key" };
  }
  const { action } = chart.state(from);
  if (action && chart.requiredOrigin(transition, from) !== "action" && !chart.cancels(transition.signal, from)) {
    const help =
      "Move the transition to a state in which a run rests, or list its signal under the action's `cancel_on`.";
    return { code, message: `${lead}: the runtime action's outcome moves the run on first.`, help, at, on: "key" };
  }
  const place = branch.via !== "target" ? placeOf(transition, branch) : guard ? `${at}/guard` : at;
  const message = `${lead}, and none was ruled out.`;
  if (guard || transition.contract || transition.judgment) return { code, message, at: place };
  const help =
    "Check that a run can get past the transitions before this one, and give each variable on its way a value that the variable's rule allows.";
  return { code, message, help, at: place };
}
