// Turns a history into a test. Each step is played as it is written, so the test is known to pass.

import { type ActorAnswer, BYPASS, chartOf, delayOf, kindOf, PREEMPT, timeIn } from "@rsa/compiler/machine";
import type { SkillTest, TestStep } from "@rsa/compiler/reader";
import { type Json, type JsonObject, type Model, messageOf, RsaError } from "@rsa/schemas";
import { Document, visit } from "yaml";
import { applyEvent, NOT_STARTED } from "../../history/checkpoint.ts";
import { type RunEvent, startsAction, type Turn, turnsOf } from "../../history/events.ts";
import { answerOf } from "./given.ts";
import { checkStep, playStep, refusalIn } from "./steps.ts";
import { type Answers, type Question, TestRun } from "./test-run.ts";

export interface SavedTest {
  /** One item of the list in `skill.test.yaml`. */
  yaml: string;
  steps: number;
  /** Set if the test ends before the history does, and says where and why. */
  cutShort?: string;
}

/** A cause from outside the machine, and all the events up to the next. */
type Episode = { step: TestStep; events: Turn; due?: string };

const SECOND = 1000;
const ONE_LINE = 100;

/** What a caller, a person or the runtime's own edges did in a turn. */
function stepOf(turn: Turn, model: Model): TestStep | undefined {
  const first = turn.find((event) => event.type === "STATE_TRANSITION")?.payload.signal;
  if (first === BYPASS || first === PREEMPT) return { interrupt: first === BYPASS ? "bypass" : "preempt" };
  const [{ type }] = turn;
  if (startsAction(turn[0]) || type === "CALL_STARTED") return { resume: true };
  const sent = turn.find((event) => event.type === "SIGNAL_EMITTED");
  // Supervision or git stopped it, so the machine never saw it.
  const isStopped = turn.some((event) => event.type === "SIGNAL_REFUSED" && event.payload.by);
  if (!sent || isStopped || (type !== "SIGNAL_EMITTED" && type !== "APPROVAL_DECIDED")) return undefined;
  const { signal: emit, ...payload } = sent.payload as JsonObject & { signal: string };
  const isPerson = sent.source === "person" && chartOf(model).gateState(sent.state) !== undefined;
  if (!turn.some((event) => event.type === "DECISION_RECORDED"))
    return { emit, ...nonEmpty("payload", payload), ...(isPerson && { given: { person: true } }) };
  const { choice, feedback, approved, rejected, ...rest } = payload;
  const more = {
    ...((approved || rejected) && { approved }),
    ...(feedback && { feedback }),
    ...(!isPerson && { relayed: true }),
  };
  const person = Object.keys(more).length > 0 ? { choice, ...more } : choice;
  return { emit, ...nonEmpty("payload", rest), given: { person } } as TestStep;
}

const nonEmpty = (key: string, map: object): object => (Object.keys(map).length > 0 ? { [key]: map } : {});

function episodesOf(events: RunEvent[], model: Model): Episode[] {
  const episodes: Episode[] = [];
  let waitsUntil: string | undefined;
  for (const turn of turnsOf(events)) {
    const [{ type, payload }] = turn;
    const last = episodes.at(-1);
    const step = stepOf(turn, model);
    if (type === "TIMER_FIRED" && last?.due !== payload.due)
      episodes.push({ step: {}, events: turn, due: payload.due });
    else if (step || !last) episodes.push({ step: step ?? {}, events: turn });
    else last.events.push(...turn);
    // What follows a failed attempt happens once the wait is over, unless a signal or a timer comes first.
    const again = turn.findLast(
      (event) => event.type === "RUNTIME_ACTION_STARTED" && event.payload.attempt !== undefined,
    );
    waitsUntil = type === "RUNTIME_ACTION_RETRYING" ? payload.due : turn.some(startsAction) ? undefined : waitsUntil;
    if (again && waitsUntil !== undefined) {
      const { events: before } = episodes.at(-1) as Episode;
      const isAtOnce =
        type === "RUNTIME_ACTION_RETRYING" && Date.parse(payload.due) - Date.parse(turn[0].timestamp) <= 0;
      if (!isAtOnce) episodes.push({ step: {}, events: before.splice(before.indexOf(again)) as Turn, due: waitsUntil });
      waitsUntil = undefined;
    }
  }
  return episodes;
}

/** Gives each actor what it answered then, by way of the value that the test will hold. */
class RecordedAnswers implements Answers {
  readonly written = new Map<string, Json[]>();
  readonly #model: Model;
  readonly #unused: RunEvent[];
  readonly #inFull: boolean;

  constructor(model: Model, events: RunEvent[], inFull: boolean) {
    this.#model = model;
    // The machine never hears how a cancelled action ended.
    this.#unused = events.filter(({ type }) => type !== "RUNTIME_ACTION_STOPPED");
    this.#inFull = inFull;
  }

  has(question: Question): boolean {
    return this.#indexOf(question) >= 0;
  }

