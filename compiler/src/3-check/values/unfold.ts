// Following all variables at once would multiply the graph by every combination of their values. So each question
// unfolds the graph by the few variables that it needs, and the others may hold anything that their rules allow.

import type { Chart } from "../../machine/model/chart.ts";
import { reportProgress } from "../../node/progress.ts";
import type { GraphEdge, Vertex } from "../graph.ts";
import { GraphIndex } from "../graph-index.ts";
import type { BareMove } from "../moves.ts";
import type { Trial } from "../witness/trials.ts";
import { ANY, keyOf, type Value, type Values } from "./domain.ts";
import type { Effects } from "./effects.ts";
import { liveness, type Watch } from "./liveness.ts";
import { memoryIn } from "./memory.ts";
import type { Focus, Terrain } from "./sketch.ts";
import { sketchOf, WHOLE } from "./sketch.ts";

/** A vertex of the graph, with what is known there of the followed variables that are still to be read. */
export interface ValuedVertex {
  base: Vertex;
  values: Values;
  edges: ValuedEdge[];
}

export interface ValuedEdge {
  base: GraphEdge;
  to: ValuedVertex;
  move?: BareMove;
  unscripted?: boolean;
}

/** Where a run stands in the graph. */
export type Standing = Pick<ValuedVertex, "base" | "values">;

/** How many vertices one unfolding may add. With many variables it is fewer, since each vertex holds them all. */
const MOST_VERTICES = 100_000;
const MOST_VALUES = 500_000;
/** Once a skill's unfoldings have added this many vertices in vain, the later ones must stay small. */
const MOST_WASTED = 200_000;
const SMALL_FACTOR = 32;
/** An unfolded sketch that is larger than this saves nothing. */
const MOST_IN_SKETCH = 2000;
/** How many unfoldings are kept for later questions. */
const KEPT = 4;

const NONE: Values = new Map();

/** Multiplies a graph by the values of some variables, and leaves out the edges that none of them lets pass. */
export class Unfolder {
  /** It loses each edge that an unfolding shows to be out of reach. The start comes first. */
  graph: Vertex[];
  readonly effects: Effects;
  readonly #chart: Chart;
  readonly #kept = new Map<string, ValuedVertex[]>();
  readonly #tooLarge = new Set<string>();
  #places?: Map<string, Vertex>;
  #index?: GraphIndex;
  #wasted = 0;

  constructor(chart: Chart, effects: Effects, graph: Vertex[]) {
    this.#chart = chart;
    this.effects = effects;
    this.graph = graph;
  }

  get start(): Standing {
    return { base: this.graph[0] as Vertex, values: this.effects.opening };
  }

  get index(): GraphIndex {
    this.#index ??= new GraphIndex(this.#chart, this.graph);
    return this.#index;
  }

  /** The graph with no variable followed. */
  plain(): ValuedVertex[] {
    return this.unfold([]) as ValuedVertex[];
  }

