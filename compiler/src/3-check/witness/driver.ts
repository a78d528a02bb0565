import { isJsonObject, type JsonObject, type StatePath } from "@rsa/schemas";
import { startsChildren } from "../../machine/actors/call.ts";
import { type ActionResult, OUTCOMES } from "../../machine/actors/runtime-action.ts";
import { openingPosition } from "../../machine/engine/engine.ts";
import type { Position, Signal } from "../../machine/engine/types.ts";
import { type Need, passing } from "../../machine/guards/needs.ts";
import type { Chart } from "../../machine/model/chart.ts";
import { type Choice, type Choices, type Demand, outcomeDemand } from "../choices.ts";
import { timesWanted } from "../deadlines.ts";
import type { Solution } from "../solver/guess.ts";
import { composed, writesOf } from "../writes.ts";
import { amended, isAnswerKey } from "./amend.ts";
import { exampleInput } from "./examples.ts";
import { solutionsFor } from "./solutions.ts";
import { type Input, movesOf, play, type Trial } from "./trials.ts";

/** A signal that a hook or a runtime action sent, and the position that met it. */
export interface OwnSignal {
  position: Position;
  signal: Signal;
}

/** A failure is `unsolvable` if the search found no payload and no context at all, so no other run need be tried. */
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

  /** A run that has just started, with plain values for the inputs that it needs. */
  start(input: JsonObject = {}): Trial | undefined {
    const { model } = this.#chart;
    return play(model, undefined, { start: { ...exampleInput(model), ...input } }, []);
  }

  /** The ways in which a caller or a person can move a run that rests at this leaf, or with `isRunning` cancel its action. */
  sendable(leaf: StatePath, isRunning = false): Choice[] {
    const signals = this.#choices.signalsAt(leaf).filter((signal) => !isRunning || this.#chart.cancels(signal, leaf));
    const choices = signals.flatMap((signal) => this.#choices.of(leaf, signal));
    return choices.filter((choice) => this.canSend(leaf, choice));
  }

  canSend(leaf: StatePath, { transition, branch }: Choice): boolean {
    return !!transition && !!branch && this.#choices.senderOf(leaf, transition) !== "action";
  }

  /** Sends the choice's signal. Context that its guard needs is set by an earlier step. */
  send(run: Trial, choice: Choice): Attempt {
    const { position } = run.step;
    const leaf = position.state;
    const origin = choice.transition && this.#choices.senderOf(leaf, choice.transition);
    const isAnswer = ([key]: [string, unknown]): boolean =>
      isAnswerKey(this.#chart, key) && !!this.#chart.gateState(leaf);
    // A call that starts no child ends at once, so the run rests here only if at least one started.
    const { call } = this.#chart.state(leaf);
    const waiting = call ? [passing(startsChildren(call, this.#chart.childOf(call), 1))] : [];
    return this.#achieve(
      position,
      choice,
      origin === "timer" ? {} : undefined,
      ({ payload, patch }) => {
        const [answer, earlier] = [true, false].map((wanted) =>
          Object.fromEntries(Object.entries(patch).filter((entry) => isAnswer(entry) === wanted)),
        );
        return this.#after(
          run,
          earlier as JsonObject,
          { signal: { type: choice.signal, payload, origin, answer } },
          choice,
        );
      },
      waiting,
    );
  }

  /** How the action or the call that a run waits for can end. */
  outcomesAt({ step: { position, waitingFor } }: Trial): readonly ActionResult["outcome"][] {
    if (waitingFor) return OUTCOMES;
    return this.#chart.state(position.state).call ? this.#choices.outcomesOfCall(position.state) : [];
  }

  /** Ends the runtime action or the call that the run waits for. */
  endAction(run: Trial, outcome: ActionResult["outcome"]): Attempt {
    const { position } = run.step;
    const demand = outcomeDemand(this.#chart, position.state, outcome);
    const { call } = this.#chart.state(position.state);
    const endsIn = call && outcome === "success" ? this.#choices.successesOf(call) : undefined;
    return this.#achieve(position, demand, {}, ({ patch }) => this.#after(run, patch, { outcome, endsIn }));
  }

  /** The same run, played again so that it ends in a context that meets this need. */
  endingWith(run: Trial, need: Need, isWanted: (other: Trial) => boolean): Trial | undefined {
    const demand = { signal: "", needs: [need], checks: [need], preferences: [] };
    return this.#achieve(run.step.position, demand, {}, ({ patch }) =>
      [...amended(this.#chart, run, patch)].find(isWanted),
    ).run;
  }

  /** Plays the run again so that a signal which it sent itself comes out another way. */
  divert(run: Trial, { position, signal }: OwnSignal, choice: Choice): Attempt {
    const leaf = position.state;
    const aims = [...run.aims, { leaf, choice }];
    return this.#achieve(position, choice, signal.payload ?? {}, ({ patch, payload: { runtime_result: result } }) => {
      const isOther =
        "outcome" in run.input &&
        !!run.before?.step.waitingFor &&
        isJsonObject(result) &&
        result !== signal.payload?.runtime_result;
      const ended = isOther ? play(this.#chart.model, run.before, { ...run.input, result }, aims) : run;
      for (const other of ended ? amended(this.#chart, ended, patch, aims) : [])
        if (shows(other, leaf, choice)) return other;
      return undefined;
    });
  }

  /** The signals of hooks and runtime actions in the run's last step. */
  ownSignals({ trace, before, path, recorded }: Trial): OwnSignal[] {
    const isOwn = ({ origin }: Signal): boolean => origin === "hook" || origin === "action";
    if (!trace.some((entry) => entry.kind === "signal" && isOwn(entry.signal))) return [];
    let { context, history } = before?.step.position ?? openingPosition(this.#chart.model, path.input);
    context = { ...context, ...recorded };
    return trace.flatMap((entry) => {
      if (entry.kind === "move") [context, history] = [{ ...context, ...entry.updates }, entry.history ?? history];
      if (entry.kind !== "signal" || !isOwn(entry.signal)) return [];
      return [{ position: { state: entry.leaf, context, history }, signal: entry.signal }];
    });
  }

  #achieve(
    position: Position,
    choice: Choice,
    fixedPayload: JsonObject | undefined,
    attempt: (solution: Solution) => Trial | undefined,
    more: Need[] = [],
  ): Attempt {
    let unsolvable = true;
    const isRefuted = (): boolean => this.#choices.isRefuted(choice);
    const thorough = this.#givenUp.size < PATIENCE;
    const demand = this.#withAssignments(position, choice, more);
    const solutions = solutionsFor(this.#chart, position, demand, fixedPayload, { isRefuted, thorough });
    if (!solutions) return { demand, unsolvable };
    for (const solution of solutions) {
      unsolvable = false;
      this.#choices.confirm(choice);
      const run = attempt(solution);
      if (run) return { run };
    }
    if (unsolvable && !fixedPayload && !isRefuted()) this.#givenUp.add(choice.needs);
    return { demand, unsolvable };
  }

  #withAssignments({ state: from, history }: Position, choice: Choice, more: Need[]): Demand {
    const chart = this.#chart;
    const { transition, branch, needs } = choice;
    if (!branch || (!chart.model.variables && !chart.hasDeadlines && more.length === 0)) return choice;
    const resumed = chart.resumed(from, branch.to);
    const to = new Map(Object.entries(history ?? {})).get(resumed?.path ?? "") ?? chart.entryLeaf(branch.to);
    const writes = writesOf(chart, { from, to, transition, branch });
    return {
      ...choice,
      needs: [...needs, ...more, ...composed(chart, writes).needs],
      preferences: [...choice.preferences, ...(chart.hasDeadlines ? timesWanted(chart, { from, to }, writes) : [])],
    };
  }

  #after(run: Trial, patch: JsonObject, input: Input, choice?: Choice): Trial | undefined {
    const { model } = this.#chart;
    const leaf = run.step.position.state;
    for (const before of amended(this.#chart, run, patch)) {
      if (before.step.position.state !== leaf) continue;
      const next = play(model, before, input, choice ? [{ leaf, choice }] : []);
      if (next && (!choice || shows(next, leaf, choice))) return next;
    }
    return undefined;
  }
}

/** Whether, in the run's last step, a signal came out at this leaf as the choice says. */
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
