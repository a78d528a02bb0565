import { createPortableCascade } from "@rsa/adapters/cascade/portable";
import { prospectsOf } from "@rsa/compiler/4-check/rulings";
import { actionResult } from "@rsa/compiler/4-check/witness/actors";
import { describeTask } from "@rsa/compiler/6-draw/labels";
import type { ActorCall } from "@rsa/compiler/engine/types";
import { type Answer, describeThreshold, type Judgment, type JudgmentRequest, type Ruling, weigh } from "@rsa/schemas";
import type { Decision } from "../actors/decide.ts";
import type { Question } from "./protocol.ts";

/** What the person may answer in an actor's place. */
export interface Outcome {
  label: string;
  answer: Decision;
}

/** Far under the default threshold, yet still on the side of the verdict. */
const LOW_CONFIDENCE = 0.2;

/** The real cascade with every model away. Script still answers, since it only evaluates an expression. */
const withoutModels = createPortableCascade(async () => ({ declined: "it is down (simulated)" }), {});

const ruled = (ruling: Ruling): Decision => ({ output: ruling, ruling });

export async function ruleWithoutModels(request: JudgmentRequest): Promise<Decision> {
  return ruled(await withoutModels(request));
}

function labelOf({ outcome, verdict }: Ruling): string {
  if (outcome === "escalated") return "Unsure enough to escalate";
  if (typeof verdict === "boolean") return verdict ? "Yes" : "No";
  if (typeof verdict === "string") return `“${verdict}”`;
  return typeof verdict === "number" ? `Score ${verdict}` : `Scores ${Object.values(verdict ?? {}).join(", ")}`;
}

function doubted(judgment: Judgment, { answers = {} }: Ruling): Ruling {
  const doubts = Object.entries(answers).map(([id, { verdict }]): [string, Answer] => [
    id,
    { verdict, confidence: LOW_CONFIDENCE },
  ]);
  return weigh(judgment, Object.fromEntries(doubts), judgment.adapter);
}

async function verdictsFor({ transition, input }: Extract<ActorCall, { actor: "judge" }>): Promise<Outcome[]> {
  const rulings = prospectsOf(transition, input.judgment).map(({ ruling }) => ruling);
  const firm = rulings.filter(({ confidence, outcome }) => confidence === 1 || outcome === "escalated");
  return [
    ...firm.map((ruling) => ({ label: labelOf(ruling), answer: ruled(ruling) })),
    { label: "Low confidence", answer: ruled(doubted(input.judgment, firm[0] as Ruling)) },
    { label: "Outage", answer: await ruleWithoutModels(input) },
  ];
}

function effectRuling(outcome: "allow" | "deny", reason: string): Decision {
  return { output: { allowed: outcome === "allow", reason }, effect: { outcome, reason } };
}

export async function outcomesOf(call: ActorCall): Promise<Outcome[]> {
  switch (call.actor) {
    case "judge":
      return verdictsFor(call);
    case "guardModule":
      return [
        { label: "Passes", answer: { output: { passed: true } } },
        { label: "Says no", answer: { output: { passed: false } } },
        { label: "Crashes", answer: { error: `${call.input.module} crashed (simulated).` } },
      ];
    case "effectBroker":
      return [
        { label: "Allow", answer: effectRuling("allow", "The effect is allowed (simulated).") },
        { label: "Deny", answer: effectRuling("deny", "The effect is denied (simulated).") },
      ];
    case "runtimeAction":
      return (["success", "failure"] as const).flatMap((outcome) => {
        const output = actionResult(call.input.task, outcome, call.input.context);
        return output ? [{ label: outcome === "success" ? "Succeeds" : "Fails", answer: { output } }] : [];
      });
  }
}

export function headingOf(call: ActorCall): Omit<Question, "outcomes"> {
  switch (call.actor) {
    case "judge": {
      const { judgment } = call.input;
      const subjects = judgment.questions.map(({ criterion }) => criterion);
      return { title: "What does the judge answer?", subjects, needs: describeThreshold(judgment) };
    }
    case "guardModule":
      return { title: "What does the guard module answer?", subjects: [call.input.module] };
    case "effectBroker": {
      const { kind, class: rank } = call.input.effect;
      const needs = rank > 3 ? "the allow of the sensors and of a person" : "the allow of the sensors";
      return { title: "Is the effect allowed?", subjects: [`${kind}, class ${rank}`], needs };
    }
    case "runtimeAction":
      return { title: "How does the action end?", subjects: [describeTask(call.input.task).join(" ")] };
  }
}
