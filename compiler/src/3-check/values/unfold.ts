import type { Assertion, Transition } from "@rsa/schemas";
import type { Need } from "../../machine/guards/needs.ts";
import { type Chart, isWithin } from "../../machine/model/chart.ts";
import type { Choices } from "../choices.ts";
import { startsDeadline } from "../deadlines.ts";
import type { GraphEdge, Vertex } from "../graph.ts";
import { openingWrites, type Write, writesOf } from "../writes.ts";
import { ANY, type Value, type Values } from "./domain.ts";
import { memoryOf, memoryOn } from "./memory.ts";
import { Valuations } from "./valuations.ts";

/** A vertex, with what is known there of the variables that are still to be read. */
export interface ValuedVertex extends Vertex {
  values?: Values;
}

/** How many vertices the variables may add to a graph. Past it, the one with the most values is known by its rule alone. */
const BUDGET = 100_000;
const SHARED_FACTOR = 64;

type Unfolded = { vertices: ValuedVertex[]; isWhole: boolean };

/** What an edge asks of the variables, and does to them. */
interface Effect {
  needs: Need[];
  signal: string;
  /** One of these must be met for Script to take the edge. */
  scripts?: Need[][];
  writes: Write[];
  /** Writes to history and timers, which hold even where the assignments fail. */
  noted: Write[];
  /** The move is refused if a deadline gets no time. */
  needsTime: boolean;
  /** What its conditions read. */
  tested: string[];
  /** Every variable that it reads or writes. */
  touched: string[];
  /** By the values of `touched`. */
  known: Map<string, Passing[]>;
}

/** One way through an edge: the values of what it touches, afterwards. */
type Passing = { values: Values; unscripted: boolean };

const nameOf = (value: Value | undefined): string =>
  typeof value === "string" ? JSON.stringify(value) : value === undefined || value === ANY ? "" : String(value);

export function keyOf(names: string[], values: Values): string {
  let key = "";
  for (const name of names) key += `${nameOf(values.get(name))},`;
  return key;
}

/** Multiplies a graph by the values that its variables can have, and leaves out the edges that none of them lets pass. */
export class Unfolder {
  readonly valuations: Valuations;
  /** The transitions whose checks passed somewhere, and whose assignments then failed. */
  readonly failing = new Set<Transition>();
  readonly #graph: Vertex[];
  readonly #effects = new Map<GraphEdge, Effect>();
  readonly #opening: Write[];
  readonly #assertions: Assertion[];
  #shared?: Unfolded;
  /** The variables whose rule some value can break, so that what they are assigned matters even if nothing reads them. */
  readonly #bounded: Set<string>;

  constructor(chart: Chart, choices: Choices, graph: Vertex[]) {
    const { variables = {}, assertions = [] } = chart.model;
    const memory = memoryOf(chart);
    const rules = new Map([...Object.entries(variables), ...memory]);
    this.#graph = graph;
    this.#assertions = assertions;
    this.#opening = openingWrites(chart);
    this.#bounded = new Set(
      [...rules].flatMap(([name, { min, max, enum: listed }]) => ((min ?? max ?? listed) === undefined ? [] : name)),
    );

    const drafts = graph.flatMap(({ edges }) =>
      edges.map((edge) => {
        const move = edge.move ?? edge.undone;
        const { checks = [], signal = "" } = edge.condition ?? {};
        const remembered = memory.length > 0 ? memoryOn(chart, edge) : { needs: [], writes: [] };
        const needs = [...checks, ...remembered.needs];
        const isScripted = move?.transition?.judgment?.ask.script && !move.transition.guardModule;
        const scripts = isScripted ? choices.leadingTo(move).map((choice) => choice.needs) : undefined;
        const conditions = [needs, ...(scripts ?? [])].flat().map(({ node }) => node);
        return {
          edge,
          needs,
          signal,
          scripts,
          conditions,
          noted: remembered.writes,
          needsTime: move !== undefined && startsDeadline(chart, move),
          writes: move ? writesOf(chart, move) : [],
        };
      }),
    );
    this.valuations = new Valuations(
      rules,
      [...drafts.flatMap(({ conditions }) => conditions), ...assertions.map(({ always }) => always.ast)],
      [...this.#opening, ...drafts.flatMap(({ writes, noted }) => [...writes, ...noted])],
    );
    for (const { edge, conditions, ...effect } of drafts) {
      const tested = [...new Set(conditions.flatMap((node) => this.valuations.readsOf(node).names))];
      const written = [...effect.writes, ...effect.noted]
        .flatMap(({ values }) => values)
        .filter(([name]) => rules.has(name));
      const touched = new Set([
        ...tested,
        ...written.flatMap(([name, node]) => [name, ...this.valuations.readsOf(node).names]),
      ]);
      if (touched.size > 0) this.#effects.set(edge, { ...effect, tested, touched: [...touched], known: new Map() });
    }
  }

