import type { Invariant, State } from "@rsa/schemas";
import { type Chart, isPass, isWithin } from "../../machine/model/chart.ts";
import { quote } from "../../machine/model/wording.ts";
import type { GraphEdge } from "../graph.ts";
import type { GraphIndex } from "../graph-index.ts";
import type { BareMove } from "../moves.ts";
import type { Monitor, Status } from "./breach.ts";

/** Defines what an invariant means. The graph and the concrete runs both use it. */
export class InvariantMonitor implements Monitor {
  readonly start: Status;
  readonly #chart: Chart;
  readonly #invariant: Invariant;
  readonly #signals: string[];
  readonly #entries = new Map<BareMove, State[]>();

  /** `signals` are the names of the signal in `only_after`, where an edit has given it several. */
  constructor(chart: Chart, invariant: Invariant, signals = [invariant.onlyAfter]) {
    this.#signals = signals;
    this.#chart = chart;
    this.#invariant = invariant;
    this.start = this.#entering("owed", chart.firstStates());
  }

  after(status: Status, move: BareMove): Status {
    const { bySignal } = this.#invariant;
    if (status === "broken") return status;
    const entries = this.#entries.get(move) ?? this.#chart.crossing(move.from, move.to).entries;
    this.#entries.set(move, entries);
    const isTheSignal = bySignal && this.#signals.includes(move.signal) && move.branch && isPass(move.branch);
    return this.#entering(isTheSignal ? "met" : status, entries);
  }

  /** Nothing can break the invariant any more. */
  isSettled(status: Status): boolean {
    return status === "met" && this.#invariant.since === undefined;
  }

  edgesIn(index: GraphIndex): GraphEdge[] {
    const { state, onlyAfter, bySignal, since } = this.#invariant;
    const meeting = bySignal ? this.#signals.flatMap((signal) => index.movingOn(signal)) : index.entering(onlyAfter);
    return [...index.entering(state), ...meeting, ...(since === undefined ? [] : index.entering(since))];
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

/** What a breach of the invariant does to its state, as in "can be reached without A". */
export function describeBreach({ onlyAfter, bySignal, since }: Invariant): string {
  const after = since === undefined ? "" : ` after the latest ${quote(since)}`;
  return `be reached without ${bySignal ? "the signal " : ""}${quote(onlyAfter)}${after}`;
}
