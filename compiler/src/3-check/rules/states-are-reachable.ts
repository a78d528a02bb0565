import type { StatePath, Transition } from "@rsa/schemas";
import type { Finding } from "../../diagnostics/catalogue.ts";
import { quote } from "../../machine/model/wording.ts";
import type { Analysis, Rule } from "../analysis.ts";
import { nameOf } from "../describe.ts";

/** Some path from the start enters every state. What lies inside an unreachable state is not reported again. */
export const statesAreReachable: Rule = (analysis) => {
  const { chart, reachable, statuses } = analysis;
  const lost = chart.model.states.filter(
    ({ path, parent }) => !reachable.has(path) && (parent === undefined || reachable.has(parent)),
  );
  if (lost.length === 0) return [];

  const entrances = new Map<StatePath, Transition>();
  for (const { transition, branch } of statuses) {
    for (const { path } of chart.lineage(chart.entryLeaf(branch.to))) {
      const isInside = chart.lineage(transition.from).some((state) => state.path === path);
      if (!isInside && (!entrances.has(path) || reachable.has(transition.from))) entrances.set(path, transition);
    }
  }
  return lost.map(
    ({ path, at }): Finding => ({
      code: "unreachable-state",
      message: `No run can enter ${quote(path)}: ${cause(analysis, entrances.get(path))}.`,
      at,
      on: "key",
    }),
  );
};

function cause({ reachable, open }: Analysis, entrance: Transition | undefined): string {
  if (!entrance) return "no transition leads to it";
  if (!reachable.has(entrance.from)) return `only unreachable states lead to it, such as ${quote(entrance.from)}`;
  if (open.has(entrance)) return `no verdict on ${nameOf(entrance)} leads there`;
  return `${nameOf(entrance)} leads to it, but is never taken`;
}
