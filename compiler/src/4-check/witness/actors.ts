import type { ActionTask, JsonObject, Ruling, StatePath } from "@rsa/schemas";
import type { ActionResult, ActorAnswer, ActorCall } from "../../engine/types.ts";
import type { Choice } from "../choices.ts";
import { resultOf } from "../logic/syntax.ts";
import { branchOn, isScripted, prospectsOf, scriptRuling } from "../rulings.ts";

/** What a run is meant to make of a signal at a leaf. */
export interface Aim {
  leaf: StatePath;
  choice: Choice;
}

export interface Reply {
  answer: ActorAnswer;
  /** What the answer takes for granted, unless it was computed. */
  assumes?: string;
}

type DecidingCall = Exclude<ActorCall, { actor: "runtimeAction" }>;

/**
 * Answers for an actor as the run's aim needs. With no aim it says yes the first time and fails after that,
 * so a hook that asks again and again does not run away on answers that were only made up.
 */
export function replyTo(call: DecidingCall, aim: Choice | undefined, isRepeat: boolean): Reply {
  const { transition } = call;
  const wanted = !isRepeat && (!aim || aim.transition === transition);
  if (call.actor === "guardModule") {
    const assumes = `${call.input.module} ${wanted ? "passes" : "says no"}`;
    return { answer: { output: { passed: wanted } }, assumes };
  }
  if (call.actor === "effectBroker") {
    const { kind, class: rank } = call.input.effect;
    const assumes = `the sensors${rank > 3 ? " and a person" : ""} ${wanted ? "allow" : "refuse"} the effect ${kind}`;
    return { answer: { output: { allowed: wanted } }, assumes };
  }

  const { judgment } = call.input;
  if (isScripted(judgment)) return { answer: { output: scriptRuling(call.input) } };
  const prospects = prospectsOf(transition, judgment).map(({ ruling }) => ruling);
  const passes = (ruling: Ruling): boolean => ruling.outcome === "passed" && !!branchOn(transition, ruling);
  const ruling = (wanted ? (aim?.ruling ?? prospects.find(passes)) : undefined) ?? (prospects.at(-1) as Ruling);
  return { answer: { output: ruling }, assumes: describe(ruling, judgment.adapter) };
}

function describe({ outcome, verdict }: Ruling, adapter: string): string {
  if (outcome === "undecided") return "no adapter can decide the judgment";
  const judge = adapter === "script" ? "a person" : adapter;
  const answer = typeof verdict === "boolean" ? (verdict ? "yes" : "no") : JSON.stringify(verdict);
  if (outcome === "escalated") return `${judge} is unsure enough for the judgment to escalate`;
  return `${judge} answers ${answer}${outcome === "rejected" && typeof verdict === "string" ? " with too little confidence" : ""}`;
}

/** A runtime action's result with this outcome. An expression has only the outcome that the context gives it. */
export function actionResult(
  task: ActionTask,
  outcome: ActionResult["outcome"],
  context: JsonObject,
): ActionResult | undefined {
  const succeeds = outcome === "success";
  if (task.kind === "expression" && (resultOf(task.expression.ast, { context }) === true) !== succeeds)
    return undefined;
  const result: ActionResult = { kind: task.kind, outcome };
  return task.kind === "command" ? { ...result, exit_code: succeeds === (task.expectExit === "zero") ? 0 : 1 } : result;
}
