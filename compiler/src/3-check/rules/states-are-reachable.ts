import type { State, StatePath, Transition } from "@rsa/schemas";
import type { Finding } from "../../diagnostics/catalogue.ts";
import { quote } from "../../machine/model/wording.ts";
import type { Analysis, Rule } from "../analysis.ts";
import { nameOf } from "../describe.ts";
import { rootsOf } from "../roots.ts";

const MOST_NAMED = 5;

/** Some path from the start enters every state. What lies inside or behind an unreachable state is not reported again. */
export const statesAreReachable: Rule = (analysis) => {
  const { chart, reachable, statuses } = analysis;
  const lost = chart.model.states.filter(
    ({ path, parent }) => !reachable.has(path) && (parent === undefined || reachable.has(parent)),
  );
  if (lost.length === 0) return [];

  const isLost = new Set(lost);
  const lostAround = (path: StatePath): State | undefined => chart.lineage(path).find((state) => isLost.has(state));
  const entrances = new Map<State, Transition>();
  const behind = new Map(lost.map((state): [State, State[]] => [state, []]));
  for (const { transition, branch } of statuses) {
    const from = lostAround(transition.from);
    const to = lostAround(chart.entryLeaf(branch.to));
    if (!to || to === from) continue;
    if (!from || !entrances.has(to)) entrances.set(to, transition);
    if (from) behind.get(from)?.push(to);
  }
  const hasOwnCause = (state: State): boolean => reachable.has(entrances.get(state)?.from ?? "");
  const roots = rootsOf(lost, (state) => behind.get(state)?.filter((other) => !hasOwnCause(other)) ?? []);
  return lost.flatMap((state): Finding[] => {
    const others = roots.get(state);
    if (!others) return [];
    const message = `No run can enter ${quote(state.path)}: ${cause(analysis, entrances.get(state))}.${alsoLost(others)}`;
    return [{ code: "unreachable-state", message, at: state.at, on: "key" }];
  });
};

function alsoLost(states: State[]): string {
  const names = states.slice(0, MOST_NAMED).map(({ path }) => quote(path));
  const more = states.length > MOST_NAMED ? ` and ${states.length - MOST_NAMED} more` : "";
  return states.length === 0 ? "" : ` That also cuts off ${names.join(", ")}${more}.`;
}

function cause({ reachable, open }: Analysis, entrance: Transition | undefined): string {
  if (!entrance) return "no transition leads to it";
  if (!reachable.has(entrance.from)) return `only unreachable states lead to it, such as ${quote(entrance.from)}`;
  if (open.has(entrance)) return `no verdict on ${nameOf(entrance)} leads there`;
  return `${nameOf(entrance)} leads to it, but is never taken`;
}
