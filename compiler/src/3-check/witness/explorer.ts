import type { StatePath } from "@rsa/schemas";
import type { Position } from "../../machine/engine/types.ts";
import { readsLeaf } from "../../machine/lower/checks.ts";
import type { Chart } from "../../machine/model/chart.ts";
import { branchKey, type Choice, type Choices, type Demand } from "../choices.ts";
import { contextKeysIn } from "../logic/conditions.ts";
import { emittersOf, runtimeEdges } from "../moves.ts";
import { type Attempt, Driver, shows } from "./driver.ts";
import { play, type Trial } from "./trials.ts";

export interface Strategy {
  /** Whether a run is followed further. */
  admits(run: Trial): boolean;
  /** Follow runs that assume nothing before all others. Otherwise shorter ones come first. */
  assumeLast: boolean;
  /** What tells two runs at one leaf apart, beside their recorded results. */
  variantOf?(run: Trial): string;
}

/** How often one goal is tried, each time after another run. */
const ATTEMPTS = 8;
/** How many different recorded results are followed through one leaf. */
const VARIANTS = 16;
const ROUNDS = 8;

/**
 * Concrete runs of the real machine, breadth first, that take between them every branch for which one can be found.
 * Where a guard that reads a recorded result stayed shut, it starts over and tells runs apart by that result.
 */
export function* explore(chart: Chart, choices: Choices, strategy: Strategy): Generator<Trial> {
  const owned = new Set(chart.ownedKeys());
  const telling = new Set<string>();
  for (let round = 0; round < ROUNDS; round++) {
    const search = new Search(chart, choices, strategy, [...telling]);
    yield* search.runs();
    const fresh = search.keysMissed().filter((key) => owned.has(key) && !telling.has(key));
    if (fresh.length === 0) return;
    for (const key of fresh) telling.add(key);
  }
}

/** How the tries at one way to a goal have gone. */
interface Misses {
  goal: string;
  demand: Demand;
  count: number;
  /** The variants of context in which nothing meets the demand. */
  unsolvableFor: Set<string>;
}

class Search {
  readonly #chart: Chart;
  readonly #choices: Choices;
  readonly #driver: Driver;
  readonly #strategy: Strategy;
  /** The context keys whose values tell two runs at one leaf apart. */
  readonly #telling: string[];
  readonly #variants = new Map<StatePath, Set<string>>();
  readonly #achieved = new Set<string>();
  /** Keyed by choice where several lead to one goal, because one may be shadowed while another is not. */
  readonly #misses = new Map<Choice | string, Misses>();

  constructor(chart: Chart, choices: Choices, strategy: Strategy, telling: string[]) {
    this.#chart = chart;
    this.#choices = choices;
    this.#driver = new Driver(chart, choices);
    this.#strategy = strategy;
    this.#telling = telling;
  }