  /** The start comes first. Undefined if the variables add more than `most` vertices. */
  unfold(names: Iterable<string>, watch?: Watch, most = MOST_VERTICES): ValuedVertex[] | undefined {
    const followed = this.effects.withSources(names);
    const key = JSON.stringify([...followed].sort());
    const known = watch ? undefined : this.#kept.get(key);
    if (known || this.#tooLarge.has(`${most} ${key}`)) return known;
    const vertices = this.#unfoldWhole(this.start, followed, most, watch);
    if (!vertices) return void this.#tooLarge.add(`${most} ${key}`);
    if (followed.size > 0) this.#prune(vertices);
    if (!watch) this.#kept.set(key, vertices);
    const oldest = [...this.#kept.keys()].find((other) => other !== "[]");
    if (this.#kept.size > KEPT) this.#kept.delete(oldest as string);
    return vertices;
  }

  /** The same for a sketch of the graph, which also keeps each edge that touches one of the variables. */
  sketch(names: Iterable<string>, { edges, vertices }: Focus): ValuedVertex[] | undefined {
    const { effects, index } = this;
    const followed = [...effects.withSources(names)];
    const telling = [...effects.edgesTouching(followed)].filter((edge) => index.has(edge));
    const terrain = sketchOf(index, { edges: [...edges, ...telling], vertices });
    return this.#search(terrain, this.start, new Set(followed), () => followed, MOST_IN_SKETCH);
  }

  /** All that can happen from here on. */
  unfoldFrom(standing: Standing, names: Iterable<string>, most: number): ValuedVertex[] | undefined {
    return this.#unfoldWhole(standing, this.effects.withSources(names), most);
  }

  /** Where a concrete run stands, with the values of these variables. */
  standingOf(run: Trial, names: Iterable<string>): Standing | undefined {
    const { position, waitingFor } = run.step;
    this.#places ??= new Map(this.graph.map((vertex) => [`${vertex.phase} ${vertex.leaf}`, vertex]));
    const base = this.#places.get(`${waitingFor ? "running" : "idle"} ${position.state}`);
    const memory = new Map(memoryIn(this.#chart, run));
    const concrete = [...this.effects.withSources(names)].map((name): [string, unknown] => [
      name,
      this.#chart.variable(name) ? position.context[name] : (memory.get(name) ?? ""),
    ]);
    return base && { base, values: this.effects.valuations.holding(concrete) };
  }

  #unfoldWhole(start: Standing, followed: Set<string>, most: number, watch?: Watch): ValuedVertex[] | undefined {
    const { length } = this.graph;
    const live = liveness(this.#chart, this, followed, watch);
    const room = this.#wasted < MOST_WASTED ? most : SMALL_FACTOR * length;
    const budget = length + Math.min(room, MOST_VALUES / followed.size);
    const vertices = this.#search(WHOLE, start, followed, (vertex) => live.get(vertex) ?? [], budget);
    if (!vertices) this.#wasted += room;
    return vertices;
  }

  /** `liveAt` gives the variables that tell a vertex's copies apart. Undefined if there are more than `budget` copies. */
  #search(
    { placeOf, edgesAt }: Terrain,
    start: Standing,
    followed: Set<string>,
    liveAt: (vertex: Vertex) => string[],
    budget: number,
  ): ValuedVertex[] | undefined {
    reportProgress("following variables");
    const { effects } = this;
    const telling = effects.edgesTouching(followed);
    const copies = new Map<Vertex, Map<string, ValuedVertex>>();
    const vertices: ValuedVertex[] = [];
    const copyOf = (vertex: Vertex, before: Values, changed: Values): ValuedVertex => {
      const base = placeOf(vertex);
      const names = liveAt(base);
      // Most edges change nothing, and then the values are shared.
      const isSame = changed === NONE && before.size === names.length && names.every((name) => before.has(name));
      const valueAt = (name: string): [string, Value] => {
        const value = (changed.has(name) ? changed : before).get(name);
        return [name, value === undefined ? ANY : value];
      };
      const values = isSame ? before : new Map(names.map(valueAt));
      const key = keyOf(names, values);
      const byValues = copies.get(base) ?? new Map<string, ValuedVertex>();
      let copy = byValues.get(key);
      if (!copy) {
        copy = { base, values, edges: [] };
        copies.set(base, byValues.set(key, copy));
        vertices.push(copy);
      }
      return copy;
    };

    copyOf(start.base, start.values, NONE);
    for (const { base: vertex, values, edges } of vertices) {
      if (vertices.length > budget) return undefined;
      for (const base of edgesAt(vertex)) {
        const { move, to } = base;
        if (!telling.has(base)) edges.push({ base, to: copyOf(to, values, NONE), move, unscripted: base.unscripted });
        else
          for (const { values: changed, unscripted } of effects.through(base, values, followed))
            edges.push({ base, to: copyOf(to, values, changed), move, unscripted: unscripted || base.unscripted });
      }
    }
    return vertices;
  }

  /** What is out of reach with some variables followed is out of reach for good, so later questions need not see it. */
  #prune(vertices: ValuedVertex[]): void {
    const isScripted = new Map<GraphEdge, boolean>();
    for (const { edges } of vertices)
      for (const { base, unscripted } of edges) if (!isScripted.get(base)) isScripted.set(base, !unscripted);
    const isAsBefore = (edge: GraphEdge): boolean => isScripted.get(edge) === !edge.unscripted;
    if (this.graph.every(({ edges }) => edges.every(isAsBefore))) return;
    const reached = new Set(vertices.map(({ base }) => base));
    this.graph = this.graph.filter((vertex) => reached.has(vertex));
    for (const vertex of this.graph) vertex.edges = vertex.edges.filter((edge) => isScripted.has(edge));
    for (const [edge, is] of isScripted) edge.unscripted = !is;
    this.#kept.clear();
    this.#index = undefined;
  }
}
