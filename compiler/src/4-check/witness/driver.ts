import type { JsonObject, StatePath } from "@rsa/schemas";
import { type ActionResult, successOf } from "../../actors/runtime-action.ts";
import { openingPosition } from "../../engine/engine.ts";
import type { Position, Signal } from "../../engine/types.ts";
import type { Chart } from "../../model/chart.ts";
import type { Choice, Choices, Demand } from "../choices.ts";
import { failing, type Need, passing } from "../logic/conditions.ts";
import type { Solution } from "../solver/guess.ts";
import { solutionsFor } from "./solutions.ts";
import { amended, type Input, movesOf, play, type Trial } from "./trials.ts";

/** A signal that a hook or a runtime action sent, and the position that met it. */
export interface OwnSignal {
  position: Position;
  signal: Signal;
}

/** A miss is `unsolvable` if the search found no payload and no context at all, so another run will fare no better. */
export type Attempt = { run: Trial } | { run?: undefined; demand: Demand; unsolvable: boolean };

/** A thorough search that fails is slow. After this many, a skill full of such guards gets only the quick ones. */
const PATIENCE = 32;

/** Steers a run of the real machine to a wanted outcome. Each run that it returns has been seen to have it. */
export class Driver {
  readonly #chart: Chart;
  readonly #choices: Choices;
  readonly #givenUp = new Set<Need[]>();

  constructor(chart: Chart, choices: Choices) {
    this.#chart = chart;
    this.#choices = choices;
  }

  /** The ways in which a caller or a person can move a run that rests at this leaf. */
  sendable(leaf: StatePath): Choice[] {
    const choices = this.#choices.signalsAt(leaf).flatMap((signal) => this.#choices.of(leaf, signal));
    return choices.filter(
      ({ transition, branch }) => transition && branch && this.#choices.senderOf(leaf, transition) !== "action",
    );
  }

  /** Sends the choice's signal. Context that its guard needs is set by an earlier call. */
  send(run: Trial, choice: Choice): Attempt {
    const { position } = run.step;
    const leaf = position.state;
    const origin = choice.transition && this.#choices.senderOf(leaf, choice.transition);
    return this.#achieve(position, choice, undefined, ({ payload, patch }) =>
      this.#after(run, patch, { signal: { type: choice.signal, payload, origin } }, choice),
    );
  }

  /** Ends the runtime action that the run waits for. */
  endAction(run: Trial, outcome: ActionResult["outcome"]): Attempt {
    const { position } = run.step;
    const task = this.#chart.state(position.state).action?.task;
    const success = task && successOf(task);
    const needs = success ? [(outcome === "success" ? passing : failing)(success)] : [];
    const choice = { signal: "", needs, checks: needs, preferences: [] };
    return this.#achieve(position, choice, {}, ({ patch }) => this.#after(run, patch, { outcome }));
  }

  /** Plays the run again so that a signal which it sent itself comes out another way. */
  divert(run: Trial, { position, signal }: OwnSignal, choice: Choice): Attempt {
    const leaf = position.state;
    const aims = [...run.aims, { leaf, choice }];
    return this.#achieve(position, choice, signal.payload ?? {}, ({ patch }) => {
      for (const other of amended(this.#chart.model, run, patch, aims)) if (shows(other, leaf, choice)) return other;
      return undefined;
    });
  }

  /** The signals of hooks and runtime actions in the run's last call. */
  ownSignals({ trace, before, path }: Trial): OwnSignal[] {
    const isOwn = ({ origin }: Signal): boolean => origin === "hook" || origin === "action";
    if (!trace.some((entry) => entry.kind === "signal" && isOwn(entry.signal))) return [];
    let { context, state } = before?.step.position ?? openingPosition(this.#chart.model, path.input);
    const recordAs = this.#chart.state(state).action?.recordAs;
    return trace.flatMap((entry) => {
      if (entry.kind === "move") context = { ...context, ...entry.updates };
      if (entry.kind !== "signal" || !isOwn(entry.signal)) return [];
      const result = entry.signal.payload?.runtime_result;
      if (recordAs !== undefined && result !== undefined) context = { ...context, [recordAs]: result };
      return [{ position: { state: entry.leaf, context }, signal: entry.signal }];
    });
  }

  #achieve(
    position: Position,
    choice: Choice,
    fixedPayload: JsonObject | undefined,
    attempt: (solution: Solution) => Trial | undefined,
  ): Attempt {
    let unsolvable = true;
    const isRefuted = (): boolean => this.#choices.isRefuted(choice);
    const thorough = this.#givenUp.size < PATIENCE;
    for (const solution of solutionsFor(this.#chart, position, choice, fixedPayload, { isRefuted, thorough })) {
      unsolvable = false;
      this.#choices.confirm(choice);
      const run = attempt(solution);
      if (run) return { run };
    }
    if (unsolvable && !fixedPayload && !isRefuted()) this.#givenUp.add(choice.needs);
    return { demand: choice, unsolvable };
  }

  #after(run: Trial, patch: JsonObject, call: Input, choice?: Choice): Trial | undefined {
    const { model } = this.#chart;
    const leaf = run.step.position.state;
    for (const before of amended(model, run, patch)) {
      if (before.step.position.state !== leaf) continue;
      const next = play(model, before, call, choice ? [{ leaf, choice }] : []);
      if (next && (!choice || shows(next, leaf, choice))) return next;
    }
    return undefined;
  }
}

/** Whether, in the run's last call, a signal came out at this leaf as the choice says. */
export function shows(run: Trial, leaf: StatePath, { signal, transition, branch }: Choice): boolean {
  if (!branch) {
    return run.trace.some((entry) => entry.kind === "refusal" && entry.leaf === leaf && entry.signal.type === signal);
  }
  return movesOf(run).some(
    (move) =>
      move.from === leaf &&
      move.transition === transition &&
      move.branch?.via === branch.via &&
      move.branch.label === branch.label,
  );
}
