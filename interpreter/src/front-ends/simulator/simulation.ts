import { exampleInput } from "@rsa/compiler/checker";
import type { ActionResult } from "@rsa/compiler/machine";
import {
  type ActorAnswer,
  checkSignalName,
  DELAY_UNITS,
  kindOf,
  MEND_DELAY,
  millisecondsIn,
  type TraceEntry,
  valueRuleOf,
} from "@rsa/compiler/machine";
import { type ActionTask, type JsonObject, LIMITS, type Model, RsaError } from "@rsa/schemas";
import { dueWork, wakesAt } from "../../history/due.ts";
import type { RunEvent } from "../../history/events.ts";
import type { Head } from "../../history/head.ts";
import type { Journal } from "../../history/journal.ts";
import { composeAnswer } from "../../operations/send/person.ts";
import { recordOpening, recordSent, recordTimer } from "../../step/causes.ts";
import { parseJson, parsePayload } from "../../workspace/payload.ts";
import {
  callEnd,
  interruption,
  MemoryRun,
  type Opening,
  outage,
  type PlayedTurn,
  type WaitingCall,
} from "../skill-tests/memory-run.ts";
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
  /** The question is about an action that a signal or a timer may cancel instead. */
  mayCancel?: boolean;
  waiting?: WaitingCall;
}

const LONGEST_WAIT_MS = 36_525 * DELAY_UNITS.d;

/** Plays a scenario on the real machine, and writes the events that a run would into journals that are never stored. */
export async function simulate(skill: string, model: Model, scenario: Scenario): Promise<Simulated> {
  const { input = JSON.stringify(exampleInput(model), null, 2), plays } = scenario;
  const simulation = new Simulation(skill, model, input, plays);
  const { result } = simulation;
  try {
    await simulation.start();
    while (!result.question && (await simulation.takeTurn()));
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
  readonly #run: MemoryRun;
  /** The time that the clock has been told to pass to. */
  #until = Date.now();
  /** How many actions and calls have ended by themselves since the last play, or since the clock moved. */
  #ended = 0;

  constructor(skill: string, model: Model, input: string, plays: Play[]) {
    const key = { skill, runId: "simulation" };
    this.#script = new Script(plays);
    this.#run = new MemoryRun(key, model, this.#until);
    this.result = { ...key, archived: false, model, events: [], input, plays: this.#script.made, now: this.#until };
  }

  async start(): Promise<void> {
    const input = parsePayload(this.result.input, "The start context");
    await this.#take((journal) => recordOpening(journal, input));
  }

  /** Takes one turn: work that is due, or else the next play. Returns false if there is none that fits. */
  async takeTurn(): Promise<boolean> {
    const run = this.#run;
    const work = dueWork(run.head, run.now);
    const play = this.#script.next;
    if (work?.kind === "timer") return this.#take((journal) => recordTimer(journal, work));
    if (work?.kind === "action" && work.due !== undefined) return this.#keep(run.startAttempt());
    // An action with `cancel_on` goes on running while time passes or a signal is sent.
    const goesOn = run.isCancellable && (run.now < this.#until || (play !== undefined && !("outcome" in play)));
    if (work?.kind === "action" && !goesOn) return this.#end(() => "action");
    // A call that starts no child ends at once, before any time passes.
    const waiting = work?.kind === "call" ? run.waitingCall() : undefined;
    if (waiting?.inputs.length === 0) return this.#end(callEnd(waiting));
    if (run.now < this.#until) {
      run.now = Math.min(wakesAt(run.head) ?? Infinity, this.#until);
      this.result.now = run.now;
      this.#ended = 0;
      return true;
    }
    if (play && (await this.#make(play, waiting))) return true;
    this.result.waiting = waiting;
    return false;
  }

  async #make(play: Play, waiting: WaitingCall | undefined): Promise<boolean> {
    const { head } = this.#run;
    if ("outcome" in play || "answer" in play) return false;
    if ("ends" in play)
      return (
        !!waiting && this.#take(callEnd(waiting, await this.#play(() => readEnds(head.model, waiting, play.ends))))
      );
    if ("resume" in play) {
      if (head.checkpoint.actionStopped === undefined) return false;
      return this.#keep(await this.#play(() => this.#run.resumption()));
    }
    if ("wait" in play) {
      this.#until += await this.#play(() => timeIn(play.wait));
      return true;
    }
    return this.#take(
      await this.#play(() => ("interrupt" in play ? interruption(play.interrupt) : sending(head, play))),
    );
  }

  #play<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    this.#run.turns = 0;
    this.#ended = 0;
    return this.#script.make(this.#run.head.checkpoint.state, work);
  }

  /** Ends an action or a call. An endless row of them is paused, as in a stored run. */
  async #end(opening: Opening): Promise<true> {
    return this.#ended++ < LIMITS.actionsInARow ? this.#take(opening) : this.#keep(this.#run.loopPause());
  }

  async #take(opening: Opening): Promise<true> {
    return this.#keep((await this.#answered(opening)).journal);
  }

  #keep(journal: Journal): true {
    const events = JSON.parse(JSON.stringify(journal.events)) as RunEvent[];
    this.result.events.push(...events);
    this.#run.keep(journal);
    const refusal = events.find((event) => event.type === "SIGNAL_REFUSED");
    if (refusal) this.#script.refused(refusal.payload.reason);
    return true;
  }

  /** Answers the actors from the scenario. Where it has no answer, that becomes the question. */
  async #answered(opening: Opening): Promise<PlayedTurn> {
    const answers: ActorAnswer[] = [];
    for (;;) {
      const turn = await this.#attempt(opening, answers);
      if (!turn.unanswered) return turn;
      const { actor, input, transition } = turn.unanswered;
      const { outcomes, ...heading } = await kindOf(actor).offer(input, transition, outage);
      const play = this.#script.next;
      const picked =
        play && "answer" in play
          ? outcomeLike(outcomes, parsePayload(play.answer), transition === undefined)
          : outcomes.find(({ label }) => play && "outcome" in play && play.outcome === label);
      if (!picked) {
        const previews = outcomes.map((outcome) => this.#preview(opening, answers, outcome));
        this.result.question = { ...heading, outcomes: await Promise.all(previews) };
        this.result.mayCancel = actor === "runtimeAction" && this.#run.isCancellable;
        return turn;
      }
      const typed = play && "outcome" in play ? play.value : undefined;
      answers.push(await this.#play(() => withValue(picked.answer, typed, input as object)));
    }
  }

  #attempt(opening: Opening, answers: ActorAnswer[]): Promise<PlayedTurn> {
    const left = [...answers];
    return this.#run.play(opening, async () => left.shift());
  }

  /** Tries an outcome, to say beforehand where the machine takes it. */
  async #preview(
    opening: Opening,
    answers: ActorAnswer[],
    { label, answer }: { label: string; answer: ActorAnswer },
  ): Promise<Question["outcomes"][number]> {
    const { trace, journal } = await this.#attempt(opening, [...answers, answer]);
    if (journal.events[0]?.type === "RUNTIME_ACTION_RETRYING")
      return { label, tone: "doubt", consequence: "is tried again" };
    const after = trace.slice(trace.findIndex((entry) => entry.kind === "answer" && entry.answer === answer) + 1);
    return { label, ...consequenceOf(after.find(({ kind }) => kind === "move" || kind === "refusal")) };
  }
}

