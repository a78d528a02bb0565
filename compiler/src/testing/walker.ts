import type { JsonObject, Model } from "@rsa/schemas";
import { type Choice, Choices } from "../3-check/choices.ts";
import { contextKeysIn } from "../3-check/logic/conditions.ts";
import { runtimeEdges } from "../3-check/moves.ts";
import { fieldsIn, suggestedBy } from "../3-check/solver/values.ts";
import { type Attempt, Driver } from "../3-check/witness/driver.ts";
import { play, type Trial } from "../3-check/witness/trials.ts";
import { binary, literal } from "../machine/guards/build.ts";
import { passing } from "../machine/guards/needs.ts";
import { type Chart, chartOf } from "../machine/model/chart.ts";

/** The random part of one step. Zero is always the plainest choice, so shrinking the numbers simplifies the run. */
export interface Dice {
  /** Picks the signal to send, or how the action ends. */
  way: number;
  /** How a hook's signal, or a runtime action's, comes out. */
  diversion: number;
  /** Which field of the guard gets which other value. */
  field: number;
  value: number;
  /** The user's own payloads, by signal. */
  payloads: Record<string, JsonObject | undefined>;
}

const pick = <Item>(items: Item[], die: number): Item | undefined => items[die % items.length];

/** Turns random numbers into runs of the real machine. */
export class Walker {
  readonly #chart: Chart;
  readonly #choices: Choices;
  readonly #driver: Driver;
  /** A failed search is slow, and fails again while the context that it reads stays the same. */
  readonly #unsolvable = new Map<Choice, Set<string>>();

  constructor(model: Model) {
    this.#chart = chartOf(model);
    this.#choices = new Choices(this.#chart);
    this.#driver = new Driver(this.#chart, this.#choices);
  }

  /** The run after each throw of the dice. The first starts it. Empty if even the start runs away. */
  walk(input: JsonObject, [opening, ...rest]: Dice[]): Trial[] {
    const start = this.#diverted(this.#driver.start(input), opening?.diversion ?? 0);
    const runs = start ? [start] : [];
    for (const dice of start ? rest : []) {
      const run = runs.at(-1) as Trial;
      runs.push(this.#diverted(this.#step(run, dice), dice.diversion) ?? run);
    }
    return runs;
  }

  #step(run: Trial, dice: Dice): Trial | undefined {
    const { position, waitingFor } = run.step;
    const { state } = position;
    const ways: (() => Trial | undefined)[] = [
      ...this.#driver.outcomesAt(run).map((outcome) => () => this.#driver.endAction(run, outcome).run),
      ...this.#driver.sendable(state, waitingFor !== undefined).map((choice) => () => this.#send(run, choice, dice)),
      ...(waitingFor ? [] : runtimeEdges(this.#chart, state)).map(
        ({ type }) =>
          () =>
            play(this.#chart.model, run, { signal: { type } }, []),
      ),
    ];
    for (const turn of ways.keys()) {
      const next = pick(ways, dice.way + turn)?.();
      if (next && !next.step.runaway) return next;
    }
    return undefined;
  }

  #send(run: Trial, choice: Choice, dice: Dice): Trial | undefined {
    const { signal, transition, needs, preferences } = choice;
    const leaf = run.step.position.state;
    const payload = Object.hasOwn(dice.payloads, signal) ? dice.payloads[signal] : undefined;
    if (payload) {
      const origin = transition && this.#choices.senderOf(leaf, transition);
      return play(this.#chart.model, run, { signal: { type: signal, payload, origin } }, [{ leaf, choice }]);
    }
    const nodes = needs.map(({ node }) => node);
    const field = dice.value > 0 ? pick(nodes.flatMap(fieldsIn), dice.field) : undefined;
    const variations = field ? [passing(binary(field, "===", literal(pick(suggestedBy(nodes), dice.value))))] : [];
    const varied = { ...choice, preferences: [...preferences, ...variations] };
    return this.#attempt(choice, run.step.position.context, () => this.#driver.send(run, varied));
  }

  #diverted(run: Trial | undefined, die: number): Trial | undefined {
    const options = (run && die > 0 ? this.#driver.ownSignals(run) : []).flatMap((own) =>
      this.#choices.of(own.position.state, own.signal.type).map((choice) => ({ own, choice })),
    );
    const { own, choice } = pick(options, die) ?? {};
    const other =
      run &&
      own &&
      choice &&
      this.#attempt(choice, own.position.context, () => this.#driver.divert(run, own, choice), "own");
    return [other, run].find((one) => one && !one.step.runaway);
  }

  #attempt(choice: Choice, context: JsonObject, attempt: () => Attempt, sender = "caller"): Trial | undefined {
    const key = JSON.stringify([sender, contextKeysIn(choice.needs).map((name) => (name ? context[name] : context))]);
    const known = this.#unsolvable.get(choice) ?? new Set();
    if (known.has(key)) return undefined;
    const result = attempt();
    if (!result.run && result.unsolvable) this.#unsolvable.set(choice, known.add(key));
    return result.run;
  }
}
