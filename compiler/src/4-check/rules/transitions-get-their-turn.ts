import type { StatePath, Transition } from "@rsa/schemas";
import type { Finding } from "../../diagnostics/catalogue.ts";
import type { Rule } from "../analysis.ts";
import { nameOf } from "../evidence.ts";

/** Every transition of a reachable state gets to try its signal: nothing before it always takes the run away. */
export const transitionsGetTheirTurn: Rule = ({ chart, choices, reachable, open }) => {
  const unused = chart.model.states
    .filter((state) => reachable.has(state.path))
    .flatMap((state) => state.transitions)
    .filter((transition) => !open.has(transition) && !choices.isDead(transition));
  if (unused.length === 0) return [];

  const firstInLine = (leaf: StatePath): Transition[] =>
    choices.signalsAt(leaf).flatMap((signal) => choices.contenders(leaf, signal));
  const unrivalled = new Set(chart.leaves.flatMap(({ path }) => (reachable.has(path) ? firstInLine(path) : [])));

  return unused.map((transition): Finding => {
    const finding = { code: "shadowed-transition", at: transition.at, on: "key" } as const;
    const lead = `${nameOf(transition)} is never taken`;
    if (!unrivalled.has(transition)) {
      return { ...finding, message: `${lead}: whenever its checks pass, an earlier transition takes the signal.` };
    }
    const help = "Guard the transition that the hook's signal takes, or remove this one.";
    return { ...finding, message: `${lead}: a hook's signal always moves the run on first.`, help };
  });
};