  async to(question: Question): Promise<ActorAnswer> {
    if (!this.has(question)) throw new Error(`The history has no answer to: ${question.about}`);
    const payload = this.#unused.splice(this.#indexOf(question), 1)[0]?.payload as JsonObject;
    const { key, write } = kindOf(question.actor).given;
    const value =
      payload.error === undefined
        ? write((payload.result ?? payload) as object, this.#inFull)
        : { error: payload.error };
    this.written.set(key, [...(this.written.get(key) ?? []), value]);
    return answerOf(this.#model, question, value);
  }

  /** A gate's answer names its actor, and owed work ends in a `result`. */
  #indexOf({ actor, state, about }: Question): number {
    const isGate = "verb" in kindOf(actor);
    return this.#unused.findIndex(({ payload }) => {
      const found = payload as JsonObject;
      return isGate ? found.actor === actor && found.guard === about : found.state === state && found.result;
    });
  }
}

/** The test's clock stands still between steps, so it is moved on wherever the order of deadlines depends on that. */
function timeBefore(run: TestRun, { events, due }: Episode, clockStart: number): string | undefined {
  const { nextDue, now } = run;
  if (nextDue === undefined) return undefined;
  if (due !== undefined) return delayOf(nextDue - now);
  const startsTimers = events.some(({ type, payload }) => type === "STATE_TRANSITION" && payload.timers);
  const passed = Math.min(Date.parse(events[0].timestamp) - clockStart, nextDue - 1) - now;
  return startsTimers && passed >= SECOND ? delayOf(passed - (passed % SECOND)) : undefined;
}

const firstSentence = (reason: string): string => (/^.+?\.(?=\s|$)/.exec(reason)?.[0] ?? reason).slice(0, ONE_LINE);

function variablesOf(model: Model, context: JsonObject, start: JsonObject): JsonObject {
  const names = Object.keys(model.variables ?? {}).filter((name) => context[name] !== start[name]);
  return Object.fromEntries(names.map((name) => [name, context[name] ?? null]));
}

/** A deadline from the context is a time of day, so such a test starts when the run did. */
const startOf = (model: Model, [first]: Episode[]): string | undefined =>
  chartOf(model).hasDeadlines ? first?.events[0].timestamp : undefined;

async function stepsOf(
  model: Model,
  episodes: Episode[],
  input: JsonObject,
  inFull: boolean,
): Promise<{ steps: TestStep[]; cutShort?: string }> {
  const run = new TestRun(model, timeIn(startOf(model, episodes)));
  const steps: TestStep[] = [];
  let [recorded, clockStart] = [NOT_STARTED, 0];
  for (const episode of episodes) {
    const { events } = episode;
    const before = recorded.context;
    if (run.nextDue === undefined) clockStart = Date.parse(events[0].timestamp) - run.now;
    recorded = events.reduce(applyEvent, recorded);
    const time = timeBefore(run, episode, clockStart);
    const { given: own, ...cause } = episode.step;
    const given = { ...(time && { time }), ...own } as NonNullable<TestStep["given"]>;
    try {
      const answers = new RecordedAnswers(model, events, inFull);
      await playStep(run, { ...cause, given }, answers, steps.length === 0 ? input : undefined);
      for (const [key, values] of answers.written) given[key] = values.length > 1 ? values : (values[0] as Json);
      const [refused, paused] = [refusalIn(run, episode.step), run.refusals.outcome];
      const wasRefused = events.some(({ type }) => type === "SIGNAL_REFUSED");
      const step: TestStep = {
        ...cause,
        ...nonEmpty("given", given),
        ...(wasRefused && refused !== undefined && { refused: firstSentence(refused) }),
        ...(wasRefused && paused !== undefined && { paused: firstSentence(paused) }),
        expect: recorded.state,
        ...(steps.length > 0 && nonEmpty("context", variablesOf(model, recorded.context, before))),
      };
      checkStep(run, step);
      steps.push(step);
    } catch (error) {
      return { steps, cutShort: `The test ends before event ${events[0].seq}. ${messageOf(error)}` };
    }
  }
  return { steps };
}

/** A short step or value stands on one line, as a person would write it. */
function yamlOf(test: SkillTest): string {
  const document = new Document([test], { aliasDuplicateObjects: false });
  const lists = [document.contents, document.get(0), document.getIn([0, "steps"])];
  visit(document, {
    Collection(_key, node) {
      const text = JSON.stringify(node);
      node.flow = !lists.includes(node) && text.length <= ONE_LINE && !text.includes("\\n");
    },
  });
  return document.toString({ lineWidth: 0 });
}

/** A stored run's or a simulation's events, as a test of `model`. References to evidence must be resolved already. */
export async function testFromEvents(model: Model, events: RunEvent[], name: string): Promise<SavedTest> {
  const [first] = events;
  if (first?.type !== "SKILL_INITIALIZED") throw new RsaError("no-run", "The history has no start.");
  const { input } = first.payload;
  const episodes = episodesOf(events, model);
  // Outputs and children's results are bulky, so they are written only if the skill turns out to read them.
  const lean = await stepsOf(model, episodes, input, false);
  const full = lean.cutShort ? await stepsOf(model, episodes, input, true) : lean;
  const { steps, cutShort } = full.steps.length > lean.steps.length ? full : lean;
  if (steps.length === 0) throw new RsaError("not-testable", `This run gives no step of a test. ${cutShort}`);
  const isStartPlain = steps.length > 1 && !steps[0]?.given && !steps[0]?.paused;
  const start = startOf(model, episodes);
  const test = {
    name,
    ...nonEmpty("input", input),
    ...(start && { starts_at: start }),
    steps: steps.slice(isStartPlain ? 1 : 0),
  };
  return { yaml: yamlOf(test), steps: test.steps.length, ...(cutShort && { cutShort }) };
}
