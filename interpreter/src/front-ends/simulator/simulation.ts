import { exampleInput } from "@rsa/compiler/checker";
import type { ActorAnswer, ActorRequest, CallResult, Signal, Step, TraceEntry } from "@rsa/compiler/machine";
import { DELAY_UNITS, engineOf, gateOf, kindOf, MEND_DELAY, millisecondsIn } from "@rsa/compiler/machine";
import { type JsonObject, type Model, RsaError } from "@rsa/schemas";
import { positionOf } from "../../history/checkpoint.ts";
import { dueWork } from "../../history/due.ts";
import type { RunEvent } from "../../history/events.ts";
import type { Head } from "../../history/head.ts";
import type { Journal } from "../../history/journal.ts";
import { composeAnswer } from "../../operations/send/person.ts";
import { recordSent } from "../../operations/send/send.ts";
import { record } from "../../step/record.ts";
import { RUNAWAY, type Settled, settle } from "../../step/settle.ts";
import { parsePayload } from "../../workspace/payload.ts";
import { outage, recordInterrupt, recordOpening, unstoredHead } from "../skill-tests/unstored.ts";
import {
  callInputsIn,
  MOST_TURNS_IN_A_STEP,
  recordCallEnd,
  recordTimer,
  TimedJournal,
  type WaitingCall,
  waitingCall,
  withoutChildren,
} from "../skill-tests/unstored-work.ts";
import { readEnds } from "./endings.ts";
import type { Play, Question, Scenario } from "./protocol.ts";
import type { History } from "./scene.ts";
import { Misfit, Script } from "./script.ts";

export interface Simulated extends History {
  input: string;
  /** Those that were made. `misfit` says why the next was not. */
  plays: Play[];
  misfit?: string;
  /** The time on its own clock. */
  now: number;
  question?: Question;
  waiting?: WaitingCall;
}

/** The step with which a turn begins. With `action`, the turn is that runtime action's outcome. */
type Opening = { step: Step; action?: ActorRequest };

/** How far the machine gets on some answers. With `asking`, it needs one more, and the trace ends there. */
type Attempt = Settled & { asking?: ActorRequest };

const LONGEST_WAIT_MS = 36_525 * DELAY_UNITS.d;
const UNANSWERED: ActorAnswer = { error: "" };

/** Plays a scenario on the real machine, and writes the events that a run would into journals that are never stored. */
export async function simulate(skill: string, model: Model, scenario: Scenario): Promise<Simulated> {
  const { input = JSON.stringify(exampleInput(model), null, 2), plays } = scenario;
  const simulation = new Simulation(skill, model, input, plays);
  const { result } = simulation;
  try {
    await simulation.start();
    while (!result.question && (await simulation.advance()));
  } catch (error) {
    if (!(error instanceof Misfit)) throw error;
    return { ...(await simulate(skill, model, { input, plays: plays.slice(0, error.index) })), misfit: error.message };
  }
  if (result.plays.length < plays.length) result.misfit = "The next does not fit the skill as it is now.";
  return result;
}

class Simulation {
  readonly result: Simulated;
  readonly #script: Script;
  #head: Head;
  /** The time that the clock has been told to pass to. */
  #until: number;
  /** Of the call that was last started. */
  #inputs: JsonObject[] = [];
  #turnsSincePlay = 0;

  constructor(skill: string, model: Model, input: string, plays: Play[]) {
    const key = { skill, runId: "simulation", archived: false, model };
    this.#script = new Script(plays);
    this.#until = Date.now();
    this.result = { ...key, events: [], input, plays: this.#script.made, now: this.#until };
    this.#head = unstoredHead(skill, key.runId, model);
  }

  async start(): Promise<void> {
    const input = parsePayload(this.result.input, "The start context");
    const journal = this.#journal();
    recordOpening(journal, input);
    const settled = await this.#resolve({ step: engineOf(this.#head.model).start(input) });
    if (settled.runaway) throw new RsaError("bad-skill", `The run cannot start. ${RUNAWAY}`);
    this.#keep(journal, settled);
  }

  /** Takes one turn: work that is due, or else the next play. False if there is none that fits. */
  async advance(): Promise<boolean> {
    const { result } = this;
    const work = dueWork(this.#head, this.#until);
    if (work?.kind === "action") {
      const step = this.#resting();
      this.#keep(this.#journal(), await this.#resolve({ step, action: step.waitingFor }));
      return true;
    }
    // A call that starts no child ends at once, before any time passes.
    const isCalling = dueWork(this.#head, result.now)?.kind === "call";
    const waiting = isCalling ? waitingCall(this.#head, this.#inputs) : undefined;
    if (waiting?.inputs.length === 0) return this.#endCall(waiting);
    if (work?.kind === "timer") {
      result.now = Date.parse(work.due);
      const journal = this.#journal();
      return this.#send(journal, recordTimer(journal, work));
    }
    result.now = this.#until;
    const play = this.#script.next;
    if (play && (await this.#make(play, waiting))) return true;
    result.waiting = waiting;
    return false;
  }

  async #make(play: Play, waiting: WaitingCall | undefined): Promise<boolean> {
    const { model } = this.#head;
    if ("outcome" in play) return false;
    if ("ends" in play)
      return !!waiting && this.#endCall(waiting, await this.#play(() => readEnds(model, waiting, play.ends)));
    if ("wait" in play) {
      this.#until += await this.#play(() => timeIn(play.wait));
      return true;
    }
    const journal = this.#journal();
    const signal = await this.#play(() =>
      "interrupt" in play ? recordInterrupt(journal, play.interrupt) : recordPlayed(journal, play),
    );
    return this.#send(journal, signal);
  }

  #play<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    this.#turnsSincePlay = 0;
    return this.#script.make(this.#head.checkpoint.state, work);
  }

  async #send(journal: Journal, signal: Signal): Promise<true> {
    this.#keep(
      journal,
      await this.#resolve({ step: engineOf(this.#head.model).send(this.#resting(), signal) }),
      signal,
    );
    return true;
  }

  async #endCall(waiting: WaitingCall, ended?: CallResult): Promise<true> {
    const journal = this.#journal();
    this.#keep(journal, await this.#resolve({ step: recordCallEnd(journal, waiting, ended) }));
    return true;
  }

