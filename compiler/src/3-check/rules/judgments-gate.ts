import type { JudgmentGate, Transition } from "@rsa/schemas";
import type { Finding } from "../../diagnostics/catalogue.ts";
import { isScripted } from "../../machine/guards/script.ts";
import { pathsRead } from "../../machine/guards/walk.ts";
import { branchesOf, type Chart } from "../../machine/model/chart.ts";
import { childOf } from "../../machine/model/pointer.ts";
import { quote } from "../../machine/model/wording.ts";
import type { BranchStatus, Rule } from "../analysis.ts";
import { nameOf, placeOf } from "../describe.ts";

type Weakness = Omit<Finding, "code">;

/** Every judgment's verdict makes a difference, and each of its targets follows from some verdict. */
export const judgmentsGate: Rule = ({ chart, statuses, open }) => {
  const judged = chart.model.states.flatMap((state) => state.transitions);
  const idle = statuses.filter(({ transition, possible }) => open.has(transition) && !possible);
  return [
    ...judged.flatMap((transition) => (transition.judgment ? weaknesses(chart, transition, transition.judgment) : [])),
    ...idle.flatMap(neverTaken),
  ].map((weakness) => ({ code: "weak-judgment", ...weakness }));
};

const isConstant = ({ ask: { script } }: JudgmentGate): boolean => !!script && pathsRead(script.ast).length === 0;

function weaknesses(chart: Chart, transition: Transition, gate: JudgmentGate): Weakness[] {
  const { ask, fallbackTarget, recordAs } = gate;
  const at = `${transition.at}/judgment`;
  const subject = `The judgment of ${nameOf(transition)}`;
  const found: Weakness[] = [];

  const ends = new Set(branchesOf(transition).map(({ to }) => chart.entryLeaf(to)));
  if (fallbackTarget !== undefined && ends.size === 1 && recordAs === undefined) {
    found.push({
      message: `${subject} leads to ${quote(fallbackTarget)} whether it passes or not.`,
      help: "Give `fallback_target` a state of its own, or remove it so that a no refuses the signal.",
      at: `${at}/fallback_target`,
    });
  }
  if (isConstant(gate)) {
    found.push({
      message: `${subject} has a constant script, so Script always gives the same verdict.`,
      help: "Make the expression depend on `payload` or `context`.",
      at: `${at}/${ask.questions[0]?.criterion === ask.script?.source.trim() ? "criterion" : "script"}`,
    });
  }
  for (const { id, minScore } of ask.type === "evaluation" ? ask.questions : []) {
    if (minScore !== undefined && minScore > 0) continue;
    found.push({
      message: `${subject} passes ${minScore === undefined ? "any score over 0" : "every score"}.`,
      help: "Set `min_score` to the lowest level that should pass. The first level scores 0.",
      at: `${id === "verdict" ? at : childOf(`${at}/criteria`, id)}/min_score`,
    });
  }
  return found;
}

function neverTaken({ transition, branch }: BranchStatus): Weakness[] {
  const { judgment } = transition;
  if (!judgment || (isScripted(judgment.ask) && isConstant(judgment))) return [];
  const isAlsoRoute = branch.via === "target" && judgment.routes.some(([, to]) => to === branch.to);
  if (isAlsoRoute) return [];
  const reason = isScripted(judgment.ask)
    ? "its script never rules that way once the guard has passed"
    : branch.via === "escalate"
      ? "every answer that is likely enough to escalate already passes"
      : "every option has a route";
  const message = `The judgment of ${nameOf(transition)} never leads to ${quote(branch.to)}: ${reason}.`;
  return [{ message, help: "Correct the judgment, or remove this target.", at: placeOf(transition, branch) }];
}
