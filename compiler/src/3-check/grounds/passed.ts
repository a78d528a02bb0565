// Which gates lie on every way to an end.
import { memoized, type StatePath } from "@rsa/schemas";
import { type Analysis, analyse } from "../analysis.ts";
import type { Vertex } from "../graph.ts";
import { type Monitor, routesToBreach } from "../order/breach.ts";
import { Queue } from "../queue.ts";
import { movesOn, type Route } from "../routes.ts";
import { type Gate, Gates } from "./gates.ts";

/** How many gates of one end are examined with variables. Past that, a gate that only they enforce is left out. */
const MOST_REFINED = 64;

export const gatesIn = memoized(
  (analysis: Analysis): Gates =>
    new Gates(analysis, (call) => {
      const child = analyse(analysis.chart.childOf(call));
      return routesToBreach(child, throughClaims(child, call.succeedsIn)).length === 0;
    }),
);

/** Watches for a run that gets to one of these leaves without passing a gate that `counts`. */
export function without(analysis: Analysis, ends: StatePath[], counts: (gate: Gate) => boolean): Monitor {
  const { chart } = analysis;
  const gates = gatesIn(analysis);
  return {
    start: ends.includes(chart.entryLeaf(chart.model.initial)) ? "broken" : "owed",
    after(status, move) {
      if (status !== "owed") return status;
      return gates.on(move).some(counts) ? "met" : ends.includes(move.to) ? "broken" : "owed";
    },
    isSettled: (status) => status === "met",
  };
}

export const throughClaims = (analysis: Analysis, ends: StatePath[]): Monitor =>
  without(analysis, ends, ({ kind }) => kind !== "claim");

export const gatesOn = (analysis: Analysis, route: Route): Gate[] =>
  movesOn(route).flatMap((move) => gatesIn(analysis).on(move));

/** The groups of which every run to these leaves has passed some gate, in the order of a shortest run. */
export function alwaysPassed(analysis: Analysis, ends: StatePath[], groups: Gate[][]): Gate[][] {
  const [shortest] = routesToBreach(
    analysis,
    without(analysis, ends, () => false),
  );
  const groupsOf = new Map<Gate, Gate[][]>();
  for (const group of groups) for (const gate of group) groupsOf.set(gate, [...(groupsOf.get(gate) ?? []), group]);
  const groupsOn = (route: Route): Gate[][] => gatesOn(analysis, route).flatMap((gate) => groupsOf.get(gate) ?? []);
  const candidates = [...new Set(groupsOn(shortest))];
  const proved = onEveryPath(analysis, ends, candidates);
  const doubtful = new Set(
    analysis.unfolder.effects.names.length > 0 ? candidates.filter((group) => !proved.has(group)) : [],
  );
  const isClaim = (group: Gate[]): number => +group.every(({ isHeld }) => !isHeld);
  let tries = 0;
  for (const group of [...doubtful].sort((a, b) => isClaim(a) - isClaim(b))) {
    if (!doubtful.has(group) || tries++ >= MOST_REFINED) continue;
    // If variables enforce a gate, they are most likely those that its transition sets.
    const assigned = group.flatMap(({ transition }) => transition?.assign?.map(([name]) => name) ?? []);
    const monitor = without(analysis, ends, (gate) => group.includes(gate));
    const routes = routesToBreach(analysis, monitor, group.length === 1 ? assigned : []);
    if (routes.length === 0) proved.add(group);
    else {
      const passed = new Set(groupsOn(routes[0]));
      for (const other of doubtful) if (!passed.has(other)) doubtful.delete(other);
    }
  }
  return candidates.filter((group) => proved.has(group));
}

/** The same of all paths in the graph, for all groups at once. Each group is one bit. */
function onEveryPath(analysis: Analysis, ends: StatePath[], groups: Gate[][]): Set<Gate[]> {
  const { graph } = analysis.unfolder;
  const bits = new Map<Gate, bigint>();
  for (const [index, group] of groups.entries())
    for (const gate of group) bits.set(gate, (bits.get(gate) ?? 0n) | (1n << BigInt(index)));
  const passed = new Map<Vertex, bigint>([[graph[0] as Vertex, 0n]]);
  const agenda = new Queue(passed.keys());
  for (let vertex = agenda.take(); vertex; vertex = agenda.take()) {
    for (const { to, move } of vertex.edges) {
      const gates = move ? gatesIn(analysis).on(move) : [];
      const brought = gates.reduce((all, gate) => all | (bits.get(gate) ?? 0n), passed.get(vertex) as bigint);
      const common = (passed.get(to) ?? brought) & brought;
      if (common !== passed.get(to)) agenda.add(to);
      passed.set(to, common);
    }
  }
  const atEnds = [...passed].reduce((all, [{ leaf }, own]) => (ends.includes(leaf) ? all & own : all), -1n);
  return new Set(groups.filter((_, index) => (atEnds >> BigInt(index)) & 1n));
}