/** Returns an action's success with the value that the person typed. Any other answer stays as it is. */
function withValue(answer: ActorAnswer, typed: string | undefined, { task }: { task?: ActionTask }): ActorAnswer {
  const rule = task && valueRuleOf(task);
  if (!rule || typed === undefined || !("output" in answer) || !Object.hasOwn(answer.output as object, "value"))
    return answer;
  const value = parseJson(typed, "The value");
  if (!rule.fits(value)) throw new RsaError("bad-request", `The value of this action is ${rule.noun}.`);
  return { output: { ...(answer.output as ActionResult), value } };
}

/** The offered outcome that decides as `output` does. An action's result keeps its details, which guards may read. */
function outcomeLike(
  outcomes: { answer: ActorAnswer }[],
  output: JsonObject,
  isAction: boolean,
): { answer: ActorAnswer } | undefined {
  const decisionOf = ({ passed, allowed, outcome, verdict }: JsonObject): string =>
    JSON.stringify([passed, allowed, outcome, verdict]);
  const offered = outcomes.find(
    ({ answer }) => "output" in answer && decisionOf(answer.output as JsonObject) === decisionOf(output),
  );
  return offered && isAction ? { answer: { output } as ActorAnswer } : offered;
}

function timeIn(delay: string): number {
  const ms = millisecondsIn(delay);
  if (ms !== undefined && ms <= LONGEST_WAIT_MS) return ms;
  throw new RsaError("bad-request", `${JSON.stringify(delay)} is no time of up to 100 years. ${MEND_DELAY}`);
}

function sending(head: Head, play: Extract<Play, { signal: string }>): Opening {
  const { signal: type, choice, asPerson = false } = play;
  const payload = parsePayload(play.payload);
  const composed = choice
    ? composeAnswer({ choice, signal: type, payload }, asPerson)(head)
    : { signal: { type, payload, origin: asPerson ? ("person" as const) : undefined } };
  if ("refusal" in composed) throw new RsaError("bad-request", composed.refusal);
  checkSignalName(composed.signal.type);
  return (journal) => recordSent(journal, composed);
}

function consequenceOf(end: TraceEntry | undefined): Omit<Question["outcomes"][number], "label"> {
  if (end?.kind === "refusal") return { tone: "bad", consequence: "refused" };
  if (end?.kind !== "move") return { tone: "plain", consequence: "on to the next check" };
  const via = end.branch?.via;
  if (via === "fallback") return { tone: "doubt", consequence: `falls back to ${end.to}` };
  if (via === "escalate") return { tone: "doubt", consequence: `escalates to ${end.to}` };
  return { tone: "good", consequence: `→ ${end.to}` };
}
