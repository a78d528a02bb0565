import type { StatePath } from "@rsa/schemas";
import type { Analysis } from "../analysis.ts";
import type { Vertex } from "../graph.ts";
import { type Route, shortestRoutes } from "../routes.ts";
import { obstaclesOn } from "../values/refine.ts";
import type { ValuedVertex } from "../values/unfold.ts";
import { Arrivals } from "./arrivals.ts";
import type { Condition } from "./conditions.ts";
import { type Escape, spread } from "./escape.ts";
import { freeByProgress, progressNear } from "./progress.ts";
import { Steering } from "./steering.ts";
import { Legs, type Way } from "./ways.ts";

/** How many vertices the variables may add. Each costs more here than in a proof that something never happens. */
export const MOST_FOR_FINISHING = 20_000;

/** With more variables than this at the exits, each is first searched for a trap by itself. */
const FEW = 3;

/** A place from which a run is not proved to have a way to finish. */
export interface Doubt {
  leaf: StatePath;
  route: Route;
  /** The contexts in which it has one. */
  conditions: Condition[];
  /** The variables on which that depends. */
  names: string[];
}

/** The vertices from which some path leads to a finished state. A bypass or a preemption is no way out. */
export function withPathToEnd({ chart }: Analysis, vertices: ValuedVertex[]): Set<ValuedVertex> {
  const sources = new Map(vertices.map((vertex): [ValuedVertex, ValuedVertex[]] => [vertex, []]));
  for (const vertex of vertices)
    for (const { to, move } of vertex.edges) if (!move || move.transition) sources.get(to)?.push(vertex);
  const found = new Set(vertices.filter(({ base }) => chart.isFinished(base.leaf)));
  for (const vertex of found) for (const source of sources.get(vertex) ?? []) found.add(source);
  return found;
}

/** Proves that runs can finish, following only the variables that stand in the way of the proof. */
export class Doubts {
  readonly #analysis: Analysis;
  readonly #legs: Legs;
  readonly #steering: Steering;
  /** A run can finish from these, whatever its variables hold. */
  readonly #free: Set<Vertex>;

  constructor(analysis: Analysis) {
    const { chart, choices, unfolder } = analysis;
    this.#analysis = analysis;
    this.#legs = new Legs(chart, unfolder.effects);
    this.#steering = new Steering(chart, choices);
    const isEnd = ({ leaf, atRest }: Vertex): boolean =>
      chart.isFinished(leaf) && (atRest || chart.openTransitions(leaf).length === 0);
    this.#free = new Set(unfolder.graph.filter(isEnd));
  }