  /** The start comes first. With `watched`, that assertion's variables are followed to wherever it must hold. */
  unfold(watched?: Assertion): ValuedVertex[] {
    // A small graph is shared by all assertions. A large one is unfolded for each, or it would grow with every assertion.
    this.#shared ??= this.#search(this.#liveness(this.#assertions), SHARED_FACTOR * this.#graph.length);
    if (this.#shared.isWhole) return this.#shared.vertices;
    const live = this.#liveness(watched ? [watched] : []);
    for (;;) {
      const { vertices, isWhole } = this.#search(live, BUDGET);
      if (isWhole) return vertices;
      const seen = new Map<string, Set<Value>>();
      for (const { values = [] } of vertices)
        for (const [name, value] of values) seen.set(name, (seen.get(name) ?? new Set<Value>()).add(value));
      const [widest] = [...seen].reduce((most, next) => (next[1].size > most[1].size ? next : most));
      for (const names of live.values()) names.delete(widest);
    }
  }

  #search(live: Map<Vertex, Set<string>>, budget: number): Unfolded {
    const copies = new Map(
      this.#graph.map((vertex) => [
        vertex,
        { names: [...(live.get(vertex) ?? [])], byValues: new Map<string, ValuedVertex>() },
      ]),
    );
    const queue: [ValuedVertex, Vertex][] = [];
    const copyOf = (vertex: Vertex, before: Values, changed: Values): ValuedVertex => {
      const { names, byValues } = copies.get(vertex) as NonNullable<ReturnType<typeof copies.get>>;
      const valueAt = (name: string): Value => (changed.has(name) ? changed : before).get(name) ?? ANY;
      let key = "";
      for (const name of names) key += `${nameOf(valueAt(name))},`;
      let copy = byValues.get(key);
      if (!copy) {
        copy = {
          leaf: vertex.leaf,
          atRest: vertex.atRest,
          edges: [],
          values: new Map(names.map((name) => [name, valueAt(name)])),
        };
        byValues.set(key, copy);
        queue.push([copy, vertex]);
      }
      return copy;
    };

    const NONE: Values = new Map();
    const [opened, ...others] = this.valuations.after(this.#opening, this.valuations.initial()).results;
    copyOf(this.#graph[0] as Vertex, opened && others.length === 0 ? opened : NONE, NONE);
    let isWhole = true;
    for (const [copy, { edges }] of queue) {
      isWhole = queue.length <= this.#graph.length + Math.min(budget, BUDGET);
      if (!isWhole) break;
      const values = copy.values as Values;
      for (const edge of edges) {
        const { move, to, restarts } = edge;
        const effect = this.#effects.get(edge);
        if (!effect) copy.edges.push({ to: copyOf(to, values, NONE), move, restarts });
        else
          for (const { values: changed, unscripted } of this.#through(edge, effect, values))
            copy.edges.push({ to: copyOf(to, values, changed), move, unscripted });
      }
    }
    return { vertices: queue.map(([copy]) => copy), isWhole };
  }

  #through({ move, undone }: GraphEdge, effect: Effect, all: Values): Passing[] {
    const { needs, signal, scripts, writes, noted, tested, touched, known } = effect;
    const key = keyOf(touched, all);
    let passings = known.get(key);
    if (passings) return passings;
    const { valuations } = this;
    const own = new Map(touched.map((name): [string, Value] => [name, all.get(name) ?? ANY]));
    const inputs = writes.flatMap(({ values }) => values.flatMap(([, node]) => valuations.readsOf(node).names));
    passings = valuations.cases(own, [...tested, ...inputs]).flatMap((values): Passing[] => {
      if (!valuations.admit(needs, signal, values)) return [];
      const [kept = values] = valuations.after(noted, values).results;
      const { results, mayFail } = valuations.after(writes, kept);
      if (undone) return mayFail || effect.needsTime ? [{ values: kept, unscripted: false }] : [];
      if (results.length === 0 && move?.transition) this.failing.add(move.transition);
      const unscripted = scripts?.some((script) => valuations.admit(script, signal, values)) === false;
      return results.map((result) => ({ values: result, unscripted }));
    });
    known.set(key, passings);
    return passings;
  }

  /** The variables that some path from each vertex reads before it writes them. The others need not tell vertices apart. */
  #liveness(watched: Assertion[]): Map<Vertex, Set<string>> {
    const assertedAt = ({ leaf, atRest }: Vertex): string[] =>
      watched.flatMap(({ state = leaf, always }) =>
        atRest && isWithin(leaf, state) ? this.valuations.readsOf(always.ast).names : [],
      );
    const live = new Map(this.#graph.map((vertex) => [vertex, new Set(assertedAt(vertex))]));
    const sources = new Map(this.#graph.map((vertex): [Vertex, Vertex[]] => [vertex, []]));
    for (const vertex of this.#graph) for (const { to } of vertex.edges) sources.get(to)?.push(vertex);
    const agenda = new Set(this.#graph.toReversed());
    for (const vertex of agenda) {
      agenda.delete(vertex);
      const names = live.get(vertex) as Set<string>;
      const { size } = names;
      for (const edge of vertex.edges)
        for (const name of this.#liveBefore(edge, live.get(edge.to) as Set<string>)) names.add(name);
      if (names.size > size) for (const source of sources.get(vertex) ?? []) agenda.add(source);
    }
    return live;
  }

  #liveBefore(edge: GraphEdge, after: Set<string>): Iterable<string> {
    const effect = this.#effects.get(edge);
    if (!effect) return after;
    const older = [...after].filter((name) => !effect.noted.some(({ values }) => values.some(([key]) => key === name)));
    const live = new Set(edge.undone ? [] : older);
    const early = [...effect.tested, ...(edge.undone ? older : [])];
    for (const { values, isOwn } of effect.writes.toReversed()) {
      const needed = values.filter(([name]) => live.delete(name) || this.#bounded.has(name) || edge.undone);
      for (const name of needed.flatMap(([, node]) => this.valuations.readsOf(node).names))
        isOwn ? early.push(name) : live.add(name);
    }
    return [...live, ...early];
  }
}
