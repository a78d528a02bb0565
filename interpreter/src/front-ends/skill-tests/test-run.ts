import type { Move, Signal, Step } from "@rsa/compiler/machine";
import {
  type ActorAnswer,
  type CallResult,
  chartOf,
  describeTask,
  engineOf,
  evaluateInputs,
  gateOf,
} from "@rsa/compiler/machine";
import type { JsonObject, Model } from "@rsa/schemas";
import { positionOf } from "../../history/checkpoint.ts";
import { dueWork, timersOf } from "../../history/due.ts";
import type { Head } from "../../history/head.ts";
import type { Journal } from "../../history/journal.ts";
import { type Compose, outcomeOf, recordSent } from "../../operations/send/send.ts";
import { computeAction } from "../../performers/runtime-action.ts";
import { record, recordActionStart } from "../../step/record.ts";
import { RUNAWAY, settle } from "../../step/settle.ts";
import { recordCallStart } from "../../step/waits.ts";
import { recordInterrupt, recordOpening, unstoredHead } from "./unstored.ts";
import {
  callInputsIn,
  MOST_TURNS_IN_A_STEP,
  recordCallEnd,
  recordTimer,
  TimedJournal,
  waitingCall,
  withoutChildren,
} from "./unstored-work.ts";

/** Far more than a test means, and it ends a loop of timers or actions in well under a second. */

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

/** A run in memory, on a clock of its own. The engine, the recorder and the order of owed work are those of a real one. */
export class TestRun {
  head: Head;
  now = 0;
  readonly moves: Move[] = [];
  refusals: Refusals = {};
  #answers!: Answers;
  #turns = 0;
  /** Of the call that was last started. */
  #inputs: JsonObject[] = [];

  constructor(model: Model) {
    this.head = unstoredHead(model.name, "test", model);
  }

  /** When the next timer falls due. */
  get nextDue(): number | undefined {
    const [timer] = timersOf(this.head);
    return timer && Date.parse(timer.due);
  }

  beginStep(answers: Answers): void {
    this.#answers = answers;
    this.refusals = {};
    this.#turns = 0;
  }

  async start(input: JsonObject): Promise<void> {
    const journal = this.#journal();
    recordOpening(journal, input);
    await this.#take(journal, engineOf(this.head.model).start(input));
    await this.rest(false);
  }

  /** Each timer fires at its deadline, as under `rsa tick --watch`. */
  async wait(ms: number): Promise<void> {
    const until = this.now + ms;
    for (let due = this.nextDue; due !== undefined && due <= until; due = this.nextDue) {
      this.now = due;
      await this.rest(false);
    }
    this.now = until;
  }

  /** Gives the signal that was sent, if one was. */
  async send(compose: Compose): Promise<Signal | undefined> {
    const composed = compose(this.head);
    if ("refusal" in composed) {
      this.refusals.signal = composed.refusal;
      return undefined;
    }
    const journal = this.#journal();
    await recordSent(journal, composed);
    this.refusals.signal = await this.#deliver(journal, composed.signal);
    return composed.signal;
  }

  async interrupt(kind: "bypass" | "preempt"): Promise<void> {
    const { model, checkpoint } = this.head;
    const chart = chartOf(model);
    if (!(kind === "bypass" ? chart.bypassTarget(checkpoint.state) : chart.preemptTarget(checkpoint.state)))
      throw new Error(`There is no ${kind} from ${checkpoint.state}.`);
    const journal = this.#journal();
    await this.#deliver(journal, recordInterrupt(journal, kind));
  }

  resume(): void {
    const { model, checkpoint } = this.head;
    if (checkpoint.actionStopped === undefined) throw new Error(`Nothing is paused in ${checkpoint.state}.`);
    const { call } = chartOf(model).state(checkpoint.state);
    const journal = this.#journal();
    if (call) recordCallStart(journal, { call, inputs: evaluateInputs(call, checkpoint.context) });
    else recordActionStart(journal);
    this.#keep(journal);
  }

  /** Does the work that is due. A call goes on waiting unless `endsCalls`, and the step says how it ends. */
  async rest(endsCalls: boolean): Promise<void> {
    for (let work = dueWork(this.head, this.now); work; work = dueWork(this.head, this.now)) {
      const journal = this.#journal();
      if (work.kind === "timer") {
        const refusal = await this.#deliver(journal, recordTimer(journal, work));
        this.refusals.timer ??= refusal;
        continue;
      }
      if (work.kind === "action") await this.#act(journal);
      else if (!(await this.#endCall(journal, endsCalls))) return;
      this.refusals.outcome ??= this.head.checkpoint.actionStopped;
    }
  }

  async #act(journal: Journal): Promise<void> {
    const { model, checkpoint } = this.head;
    const resting = engineOf(model).restore(positionOf(checkpoint));
    if (resting.waitingFor?.actor !== "runtimeAction") throw new Error(`${checkpoint.state} has no action.`);
    const { actor, input } = resting.waitingFor;
    const about = describeTask(input.task).join(" ");
    const answer =
      (await computeAction(input.task, input.context)) ??
      (await this.#answers.to({ actor, input, state: input.state, about }));
    await this.#take(journal, engineOf(model).answer(resting, answer));
  }

  async #endCall(journal: Journal, isAllowed: boolean): Promise<boolean> {
    const waiting = waitingCall(this.head, this.#inputs);
    const { call, inputs } = waiting;
    const { state } = this.head.checkpoint;
    const question = { actor: "call", input: { ...call, inputs }, state, about: `calls ${call.skill}` };
    let ended: CallResult | undefined;
    if (inputs.length > 0) {
      if (!isAllowed || !this.#answers.has(question)) return false;
      ended = ((await this.#answers.to(question)) as { output: CallResult }).output;
    }
    await this.#take(journal, recordCallEnd(journal, waiting, ended));
    return true;
  }

  /** Gives the reason, if the signal is refused. */
  async #deliver(journal: Journal, sent: Signal): Promise<string | undefined> {
    const engine = engineOf(this.head.model);
    const signal = { ...sent, id: journal.events.find(({ type }) => type === "SIGNAL_EMITTED")?.id };
    await this.#take(journal, engine.send(engine.restore(positionOf(this.head.checkpoint)), signal), signal);
    return outcomeOf(this.head, journal.events).refusalReason;
  }

  async #take(journal: Journal, first: Step, sent?: Signal): Promise<void> {
    const settled = await settle(engineOf(this.head.model), first, async ({ actor, input }) => {
      const kind = gateOf(actor);
      return (
        kind.compute?.(input) ?? this.#answers.to({ actor, input, state: input.leaf, about: kind.question(input) })
      );
    });
    if (settled.runaway && this.head.seq === 0) throw new Error(`The run cannot start. ${RUNAWAY}`);
    record(journal, settled, sent);
    for (const entry of settled.trace) if (entry.kind === "move") this.moves.push(entry);
    this.#keep(journal);
  }

  #journal(): Journal {
    if (++this.#turns > MOST_TURNS_IN_A_STEP)
      throw new Error(`The run does not come to rest: it is still going round ${this.head.checkpoint.state}.`);
    return new TimedJournal(this.head, this.now);
  }

  #keep({ head, events }: Journal): void {
    this.#inputs = callInputsIn(events) ?? this.#inputs;
    this.head = withoutChildren(head);
  }
}
