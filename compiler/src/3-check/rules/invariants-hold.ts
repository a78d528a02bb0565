import { quote } from "../../machine/model/wording.ts";
import type { Rule } from "../analysis.ts";
import { brokenInvariant } from "../describe.ts";
import { breachOf } from "../order/breach.ts";
import { describeBreach, InvariantMonitor } from "../order/invariant-monitor.ts";

/** Every path from the start to an invariant's `state` meets its `only_after`, and does so again after each `since`. */
export const invariantsHold: Rule = (analysis) =>
  analysis.chart.model.invariants.flatMap((invariant) => {
    const { chart } = analysis;
    const breach = breachOf(analysis, new InvariantMonitor(chart, invariant));
    return breach
      ? brokenInvariant(chart, invariant.at, quote(invariant.state), describeBreach(invariant), breach)
      : [];
  });
