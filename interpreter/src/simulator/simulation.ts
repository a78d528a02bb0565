import type { ActorAnswer, ActorRequest } from "@rsa/compiler/actors/kinds";
import { gateOf, kindOf } from "@rsa/compiler/actors/kinds";
import { engineOf } from "@rsa/compiler/engine/engine";
import type { Signal, Step, TraceEntry } from "@rsa/compiler/engine/types";
import { type Model, RsaError } from "@rsa/schemas";
import { parsePayload } from "../payload.ts";
import { positionOf } from "../runs/checkpoint.ts";
import type { RunEvent } from "../runs/events.ts";
import type { Head } from "../runs/host.ts";
import { Journal } from "../runs/journal.ts";
import { composeAnswer } from "../runs/person.ts";
import { record } from "../runs/record.ts";
import { recordSent } from "../runs/send.ts";
import { RUNAWAY, type Settled, settle } from "../runs/settle.ts";
import { outage, recordInterrupt, recordOpening, unstoredHead } from "../runs/unstored.ts";
import type { Play, Question, Scenario } from "./protocol.ts";
import type { History } from "./scene.ts";

export interface Simulated extends History {
  played: number;
  question?: Question;
}

/** The step with which a turn begins. With `action`, the turn is that runtime action's outcome. */
type Opening = { step: Step; action?: ActorRequest };

/** How far the machine gets on some answers. With `asking`, it needs one more, and the trace ends there. */
type Attempt = Settled & { asking?: ActorRequest };

const UNANSWERED: ActorAnswer = { error: "" };

/** Plays a scenario on the real machine, and writes the events that a run would into journals that are never stored. */
export async function simulate(skill: string, model: Model, scenario: Scenario): Promise<Simulated> {
  const simulation = new Simulation(skill, model, scenario.plays);
  await simulation.start(scenario.input);
  while (!simulation.result.question && (await simulation.advance()));
  return simulation.result;
}

class Simulation {
  readonly result: Simulated;
  readonly #plays: Play[];
  #head: Head;

  constructor(skill: string, model: Model, plays: Play[]) {
    this.result = { skill, runId: "simulation", archived: false, model, events: [], played: 0 };
    this.#plays = plays;
    this.#head = unstoredHead(skill, this.result.runId, model);
  }

  async start(text: string): Promise<void> {
    const { model } = this.#head;
    const input = parsePayload(text, "The start context");
    const journal = new Journal(this.#head);
    recordOpening(journal, input);
    const settled = await this.#resolve({ step: engineOf(model).start(input) });
    if (settled.runaway) throw new RsaError("bad-skill", `The run cannot start. ${RUNAWAY}`);
    this.#keep(journal, settled);
  }

  /** Takes one turn. False if the scenario has none that fits. */
  async advance(): Promise<boolean> {
    const engine = engineOf(this.#head.model);
    const resting = engine.restore(positionOf(this.#head.checkpoint));
    const journal = new Journal(this.#head);
    if (resting.waitingFor) {
      this.#keep(journal, await this.#resolve({ step: resting, action: resting.waitingFor }));
      return true;
    }
    const play = this.#plays[this.result.played];
    const signal = play && (await this.#signalOf(play, journal));
    if (!signal) return false;
    this.result.played++;
    this.#keep(journal, await this.#resolve({ step: engine.send(resting, signal) }), signal);
    return true;
  }

  async #signalOf(play: Play, journal: Journal): Promise<Signal | undefined> {
    if ("outcome" in play) return undefined;
    if ("interrupt" in play) return recordInterrupt(journal, play.interrupt);
    const { choice, asPerson = false } = play;
    const payload = parsePayload(play.payload);
    const composed = choice
      ? composeAnswer({ choice, signal: play.signal, payload }, asPerson)(this.#head)
      : { signal: { type: play.signal, payload, origin: asPerson ? ("person" as const) : undefined } };
    if ("refusal" in composed) return undefined;
    await recordSent(journal, composed);
    return composed.signal;
  }

  #keep(journal: Journal, settled: Settled, sent?: Signal): void {
    record(journal, settled, sent);
    this.result.events.push(...(JSON.parse(JSON.stringify(journal.events)) as RunEvent[]));
    this.#head = journal.head;
  }

  /** Answers the actors from the scenario. Where it has no answer, that becomes the question. */
  async #resolve(first: Opening): Promise<Settled> {
    const answers: ActorAnswer[] = [];
    for (;;) {
      const attempt = await this.#attempt(first, answers);
      if (!attempt.asking) return attempt;
      const { actor, input, transition } = attempt.asking;
      const { outcomes, ...heading } = await kindOf(actor).offer(input, transition, outage);
      const play = this.#plays[this.result.played];
      const picked = outcomes.find(({ label }) => play && "outcome" in play && play.outcome === label);
      if (!picked) {
        const previews = outcomes.map((outcome) => this.#preview(first, answers, outcome));
        this.result.question = { ...heading, outcomes: await Promise.all(previews) };
        return attempt;
      }
      this.result.played++;
      answers.push(picked.answer);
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

function consequenceOf(end: TraceEntry | undefined): Omit<Question["outcomes"][number], "label"> {
  if (end?.kind === "refusal") return { tone: "bad", consequence: "refused" };
  if (end?.kind !== "move") return { tone: "plain", consequence: "on to the next check" };
  const via = end.branch?.via;
  if (via === "fallback") return { tone: "doubt", consequence: `falls back to ${end.to}` };
  if (via === "escalate") return { tone: "doubt", consequence: `escalates to ${end.to}` };
  return { tone: "good", consequence: `→ ${end.to}` };
}
