// What one step of a test does, and what it holds the run to.

import {
  chartOf,
  checkSignalName,
  childOf,
  isWithin,
  millisecondsIn,
  quote,
  suggest,
  timeIn,
  valueAt,
} from "@rsa/compiler/machine";
import type { TestStep } from "@rsa/compiler/reader";
import { canonicalJson, isJsonObject, type JsonObject } from "@rsa/schemas";
import { owedAction } from "../../history/checkpoint.ts";
import { timersOf } from "../../history/due.ts";
import { composeAnswer } from "../../operations/send/person.ts";
import type { Compose } from "../../operations/send/send.ts";
import { checkPayload, flattenInput } from "../../workspace/payload.ts";
import { StepFailure } from "./given.ts";
import type { Answers, TestRun } from "./test-run.ts";

const LONGEST_VALUE = 200;
const MEND_EITHER = "Mend the skill or the test.";

function composerOf({ emit, payload, given: { person } = {} }: TestStep): Compose | undefined {
  if (emit !== undefined) checkSignalName(emit);
  if (person === undefined || person === true) {
    const origin = person && "person";
    return emit === undefined ? undefined : () => ({ signal: { type: emit, payload: checkPayload(payload), origin } });
  }
  const { relayed, ...answer } = isJsonObject(person) ? person : { choice: String(person), relayed: false };
  return composeAnswer({ ...answer, signal: emit, payload }, !relayed);
}

async function send(run: TestRun, step: TestStep, compose: Compose): Promise<void> {
  const { model, checkpoint } = run.head;
  if (step.given?.person === true && !chartOf(model).gateState(checkpoint.state))
    throw new StepFailure(
      "/given/person",
      `${checkpoint.state} is no human gate, so it asks for no person.`,
      "Remove it.",
    );
  const { type = step.emit } = (await run.send(compose)) ?? {};
  if (step.emit !== undefined && type !== step.emit)
    throw new StepFailure("/emit", `That choice sends ${type}, not ${step.emit}.`, "Remove `emit`, or choose again.");
}

/** With `input` the run starts first, on the same answers. */
export async function playStep(run: TestRun, step: TestStep, answers: Answers, input?: JsonObject): Promise<void> {
  run.beginStep(answers);
  if (input) await run.start(run.head.model.closedContext ? checkPayload(input) : flattenInput(checkPayload(input)));
  const time = step.given?.time;
  if (time !== undefined) {
    if (run.nextDue === undefined && timersOf(run.head).length === 0 && !chartOf(run.head.model).hasDeadlines)
      throw new StepFailure("/given/time", `No timer runs in ${run.head.checkpoint.state}.`, "Remove `time`.");
    const passing = millisecondsIn(time) ?? (timeIn(time) as number) - run.now;
    if (passing < 0) {
      const message = `The test's clock is at ${new Date(run.now).toISOString()} already.`;
      throw new StepFailure("/given/time", message, "Give a later time.");
    }
    await run.wait(passing);
  }
  const compose = composerOf(step);
  if (compose) await send(run, step, compose);
  if (step.interrupt) await run.interrupt(step.interrupt);
  if (step.resume) run.resume();
  await run.rest(true);
}

/** Returns why the step's signal was refused or, in a step that sends none, why a timer's was. */
export const refusalIn = ({ refusals }: TestRun, { emit, given }: TestStep): string | undefined =>
  emit === undefined && given?.person === undefined ? refusals.timer : refusals.signal;

function checkRefusal(
  key: "refused" | "paused",
  wanted: string | undefined,
  reason: string | undefined,
  state: string,
): void {
  const what = key === "refused" ? "The signal was refused" : `The run is paused in ${state}`;
  if (wanted === undefined && reason !== undefined)
    throw new StepFailure(
      "",
      `${what}: ${reason}`,
      `If that is meant, add ${quote(`${key}:`)} with a part of the reason.`,
    );
  if (wanted === undefined || reason?.includes(wanted)) return;
  const found =
    reason === undefined
      ? `Nothing was ${key}, and the run is in ${state}.`
      : `${what}, but not for ${quote(wanted)}: ${reason}`;
  throw new StepFailure(`/${key}`, found, MEND_EITHER);
}

function checkState({ head: { model, checkpoint } }: TestRun, expected: string): void {
  if (isWithin(checkpoint.state, expected)) return;
  const paths = model.states.map(({ path }) => path);
  if (paths.includes(expected)) {
    const action = owedAction(checkpoint);
    const acts = action?.due
      ? "It waits to try its action again until a step gives `time`."
      : "Its action goes on until a step gives `action`.";
    const waits = chartOf(model).state(checkpoint.state).call
      ? "It waits for its children until a step gives `children`."
      : action && acts;
    throw new StepFailure("/expect", `The run is in ${checkpoint.state}, not ${expected}.`, waits || MEND_EITHER);
  }
  const inner = paths.filter((path) => path.endsWith(`.${expected}`));
  const help = suggest(expected, inner.length > 0 ? inner : paths) ?? MEND_EITHER;
  throw new StepFailure(
    "/expect",
    `The skill has no state ${quote(expected)}. The run is in ${checkpoint.state}.`,
    help,
  );
}

function checkContext(context: JsonObject, expected: JsonObject): void {
  const shown = (value: unknown): string => canonicalJson(value)?.slice(0, LONGEST_VALUE) ?? "unset";
  for (const [path, value] of Object.entries(expected)) {
    const found = Object.hasOwn(context, path) ? context[path] : valueAt(context, path);
    if (canonicalJson(found) === canonicalJson(value)) continue;
    const at = childOf("/context", path);
    throw new StepFailure(at, `context.${path} is ${shown(found)}, not ${shown(value)}.`, MEND_EITHER);
  }
}

export function checkStep(run: TestRun, step: TestStep): void {
  const { state, context } = run.head.checkpoint;
  checkRefusal("refused", step.refused, refusalIn(run, step), state);
  checkRefusal("paused", step.paused, run.refusals.outcome, state);
  if (step.expect !== undefined) checkState(run, step.expect);
  if (step.context) checkContext(context, step.context);
}
