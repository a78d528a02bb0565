import type { StatePath } from "@rsa/schemas";
import type { Need } from "../../machine/guards/needs.ts";
import type { Chart } from "../../machine/model/chart.ts";
import { keysOfDeadlines } from "../deadlines.ts";
import type { GraphEdge } from "../graph.ts";
import type { Effects } from "../values/effects.ts";
import { memoryOn } from "../values/memory.ts";
import type { ValuedEdge, ValuedVertex } from "../values/unfold.ts";
import { type Write, writesOf } from "../writes.ts";

/** One signal, from its sender through its gates to the move or the refusal. All of it sees one payload. */
export interface Leg {
  leaf: StatePath;
  signal: string;
  first: GraphEdge;
  last: GraphEdge;
  /** What it asks of history, timers and a call's kept outcome, and what it notes there. */
  memory: { needs: Need[]; writes: Write[] };
  /** What the skill writes on its move, or would have if the values had obeyed their rules. */
  writes: Write[];
  /** The context keys from which the deadlines that its move starts take their times. */
  timeKeys: string[];
  /** The variables that it reads or writes. */
  touched: string[];
}

/** A leg between two vertices of an unfolded graph. */
export interface Way {
  leg: Leg;
  from: ValuedVertex;
  to: ValuedVertex;
  /** Every vertex at which the leg may end from `from`, depending on what is unknown there. */
  ends: ValuedVertex[];
}

/** Joins the edges of a graph into legs. */
export class Legs {
  readonly #chart: Chart;
  readonly #effects: Effects;
  readonly #known = new Map<GraphEdge, Map<GraphEdge, Leg>>();

  constructor(chart: Chart, effects: Effects) {
    this.#chart = chart;
    this.#effects = effects;
  }

  /** The ways that end at each vertex. */
  arrivalsIn(vertices: ValuedVertex[]): Map<ValuedVertex, Way[]> {
    const arrivals = new Map(vertices.slice(0, 1).map((start): [ValuedVertex, Way[]] => [start, []]));
    for (const from of arrivals.keys()) {
      const endsOf = new Map<Leg, Set<ValuedVertex>>();
      for (const first of from.edges) {
        for (const last of lastEdges(first)) {
          // A caller's refused signal changes nothing.
          if (first.base.cause?.by === "caller" && !last.move) continue;
          const leg = this.#leg(from.base.leaf, first.base, last.base);
          endsOf.set(leg, (endsOf.get(leg) ?? new Set<ValuedVertex>()).add(last.to));
        }
      }
      for (const [leg, [...ends]] of endsOf) {
        for (const to of ends) {
          if (!arrivals.has(to)) arrivals.set(to, []);
          arrivals.get(to)?.push({ leg, from, to, ends });
        }
      }
    }
    return arrivals;
  }

  #leg(leaf: StatePath, first: GraphEdge, last: GraphEdge): Leg {
    const byLast = this.#known.get(first) ?? new Map<GraphEdge, Leg>();
    let leg = byLast.get(last);
    if (leg) return leg;
    const chart = this.#chart;
    const edges = first === last ? [first] : [first, last];
    const memories = edges.map((edge) => memoryOn(chart, leaf, edge));
    const move = last.move ?? last.undone;
    const { outcome, signal = "" } = first.cause ?? {};
    const sent = outcome && chart.workOf(leaf)?.[outcome === "success" ? "onSuccess" : "onFailure"];
    const timeKeys = move && chart.hasDeadlines ? keysOfDeadlines(chart.crossing(move.from, move.to).entries) : [];
    const touched = edges.flatMap((edge) => this.#effects.of(edge)?.touched ?? []);
    leg = {
      leaf,
      signal: move?.signal ?? sent ?? signal,
      first,
      last,
      memory: { needs: memories.flatMap(({ needs }) => needs), writes: memories.flatMap(({ writes }) => writes) },
      writes: move ? writesOf(chart, move) : [],
      timeKeys,
      touched: [...new Set([...touched, ...timeKeys.filter((key) => chart.variable(key))])],
    };
    this.#known.set(first, byLast.set(last, leg));
    return leg;
  }
}

const goesOn = ({ base, to }: ValuedEdge): boolean =>
  to.base.phase === "deciding" || (base.cause?.by === "end" && to.base.phase === "due");

/** The edges with which the signal that this edge takes up is settled. */
function lastEdges(first: ValuedEdge): ValuedEdge[] {
  if (!goesOn(first)) return [first];
  const between = new Set([first.to]);
  const lasts: ValuedEdge[] = [];
  for (const { edges } of between) for (const edge of edges) goesOn(edge) ? between.add(edge.to) : lasts.push(edge);
  return lasts;
}