  /** Takes these leaves for free from now on, so that what only leads to them raises no further doubt. */
  waive(leaves: Set<StatePath>): void {
    for (const vertex of this.#analysis.unfolder.graph) if (leaves.has(vertex.leaf)) this.#free.add(vertex);
  }

  /** The doubts that are the likeliest cause of all others, the nearest to the start first. None once all is proved. */
  next(): Doubt[] {
    return this.#quickly() ?? this.#thoroughly();
  }

  /** Most skills need no condition to spread, and most traps rest on one variable. Undefined if neither is so. */
  #quickly(): Doubt[] | undefined {
    const { unfolder } = this.#analysis;
    const { effects } = unfolder;
    const ways = this.#legs.arrivalsIn(unfolder.plain());
    const outset = new Set([...ways.keys()].filter(({ base }) => this.#free.has(base)));
    const { free, partly } = spread({ effects, steering: this.#steering, ways }, outset, { isShallow: true });
    for (const { base } of free) this.#free.add(base);
    if ([...ways.keys()].every((vertex) => free.has(vertex) || !vertex.base.atRest)) return [];
    const names = new Set([...partly.values()].flat(2).flatMap(({ node }) => effects.valuations.readsOf(node).names));
    for (const name of names.size > FEW ? names : []) {
      const vertices = unfolder.unfold([name], undefined, MOST_FOR_FINISHING) ?? unfolder.plain();
      const hopeful = withPathToEnd(this.#analysis, vertices);
      const isStuck = (vertex: ValuedVertex): boolean =>
        vertex.base.atRest && !hopeful.has(vertex) && !this.#free.has(vertex.base);
      const routes = [...shortestRoutes(vertices, ({ unscripted }) => !unscripted)];
      const [vertex, route] = routes.find(([one]) => isStuck(one)) ?? [];
      if (vertex && obstaclesOn(effects, route).groups.length === 0)
        return [{ leaf: vertex.base.leaf, route, conditions: [], names: [name] }];
    }
    return undefined;
  }

  #thoroughly(): Doubt[] {
    const { unfolder } = this.#analysis;
    const { effects } = unfolder;
    let [names, vertices] = [new Set<string>(), unfolder.plain()];
    for (;;) {
      const before = this.#free.size;
      const ways = this.#legs.arrivalsIn(vertices);
      const { free, partly, frontier } = this.#spread(ways, names.size === 0);
      const routes = [...shortestRoutes(vertices, ({ unscripted }) => !unscripted)];
      const doubted = routes.filter(([vertex]) => vertex.base.atRest && !free.has(vertex));
      if (doubted.length === 0) return [];
      // Once some vertices are proved, the variables that proved them are no longer needed.
      if (names.size > 0 && this.#free.size > before) {
        [names, vertices] = [new Set(), unfolder.plain()];
        continue;
      }

      const hopeful = withPathToEnd(this.#analysis, vertices);

      const among = (test: (vertex: ValuedVertex) => boolean) => doubted.filter(([vertex]) => test(vertex));
      const stuck = among((vertex) => !hopeful.has(vertex));
      const causes = [stuck, among((vertex) => frontier.has(vertex)), doubted].find(({ length }) => length > 0) ?? [];
      const open = [...ways.values()].flat().filter(({ from }) => !free.has(from));
      const touchedBy = (some: Way[]): string[] => some.flatMap(({ leg }) => leg.touched);
      const atExits = touchedBy(open.filter(({ from, to }) => frontier.has(from) && free.has(to)));
      const onRoute = obstaclesOn(effects, causes[0]?.[1]).groups;
      const groups =
        stuck.length > 0 ? onRoute : [atExits, ...onRoute, touchedBy(open.filter(({ from }) => frontier.has(from)))];
      const fresh = groups.find((group) => group.some((name) => !names.has(name)));
      const finer = effects.withSources([...names, ...(fresh ?? [])]);
      const unfolded = fresh && unfolder.unfold(finer, undefined, MOST_FOR_FINISHING);
      if (!unfolded) {
        const all = [...new Set([...names, ...atExits])];
        return causes.map(([vertex, route]) => ({
          leaf: vertex.base.leaf,
          route,
          conditions: partly.get(vertex) ?? [],
          names: all,
        }));
      }
      [names, vertices] = [finer, unfolded];
    }
  }

  #spread(ways: Map<ValuedVertex, Way[]>, isPlain: boolean): Escape {
    const { chart, unfolder } = this.#analysis;
    const board = { effects: unfolder.effects, steering: this.#steering, ways };
    const arrivals = new Arrivals(chart, unfolder.effects, ways);
    const vertices = [...ways.keys()];
    const rescue = isPlain ? progressNear(chart, board) : undefined;
    let outset = vertices.filter(({ base }) => this.#free.has(base));
    for (;;) {
      const result = spread(board, new Set(outset), { arrivals, rescue });
      const { free, frontier } = result;
      const more = isPlain && frontier.size > 0 ? freeByProgress(chart, board, free, frontier) : [];
      outset = [...free, ...more];
      if (more.length > 0) continue;
      const held = new Set(vertices.flatMap((vertex) => (free.has(vertex) ? [] : vertex.base)));
      for (const { base } of free) if (!held.has(base)) this.#free.add(base);
      return result;
    }
  }
}
