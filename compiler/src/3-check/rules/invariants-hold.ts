import type { Invariant, State } from "@rsa/schemas";
import type { Finding } from "../../diagnostics/catalogue.ts";
import { type Chart, isPass, isWithin } from "../../machine/model/chart.ts";
import { quote } from "../../machine/model/wording.ts";
import type { Analysis, Rule } from "../analysis.ts";
import { breachOf } from "../describe.ts";
import type { Vertex } from "../graph.ts";
import type { BareMove } from "../moves.ts";
import { movesOn, type Route } from "../routes.ts";
import { byMemory, explore } from "../witness/explorer.ts";
import { follow } from "../witness/follower.ts";
import { historyOf, movesOf, type Trial } from "../witness/trials.ts";

/** Whether a run has done what `only_after` asks, has yet to, or has entered `state` without it. */
type Status = "met" | "owed" | "broken";

/**
 * Every path from the start to an invariant's `state` meets its `only_after`, and does so again after each `since`.
 * The graph proves that it holds; only a concrete run proves that it does not.
 */
export const invariantsHold: Rule = (analysis) =>
  analysis.chart.model.invariants.flatMap((invariant): Finding[] => {
    const { at, state, onlyAfter, bySignal, since } = invariant;
    const monitor = new Monitor(analysis.chart, invariant);
    const suspect = monitor.start === "broken" ? { route: undefined } : shortestBreach(analysis.vertices, monitor);
    if (!suspect) return [];
    const proof = suspect.route ? runThatBreaks(analysis, monitor, suspect.route) : [];
    const after = since === undefined ? "" : ` after the latest ${quote(since)}`;
    const claim = `be reached without ${bySignal ? "the signal " : ""}${quote(onlyAfter)}${after}`;
    return [breachOf(analysis.chart, at, quote(state), claim, proof, movesOn(suspect.route))];
  });

/** Defines what an invariant means. The graph and the concrete runs both use it. */
class Monitor {
  readonly start: Status;
  readonly #chart: Chart;
  readonly #invariant: Invariant;
  readonly #entries = new Map<BareMove, State[]>();

  constructor(chart: Chart, invariant: Invariant) {
    this.#chart = chart;
    this.#invariant = invariant;
    this.start = this.#entering("owed", chart.lineage(chart.entryLeaf(chart.model.initial)));
  }

  after(status: Status, move: BareMove): Status {
    const { bySignal, onlyAfter } = this.#invariant;
    if (status === "broken") return status;
    const entries = this.#entries.get(move) ?? this.#chart.crossing(move.from, move.to).entries;
    this.#entries.set(move, entries);
    const isTheSignal = bySignal && move.signal === onlyAfter && move.branch && isPass(move.branch);
    return this.#entering(isTheSignal ? "met" : status, entries);
  }

  /** Nothing can break the invariant any more. */
  isSettled(status: Status): boolean {
    return status === "met" && this.#invariant.since === undefined;
  }

  #entering(before: Status, entries: readonly State[]): Status {
    const { state, onlyAfter, bySignal, since } = this.#invariant;
    const enters = (path?: string): boolean => entries.some((entered) => entered.path === path);
    const met = !bySignal && enters(onlyAfter) ? "met" : before;
    if (since === undefined || !enters(since)) return enters(state) && met === "owed" ? "broken" : met;
    const anew = !bySignal && enters(onlyAfter) && isWithin(onlyAfter, since) ? "met" : "owed";
    // A `since` inside `state` is entered after it.
    return enters(state) && (isWithin(since, state) ? met : anew) === "owed" ? "broken" : anew;
  }
}

function shortestBreach([start]: Vertex[], monitor: Monitor): { route: Route } | undefined {
  const seen = { met: new Set<Vertex>(), owed: new Set<Vertex>() };
  const queue: [Vertex, Status, Route][] = [[start as Vertex, monitor.start, undefined]];
  for (const [{ edges }, status, before] of queue) {
    for (const { to, move } of monitor.isSettled(status) ? [] : edges) {
      const next = move ? monitor.after(status, move) : status;
      const route = move ? { move, before } : before;
      if (next === "broken") return { route };
      if (!seen[next].has(to)) queue.push([to, next, route]);
      seen[next].add(to);
    }
  }
  return undefined;
}

function runThatBreaks(
  { chart, choices, unfolder }: Analysis,
  monitor: Monitor,
  suspect: Route,
): BareMove[] | undefined {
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
  const variables = byMemory(chart);
  const searches = [
    follow(chart, choices, [suspect]),
    explore(chart, choices, {
      admits: (run) => !monitor.isSettled(statusOf(run)),
      assumeLast: false,
      variantOf: (run) => statusOf(run) + (unfolder ? variables?.(run) : ""),
    }),
  ];
  for (const search of searches) {
    for (const run of search) {
      if (run.step.runaway || statusOf(run) !== "broken") continue;
      const moves = historyOf(run).flatMap(movesOf);
      let status = monitor.start;
      const end = moves.findIndex((move) => {
        status = monitor.after(status, move);
        return status === "broken";
      });
      return moves.slice(0, end + 1);
    }
  }
  return undefined;
}
