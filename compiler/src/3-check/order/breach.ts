// Questions of the form "can a run get there without having done this?" The graph proves that none can; only a concrete
// run proves that one does.

import type { Analysis } from "../analysis.ts";
import type { GraphEdge } from "../graph.ts";
import type { GraphIndex } from "../graph-index.ts";
import type { BareMove } from "../moves.ts";
import { movesOn, type Route } from "../routes.ts";
import { suspects } from "../values/refine.ts";
import type { ValuedVertex } from "../values/unfold.ts";
import { byMemory, explore } from "../witness/explorer.ts";
import { follow } from "../witness/follower.ts";
import { historyOf, movesOf, type Trial } from "../witness/trials.ts";

/** Whether a run has done what is asked, has yet to, or has got there without it. */
export type Status = "met" | "owed" | "broken";

/** Watches the moves of a run. */
export interface Monitor {
  start: Status;
  after(status: Status, move: BareMove): Status;
  /** No later move can make it `broken`. */
  isSettled(status: Status): boolean;
  /** The only edges that can change the status, where they are few. */
  edgesIn?(index: GraphIndex): GraphEdge[];
}

/** The moves that break a promise. Without `run`, they are only a path that could not be ruled out. */
export interface Breach {
  moves: BareMove[];
  run?: Trial;
}

/** Undefined if no run breaks what the monitor watches. */
export function breachOf(analysis: Analysis, monitor: Monitor): Breach | undefined {
  const routes = routesToBreach(analysis, monitor);
  return routes.length === 0 ? undefined : (runThatBreaks(analysis, monitor, routes) ?? { moves: movesOn(routes[0]) });
}

/** A shortest route to a breach that the variables do not rule out, or none. It follows `names` from the first. */
export function routesToBreach({ unfolder }: Analysis, monitor: Monitor, names: string[] = []): Route[] {
  const focus = monitor.edgesIn && { edges: monitor.edgesIn(unfolder.index), vertices: [] };
  return suspects(unfolder, { find: (vertices) => shortestBreach(vertices, monitor), names, focus }).routes;
}

function shortestBreach([start]: ValuedVertex[], monitor: Monitor): Route[] {
  if (monitor.start === "broken") return [undefined];
  const seen = { met: new Set<ValuedVertex>(), owed: new Set<ValuedVertex>() };
  type Entry = [ValuedVertex, Status, Route];
  // An edge without a move adds nothing to a run's length, so what it leads to stays in the same round.
  for (let round: Entry[] = [[start as ValuedVertex, monitor.start, undefined]]; round.length > 0; ) {
    const later: Entry[] = [];
    for (const [vertex, status, before] of round) {
      if (status === "broken") return [before];
      if (seen[status].has(vertex) || monitor.isSettled(status)) continue;
      seen[status].add(vertex);
      for (const { to, move, base } of vertex.edges)
        (move ? later : round).push([to, move ? monitor.after(status, move) : status, { edge: base, before }]);
    }
    round = later;
  }
  return [];
}

function runThatBreaks({ chart, choices }: Analysis, monitor: Monitor, routes: Route[]): Breach | undefined {
  const statuses = new Map<Trial | undefined, Status>([[undefined, monitor.start]]);
  const statusOf = (run: Trial): Status => {
    const fresh: Trial[] = [];
    for (let at: Trial | undefined = run; at && !statuses.has(at); at = at.before) fresh.push(at);
    for (const one of fresh.reverse())
      statuses.set(
        one,
        movesOf(one).reduce((status, move) => monitor.after(status, move), statuses.get(one.before) as Status),
      );
    return statuses.get(run) as Status;
  };
  const memoryOf = byMemory(chart);
  const searches = [
    follow(chart, choices, routes),
    explore(chart, choices, {
      admits: (run) => !monitor.isSettled(statusOf(run)),
      assumeLast: false,
      variantOf: (run) => statusOf(run) + (memoryOf?.(run) ?? ""),
    }),
  ];
  for (const search of searches) {
    for (const run of search) {
      if (run.step.runaway || statusOf(run) !== "broken") continue;
      const moves: BareMove[] = [];
      let status = monitor.start;
      for (const move of historyOf(run).flatMap(movesOf)) {
        if (status === "broken") break;
        moves.push(move);
        status = monitor.after(status, move);
      }
      return { moves, run };
    }
  }
  return undefined;
}