  #resting(): Step {
    return engineOf(this.#head.model).restore(positionOf(this.#head.checkpoint));
  }

  #journal(): Journal {
    if (++this.#turnsSincePlay <= MOST_TURNS_IN_A_STEP) return new TimedJournal(this.#head, this.result.now);
    const where = `it is still going round ${this.#head.checkpoint.state} after ${MOST_TURNS_IN_A_STEP} turns`;
    throw new RsaError("bad-skill", `The run does not come to rest: ${where}. If timers drive it, let less time pass.`);
  }

  #keep(journal: Journal, settled: Settled, sent?: Signal): void {
    record(journal, settled, sent);
    const timestamp = new Date(this.result.now).toISOString();
    const events = JSON.parse(JSON.stringify(journal.events)) as RunEvent[];
    this.result.events.push(...events.map((event) => ({ ...event, timestamp })));
    this.#inputs = callInputsIn(events) ?? this.#inputs;
    this.#head = withoutChildren(journal.head);
    const refusal = events.find((event) => event.type === "SIGNAL_REFUSED");
    if (refusal) this.#script.refused(refusal.payload.reason);
  }

  /** Answers the actors from the scenario. Where it has no answer, that becomes the question. */
  async #resolve(first: Opening): Promise<Settled> {
    const answers: ActorAnswer[] = [];
    for (;;) {
      const attempt = await this.#attempt(first, answers);
      if (!attempt.asking) return attempt;
      const { actor, input, transition } = attempt.asking;
      const { outcomes, ...heading } = await kindOf(actor).offer(input, transition, outage);
      const play = this.#script.next;
      const picked = outcomes.find(({ label }) => play && "outcome" in play && play.outcome === label);
      if (!picked) {
        const previews = outcomes.map((outcome) => this.#preview(first, answers, outcome));
        this.result.question = { ...heading, outcomes: await Promise.all(previews) };
        return attempt;
      }
      answers.push(await this.#play(() => picked.answer));
    }
  }

  async #attempt(first: Opening, answers: ActorAnswer[]): Promise<Attempt> {
    const engine = engineOf(this.#head.model);
    const left = [...answers];
    let { step } = first;
    if (first.action) {
      const outcome = left.shift();
      if (!outcome) return { trace: [], actionDue: false, runaway: false, asking: first.action };
      step = engine.answer(step, outcome);
    }
    const settled = await settle(
      engine,
      step,
      async ({ actor, input }) => gateOf(actor).compute?.(input) ?? left.shift() ?? UNANSWERED,
    );
    const end = settled.trace.findIndex((entry) => entry.kind === "answer" && entry.answer === UNANSWERED);
    const open = settled.trace[end];
    if (open?.kind !== "answer") return settled;
    return { trace: settled.trace.slice(0, end), actionDue: false, runaway: false, asking: open.request };
  }

  /** Tries an outcome, to say beforehand where the machine takes it. */
  async #preview(
    first: Opening,
    answers: ActorAnswer[],
    { label, answer }: { label: string; answer: ActorAnswer },
  ): Promise<Question["outcomes"][number]> {
    const { trace } = await this.#attempt(first, [...answers, answer]);
    const after = trace.slice(trace.findIndex((entry) => entry.kind === "answer" && entry.answer === answer) + 1);
    return { label, ...consequenceOf(after.find(({ kind }) => kind === "move" || kind === "refusal")) };
  }
}

function timeIn(delay: string): number {
  const ms = millisecondsIn(delay);
  if (ms !== undefined && ms <= LONGEST_WAIT_MS) return ms;
  throw new RsaError("bad-request", `${JSON.stringify(delay)} is no time of up to 100 years. ${MEND_DELAY}`);
}

/** Gives the signal that a play sends. */
async function recordPlayed(journal: Journal, play: Extract<Play, { signal: string }>): Promise<Signal> {
  const { signal: type, choice, asPerson = false } = play;
  const payload = parsePayload(play.payload);
  const composed = choice
    ? composeAnswer({ choice, signal: type, payload }, asPerson)(journal.head)
    : { signal: { type, payload, origin: asPerson ? ("person" as const) : undefined } };
  if ("refusal" in composed) throw new RsaError("bad-request", composed.refusal);
  await recordSent(journal, composed);
  return composed.signal;
}

function consequenceOf(end: TraceEntry | undefined): Omit<Question["outcomes"][number], "label"> {
  if (end?.kind === "refusal") return { tone: "bad", consequence: "refused" };
  if (end?.kind !== "move") return { tone: "plain", consequence: "on to the next check" };
  const via = end.branch?.via;
  if (via === "fallback") return { tone: "doubt", consequence: `falls back to ${end.to}` };
  if (via === "escalate") return { tone: "doubt", consequence: `escalates to ${end.to}` };
  return { tone: "good", consequence: `→ ${end.to}` };
}
