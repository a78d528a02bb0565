import type { Finding } from "../../diagnostics/catalogue.ts";
import { quote } from "../../machine/model/wording.ts";
import type { Rule } from "../analysis.ts";
import { brokenInvariant } from "../describe.ts";
import { breachOfAssertion } from "../values/assertions.ts";

/** Each `always` is true wherever a run is at rest or starts an action, whatever values the variables can have there. */
export const assertionsHold: Rule = (analysis) =>
  (analysis.chart.model.assertions ?? []).flatMap((assertion): Finding[] => {
    const { at, state, always } = assertion;
    const breach = breachOfAssertion(analysis, assertion);
    if (!breach) return [];
    const claim = `be false${state === undefined ? "" : ` in ${quote(state)}`}`;

    const help =
      "Give a transition on the path a guard that says the same of the value that it assigns or passes on, or put the bound in the variable's `min`, `max` or `enum`.";
    return [{ ...brokenInvariant(analysis.chart, at, quote(always.source.trim()), claim, breach), help }];
  });
