import type { Node, StatePath, Transition } from "@rsa/schemas";
import { equals } from "../../machine/guards/build.ts";
import { type Need, passing } from "../../machine/guards/needs.ts";
import type { Chart } from "../../machine/model/chart.ts";
import type { Choices } from "../choices.ts";
import { startsDeadline, timesNeeded } from "../deadlines.ts";
import type { GraphEdge, Vertex } from "../graph.ts";
import { isSteady } from "../logic/conditions.ts";
import { composed, LONGEST_ROW, openingWrites, type Write, writesOf } from "../writes.ts";
import { ANY, isKnown, keyOf, type Value, type Values } from "./domain.ts";
import { memoryOf, memoryOn } from "./memory.ts";
import { Valuations } from "./valuations.ts";

/** What an edge asks of the variables, and does to them. */
export interface Effect {
  needs: Need[];
  signal: string;
  /** One of these must be met for Script to take the edge. */
  scripts?: Need[][];
  /** What the deadlines that its move starts ask of them. */
  times: Need[];
  writes: Write[];
  /** Writes to history, timers and calls, which hold even where the assignments fail. */
  noted: Write[];
  /** What its conditions read. */
  tested: string[];
  /** Every variable that it reads or writes. */
  touched: string[];
  /** By the values of `touched`, and by which of them are split. */
  known: Map<string, Passing[]>;
}

/** One way through an edge: the values of what it touches, afterwards. */
export type Passing = { values: Values; unscripted: boolean };

/** What each edge of a graph does to the variables, among which are history, timers and the outcomes of calls. */
export class Effects {
  readonly valuations: Valuations;
  readonly names: string[];
  /** The values with which a run starts. */
  readonly opening: Values;
  /** The transitions whose checks passed somewhere, and whose assignments or deadlines then failed. */
  readonly failing = new Set<Transition>();
  readonly #chart: Chart;
  readonly #effects = new Map<GraphEdge, Effect>();
  readonly #edges = new Map<string, GraphEdge[]>();
  /** The variables from which each is computed. */
  readonly #sources = new Map<string, Set<string>>();

  constructor(chart: Chart, choices: Choices, graph: Vertex[]) {
    const { variables = {}, assertions = [] } = chart.model;
    const rules = new Map([...Object.entries(variables), ...memoryOf(chart)]);
    const draft = (leaf: StatePath, edge: GraphEdge) => {
      const move = edge.move ?? edge.undone;
      const { checks = [], signal = "" } = edge.condition ?? {};
      const remembered = memoryOn(chart, leaf, edge);
      const needs = [...checks, ...remembered.needs];
      const isScripted = move?.transition?.judgment?.ask.script && !move.transition.guardModule;
      const scripts = isScripted ? choices.leadingTo(move).map((choice) => choice.needs) : undefined;
      const writes = move ? writesOf(chart, move) : [];
      const times = edge.move && chart.hasDeadlines ? timesNeeded(chart, edge.move, writes) : [];
      const conditions = [needs, times, ...(scripts ?? [])].flat().map(({ node }) => node);
      return { edge, needs, signal, scripts, times, conditions, noted: remembered.writes, writes };
    };
    const drafts = rules.size === 0 ? [] : graph.flatMap(({ leaf, edges }) => edges.map((edge) => draft(leaf, edge)));
    const opening = openingWrites(chart);
    const allWrites = [...opening, ...drafts.flatMap(({ writes, noted }) => [...writes, ...noted])];
    const valuations = new Valuations(
      rules,
      [...drafts.flatMap(({ conditions }) => conditions), ...assertions.map(({ always }) => always.ast)],
      allWrites,
    );
    const reads = (node: Node): string[] => valuations.readsOf(node).names;
    const [opened, ...others] = valuations.after(opening, valuations.initial()).results;
    this.#chart = chart;
    this.valuations = valuations;
    this.names = [...rules.keys()];
    this.opening = opened && others.length === 0 ? opened : new Map();

    for (const name of this.names) {
      this.#edges.set(name, []);
      this.#sources.set(name, new Set());
    }
    for (const [name, node] of allWrites.flatMap(({ values }) => values))
      for (const source of reads(node)) this.#sources.get(name)?.add(source);
    for (const { edge, conditions, ...effect } of drafts) {
      const tested = [...new Set(conditions.flatMap(reads))];
      const written = [...effect.writes, ...effect.noted].flatMap(({ values }) => values);
      const touched = new Set([
        ...tested,
        ...written.flatMap(([name, node]) => (rules.has(name) ? [name, ...reads(node)] : [])),
      ]);
      if (touched.size > 0) this.#effects.set(edge, { ...effect, tested, touched: [...touched], known: new Map() });
      for (const name of touched) this.#edges.get(name)?.push(edge);
    }
  }

