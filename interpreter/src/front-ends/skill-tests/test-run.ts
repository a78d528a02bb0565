import {
  type ActorAnswer,
  type CallResult,
  chartOf,
  describeTask,
  gateOf,
  type Move,
  type Signal,
} from "@rsa/compiler/machine";
import type { JsonObject, Model, RuntimeAction } from "@rsa/schemas";
import { dueWork, wakesAt } from "../../history/due.ts";
import { outcomeOf } from "../../operations/send/outcome.ts";
import type { Compose } from "../../operations/send/send.ts";
import { isComputed } from "../../performers/runtime-action.ts";
import { recordOpening, recordSent, recordTimer } from "../../step/causes.ts";
import { callEnd, interruption, MemoryRun, type Opening } from "./memory-run.ts";

/** An actor that waits for its answer. `about` says in words what it is asked. */
export type Question = { actor: string; input: object; state: string; about: string };

/** Stands in for every actor. */
export interface Answers {
  /** Throws if there is none. */
  to(question: Question): Promise<ActorAnswer>;
  /** Whether `to` would have one. */
  has(question: Question): boolean;
}

/** What was refused during a step. */
export interface Refusals {
  signal?: string;
  timer?: string;
  /** That of an action's or a call's outcome, which pauses the run. */
  outcome?: string;
}

/** A run in memory that plays the steps of a test. */
export class TestRun extends MemoryRun {
  readonly moves: Move[] = [];
  refusals: Refusals = {};
  #answers!: Answers;

  constructor(model: Model, now = 0) {
    super({ skill: model.name, runId: "test" }, model, now);
  }

  /** When the next timer or attempt falls due. */
  get nextDue(): number | undefined {
    return wakesAt(this.head);
  }

  beginStep(answers: Answers): void {
    this.#answers = answers;
    this.refusals = {};
    this.turns = 0;
  }

  async start(input: JsonObject): Promise<void> {
    await this.#take((journal) => recordOpening(journal, input));
    await this.rest(false);
  }

  /** Lets time pass. Each timer fires at its deadline, as under `rsa tick --watch`. */
  async wait(ms: number): Promise<void> {
    const until = this.now + ms;
    for (let due = this.nextDue; due !== undefined && due <= until; due = this.nextDue) {
      this.now = Math.max(this.now, due);
      await this.rest(false);
    }
    this.now = until;
  }

  /** Returns the signal that was sent, if one was. */
  async send(compose: Compose): Promise<Signal | undefined> {
    const sent = compose(this.head);
    this.refusals.signal = "refusal" in sent ? sent.refusal : await this.#take((journal) => recordSent(journal, sent));
    return "signal" in sent ? sent.signal : undefined;
  }

  async interrupt(kind: "bypass" | "preempt"): Promise<void> {
    const { model, checkpoint } = this.head;
    const chart = chartOf(model);
    if (!(kind === "bypass" ? chart.bypassTarget(checkpoint.state) : chart.preemptTarget(checkpoint.state)))
      throw new Error(`There is no ${kind} from ${checkpoint.state}.`);
    await this.#take(interruption(kind));
  }

  resume(): void {
    const { state, actionStopped } = this.head.checkpoint;
    if (actionStopped === undefined) throw new Error(`Nothing is paused in ${state}.`);
    this.keep(this.resumption());
  }

  /** Does the work that is due. A call goes on waiting unless `endsCalls`, and the step says how it ends.
   * An action with `cancel_on` goes on running unless the step says how it ends. */
  async rest(endsCalls: boolean): Promise<void> {
    for (;;) {
      const work = dueWork(this.head, this.now);
      if (!work) return;
      if (work.kind === "timer") {
        const refusal = await this.#take((journal) => recordTimer(journal, work));
        this.refusals.timer ??= refusal;
        continue;
      }
      if (work.kind === "action" && work.due !== undefined) this.keep(this.startAttempt());
      const opening = work.kind === "action" ? this.#actionEnd() : await this.#callEnd(endsCalls);
      if (!opening) return;
      await this.#take(opening);
      this.refusals.outcome ??= this.head.checkpoint.actionStopped;
    }
  }

  #actionEnd(): Opening | undefined {
    const { model, checkpoint } = this.head;
    const { task } = chartOf(model).state(checkpoint.state).action as RuntimeAction;
    const question = { actor: "runtimeAction", input: {}, state: checkpoint.state, about: "" };
    const goesOn = this.isCancellable && !isComputed(task) && !this.#answers.has(question);
    return goesOn ? undefined : () => "action";
  }

  async #callEnd(isAllowed: boolean): Promise<Opening | undefined> {
    const waiting = this.waitingCall();
    const { call, inputs } = waiting;
    if (inputs.length === 0) return callEnd(waiting);
    const { state } = this.head.checkpoint;
    const question = { actor: "call", input: { ...call, inputs }, state, about: `calls ${call.skill}` };
    if (!isAllowed || !this.#answers.has(question)) return undefined;
    return callEnd(waiting, ((await this.#answers.to(question)) as { output: CallResult }).output);
  }

  /** Takes one turn, and returns the reason if its signal is refused. */
  async #take(opening: Opening): Promise<string | undefined> {
    const { journal, trace } = await this.play(opening, ({ actor, input }) =>
      actor === "runtimeAction"
        ? this.#answers.to({ actor, input, state: input.state, about: describeTask(input.task).join(" ") })
        : this.#answers.to({ actor, input, state: input.leaf, about: gateOf(actor).question(input) }),
    );
    this.moves.push(...trace.filter((entry) => entry.kind === "move"));
    this.keep(journal);
    return outcomeOf(this.head, journal.events).refusal?.message;
  }
}
