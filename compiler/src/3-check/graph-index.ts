import { getOrMake, type StatePath } from "@rsa/schemas";
import type { Chart } from "../machine/model/chart.ts";
import type { GraphEdge, Vertex } from "./graph.ts";

function addTo<Key>(lists: Map<Key, GraphEdge[]>, key: Key, edge: GraphEdge): void {
  getOrMake(lists, key, () => []).push(edge);
}

/** Finds edges of a graph without a pass over it. */
export class GraphIndex {
  readonly #sources = new Map<GraphEdge, Vertex>();
  readonly #arrivals = new Map<Vertex, GraphEdge[]>();
  readonly #entering = new Map<StatePath, GraphEdge[]>();
  readonly #bySignal = new Map<string, GraphEdge[]>();

  constructor(chart: Chart, graph: Vertex[]) {
    for (const vertex of graph) {
      for (const edge of vertex.edges) {
        this.#sources.set(edge, vertex);
        addTo(this.#arrivals, edge.to, edge);
        if (!edge.move) continue;
        addTo(this.#bySignal, edge.move.signal, edge);
        for (const { path } of chart.crossing(edge.move.from, edge.move.to).entries) addTo(this.#entering, path, edge);
      }
    }
  }

  has(edge: GraphEdge): boolean {
    return this.#sources.has(edge);
  }

  sourceOf(edge: GraphEdge): Vertex {
    return this.#sources.get(edge) as Vertex;
  }

  arrivalsAt(vertex: Vertex): GraphEdge[] {
    return this.#arrivals.get(vertex) ?? [];
  }

  /** The edges whose move enters a state. */
  entering(state: StatePath): GraphEdge[] {
    return this.#entering.get(state) ?? [];
  }

  /** The edges whose move is made on a signal. */
  movingOn(signal: string): GraphEdge[] {
    return this.#bySignal.get(signal) ?? [];
  }
}