  of(edge: GraphEdge): Effect | undefined {
    return this.#effects.get(edge);
  }

  edgesTouching(names: Iterable<string>): Set<GraphEdge> {
    return new Set([...names].flatMap((name) => this.#edges.get(name) ?? []));
  }

  /** These variables, and all from which they are computed. */
  withSources(names: Iterable<string>): Set<string> {
    const all = new Set(names);
    for (const name of all) for (const source of this.#sources.get(name) ?? []) all.add(source);
    return all;
  }

  /**
   * The ways through an edge from these values. A variable in `split` that has few values is never left unknown, where
   * the edge reads it or assigns it.
   */
  through(edge: GraphEdge, all: Values, split: ReadonlySet<string>): Passing[] {
    const effect = this.#effects.get(edge);
    if (!effect) return [{ values: new Map(), unscripted: false }];
    const { needs, signal, scripts, times, writes, noted, tested, touched, known } = effect;
    const key = keyOf(touched, all) + touched.map((name) => +split.has(name)).join("");
    let passings = known.get(key);
    if (passings) return passings;
    const { valuations } = this;
    const own = new Map(touched.map((name): [string, Value] => [name, all.get(name) ?? ANY]));
    const inputs = writes.flatMap(({ values }) => values.flatMap(([, node]) => valuations.readsOf(node).names));
    const read = [...tested, ...inputs].filter((name) => split.has(name));
    passings = valuations.cases(own, read).flatMap((values): Passing[] => {
      if (!valuations.admit(needs, signal, values)) return [];
      const [kept = values] = valuations.after(noted, values).results;
      const { results, mayFail } = valuations.after(writes, kept);
      // A move is also refused if a deadline gets no time.
      if (edge.undone)
        return mayFail || startsDeadline(this.#chart, edge.undone) ? [{ values: kept, unscripted: false }] : [];
      const possible = times.some((need) => valuations.miss(need, values)) ? [] : results;
      const stored = possible.flatMap((result) => this.#splitAssigned(effect, values, result, split));
      if (stored.length === 0 && edge.move?.transition) this.failing.add(edge.move.transition);
      const unscripted = scripts?.some((script) => valuations.admit(script, signal, values)) === false;
      return stored.map((result) => ({ values: result, unscripted }));
    });
    known.set(key, passings);
    return passings;
  }

  /** One valuation for each value that the edge's conditions let a payload or a result give to a variable. */
  #splitAssigned(
    { needs, signal, writes }: Effect,
    before: Values,
    after: Values,
    split: ReadonlySet<string>,
  ): Values[] {
    const written = new Set(writes.flatMap(({ values }) => values.map(([name]) => name)));
    const unknown = [...written].filter((name) => split.has(name) && after.get(name) === ANY);
    if (unknown.length === 0 || writes.length > LONGEST_ROW) return [after];
    const { values: assigned } = composed(this.#chart, writes);

    return this.valuations.cases(after, unknown).filter((values) => {
      const gives = unknown.flatMap((name) => {
        const node = assigned.get(name) as Node;
        const value = values.get(name);
        return isKnown(value) && isSteady(this.#chart, node) ? passing(equals(node, value)) : [];
      });
      return this.valuations.admit([...needs, ...gives], signal, before, []);
    });
  }
}
