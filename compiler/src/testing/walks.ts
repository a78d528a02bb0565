import { type JsonObject, type Model, RsaError, type StatePath } from "@rsa/schemas";
import fc, { type Arbitrary } from "fast-check";
import { historyOf, movesOf, stepsOf, type Trial, type WitnessStep } from "../3-check/witness/trials.ts";
import { chartOf } from "../machine/model/chart.ts";
import { quote, suggest } from "../machine/model/wording.ts";
import { type Dice, Walker } from "./walker.ts";

/** A run so far. */
export interface Walk {
  /** The active leaf. */
  state: StatePath;
  context: JsonObject;
  done: boolean;
  /** Every leaf that the run has entered, in order, with those that hooks passed through. */
  visited: StatePath[];
  input: JsonObject;
  steps: WitnessStep[];
}

/** Fails by throwing, or by returning `false`. */
// biome-ignore lint/suspicious/noConfusingVoidType: a property made of `expect` calls returns nothing
export type WalkProperty = (walk: Walk) => boolean | void;

export interface WalkOptions {
  /** How many runs are tried. 200 by default. */
  runs?: number;
  /** The most steps in one run. 40 by default. */
  steps?: number;
  /** Fixed by default, so that a test gives the same result every time. */
  seed?: number;
  /** The payloads of `rsa invoke`. */
  input?: Arbitrary<JsonObject>;
  /** By signal: payloads to send, beside those derived from its guard. */
  payloads?: Record<string, Arbitrary<JsonObject>>;
}

interface Failure {
  walk: Walk;
  /** What the property threw. */
  cause?: unknown;
}

const DIE = fc.noBias(fc.nat(9999));
const RARE_DIE = fc.oneof(fc.constant(0), DIE);

function diceFor(model: Model, payloads: Record<string, Arbitrary<JsonObject>>): Arbitrary<Dice> {
  const signals = [...new Set(model.states.flatMap((state) => state.transitions.map(({ signal }) => signal)))];
  const unknown = Object.keys(payloads).find((signal) => !signals.includes(signal));
  if (unknown !== undefined) {
    throw new RsaError(
      "bad-signal",
      `The skill has no signal ${quote(unknown)}. ${suggest(unknown, signals) ?? ""}`.trim(),
    );
  }
  const own = fc.record(payloads, { requiredKeys: [] });
  return fc.record({ way: DIE, diversion: RARE_DIE, field: DIE, value: RARE_DIE, payloads: own });
}

/** The first point of a run at which the property fails. */
function failureIn(model: Model, last: Trial | undefined, property: WalkProperty): Failure | undefined {
  const chart = chartOf(model);
  let visited = [chart.entryLeaf(model.initial)];
  for (const run of last ? historyOf(last) : []) {
    const { state, context } = run.step.position;
    visited = [...visited, ...movesOf(run).map(({ to }) => to)];
    const walk = {
      state,
      context,
      done: chart.isFinished(state),
      visited,
      input: run.path.input,
      steps: stepsOf(run.path),
    };
    let verdict: unknown;
    try {
      verdict = property(walk);
    } catch (cause) {
      return { walk, cause };
    }
    if (verdict instanceof Promise)
      throw new TypeError("A walk's property must not be async: its failure would go unseen.");
    if (verdict === false) return { walk };
  }
  return undefined;
}

export function findCounterexample(
  model: Model,
  property: WalkProperty,
  { runs = 200, steps = 40, seed = 1, input = fc.constant({}), payloads = {} }: WalkOptions,
): (Failure & { seed: number }) | undefined {
  const walker = new Walker(model);
  const throws = fc.array(diceFor(model, payloads), { minLength: 1, maxLength: steps + 1, size: "max" });
  const failureOf = (start: JsonObject, dice: Dice[]): Failure | undefined =>
    failureIn(model, walker.walk(start, dice).at(-1), property);
  const holds = fc.property(input, throws, (start, dice) => !failureOf(start, dice));
  const { counterexample } = fc.check(holds, { numRuns: runs, seed });
  if (!counterexample) return undefined;

  // fast-check drops one step at a time, which never removes a whole round of a loop.
  let [start, dice] = counterexample;
  for (let from = 0; from < dice.length; from++) {
    const states = walker.walk(start, dice).map((run) => run.step.position.state);
    const cuts = states.flatMap((state, to) =>
      to > from && state === states[from] ? [dice.toSpliced(from + 1, to - from)] : [],
    );
    dice = cuts.findLast((cut) => failureOf(start, cut)) ?? dice;
  }
  const failure = failureOf(start, dice);
  if (!failure)
    throw new TypeError("The property failed and then passed on the same run. It must depend on the walk alone.");
  return { ...failure, seed };
}