  *runs(): Generator<Trial> {
    const { admits, assumeLast } = this.#strategy;
    const queues = [new Set<Trial>(), new Set<Trial>()] as const;
    const found = (runs: Trial[]): Trial[] => {
      const all = runs.flatMap((run) => this.#withDiversions(run));
      for (const run of all)
        if (!run.step.runaway && admits(run)) queues[assumeLast && run.path.assumed ? 1 : 0].add(run);
      return all;
    };
    yield* found([this.#driver.start() ?? []].flat());
    for (const queue of queues) {
      for (const run of queue) {
        queue.delete(run);
        yield* found(this.#successors(run));
      }
    }
  }

  keysMissed(): string[] {
    const missed = [...this.#misses.values()].filter(({ goal }) => !this.#achieved.has(goal));
    return missed.flatMap(({ demand }) => contextKeysIn(demand.needs));
  }

  #variantOf(run: Trial, { context }: Position = run.step.position): string {
    const results = this.#telling.length === 0 ? "" : JSON.stringify(this.#telling.map((key) => context[key]));
    return results + (this.#strategy.variantOf?.(run) ?? "");
  }

  /** Whether this is the first run of its kind at this leaf. Later ones only retry the goals that are still open. */
  #isNew(run: Trial): boolean {
    const { position, waitingFor } = run.step;
    const seen = this.#variants.get(position.state) ?? new Set();
    const variant = `${waitingFor?.actor}${this.#variantOf(run)}`;
    if (seen.size >= VARIANTS || seen.has(variant)) return false;
    this.#variants.set(position.state, seen.add(variant));
    return true;
  }

  #successors(run: Trial): Trial[] {
    const { position, waitingFor } = run.step;
    const leaf = position.state;
    const isNew = this.#isNew(run);
    if (!isNew && this.#misses.size === 0) return [];
    const pursue = (
      goal: string,
      to: StatePath | undefined,
      attempt: () => Attempt,
      way: Choice | string = goal,
    ): Trial[] => {
      const again = isNew && this.#achieved.has(goal) && (to === undefined || this.#mayDiffer(leaf, to));
      return again || !this.#achieved.has(goal) ? this.#pursue(goal, this.#variantOf(run), attempt, way) : [];
    };
    const ended = this.#driver
      .outcomesAt(run)
      .flatMap((outcome) => pursue(`${leaf}\n${outcome}`, undefined, () => this.#driver.endAction(run, outcome)));
    const sent = this.#driver.sendable(leaf, waitingFor !== undefined).flatMap((choice) => {
      const { transition, branch } = choice as Required<Choice>;
      const goal = branchKey(transition, branch);
      const way = readsLeaf(transition.guard) ? `${goal}\n${leaf}` : choice;
      return pursue(goal, branch.to, () => this.#driver.send(run, choice), way);
    });
    if (waitingFor) return [...ended, ...sent];
    const jumps = runtimeEdges(this.#chart, leaf).flatMap(({ type, to }) =>
      pursue(type + to, to, () => {
        const next = play(this.#chart.model, run, { signal: { type } }, []);
        return next ? { run: next } : { demand: { signal: type, needs: [], preferences: [] }, unsolvable: false };
      }),
    );
    return [...ended, ...sent, ...jumps];
  }

  /** Whether a move that was already made from elsewhere could end differently from here. */
  #mayDiffer(from: StatePath, to: StatePath): boolean {
    return (
      this.#telling.length > 0 ||
      !!this.#strategy.variantOf ||
      emittersOf(this.#chart, from, this.#chart.entryLeaf(to)).length > 0
    );
  }

  #pursue(goal: string, variant: string, attempt: () => Attempt, way: Choice | string = goal): Trial[] {
    const { count = 0, unsolvableFor = new Set<string>() } = this.#misses.get(way) ?? {};
    if (count >= ATTEMPTS * (variant ? VARIANTS : 1) || unsolvableFor.has(variant)) return [];
    const result = attempt();
    if (result.run) {
      this.#achieved.add(goal);
      return [result.run];
    }
    if (result.unsolvable) unsolvableFor.add(variant);
    this.#misses.set(way, { goal, count: count + 1, demand: result.demand, unsolvableFor });
    return [];
  }

  /** The run, and those in which a signal that it sent itself comes out another way. */
  #withDiversions(original: Trial): Trial[] {
    const runs = [original];
    for (const run of runs) {
      const lane = this.#strategy.assumeLast && run.path.assumed;
      for (const own of this.#driver.ownSignals(run)) {
        const leaf = own.position.state;
        for (const [index, choice] of this.#choices.of(leaf, own.signal.type).entries()) {
          const variant = this.#variantOf(run, own.position);
          const goal = [leaf, own.signal.type, index, lane, variant].join("\n");
          if (shows(run, leaf, choice)) this.#achieved.add(goal);
          if (this.#achieved.has(goal)) continue;
          runs.push(...this.#pursue(goal, variant, () => this.#driver.divert(run, own, choice)));
        }
      }
    }
    return runs;
  }
}

/** Tells runs apart by their variables, their history and their timers. Undefined for a skill without any. */
export function byMemory({ model: { variables = {} }, hasHistory, hasTimers }: Chart): Strategy["variantOf"] {
  const names = Object.keys(variables);
  if (names.length === 0 && !hasHistory && !hasTimers) return undefined;
  return ({ step: { position }, timers }) =>
    JSON.stringify([names.map((name) => position.context[name]), position.history, timers.map(({ signal }) => signal)]);
}
