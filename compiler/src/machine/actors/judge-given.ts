import {
  type Answer,
  isJsonObject,
  type Json,
  type Judgment,
  type JudgmentRequest,
  type Ruling,
  verdictNeeded,
  weigh,
} from "@rsa/schemas";
import { SCRIPT } from "../guards/script.ts";
import { yesOrNo } from "./given.ts";
import type { AnswerPayloads, Given } from "./kind.ts";

export const PERSON = "person";
/** Stands for the adapter where an optional judgment had no judge. */
export const NOBODY = "nobody";

export function unreviewedRuling(): Ruling {
  return {
    outcome: "passed",
    verdict: true,
    confidence: 0,
    adapter: NOBODY,
    reason: "No judge is set up, so nobody was asked.",
  };
}

/** A person's verdict on a judgment that no adapter could decide. It meets no threshold. */
export function personsRuling(verdict: boolean | string, feedback?: string): Ruling {
  const reason = `A person answered ${verdict === true ? "yes" : verdict || "no"}.${feedback ? ` ${feedback}` : ""}`;
  return { outcome: verdict === false ? "rejected" : "passed", verdict, confidence: 1, adapter: PERSON, reason };
}

function weighed(value: Json, judgment: Judgment): Ruling | undefined {
  const { verdict = null, confidence, probability } = isJsonObject(value) ? value : { verdict: value };
  const answers: Record<string, Answer> = {};
  for (const question of judgment.questions) {
    const given = isJsonObject(verdict) ? (verdict[question.id] ?? null) : verdict;
    const label = typeof given === "object" ? given : String(given);
    const meant = { predicate: yesOrNo(given), categorical: label, evaluation: given }[judgment.type];
    if (verdictNeeded(meant, question, judgment) !== undefined) return undefined;
    const implied =
      typeof probability !== "number" ? 1 : judgment.type === "predicate" ? Math.abs(2 * probability - 1) : probability;
    answers[question.id] = { verdict: meant, confidence: confidence ?? implied, probability } as Answer;
  }
  const isExtra = isJsonObject(verdict) && Object.keys(verdict).some((id) => !Object.hasOwn(answers, id));
  return isExtra ? undefined : weigh(judgment, answers, judgment.adapter);
}

function byPerson(value: Json, { type, questions: [question] }: Judgment): Ruling | undefined {
  if (type === "categorical" && question?.options?.includes(String(value))) return personsRuling(String(value));
  const approved = yesOrNo(value);
  return approved === undefined || (approved && type === "categorical") ? undefined : personsRuling(approved);
}

function verdictsOf({ type, questions }: Judgment): string[] {
  const [first] = questions;
  if (type !== "evaluation") return first?.options ?? ["yes", "no"];
  const scores = questions.map(({ id, rubric }) => [id, rubric ? rubric.length - 1 : 1]);
  return [
    first?.id === "verdict" ? `${scores[0]?.[1]}` : `{verdict: {${scores.map((one) => one.join(": ")).join(", ")}}}`,
  ];
}

/** A test gives the answer, and the judgment's own thresholds weigh it. */
export const givenRuling: Given<JudgmentRequest, Ruling, AnswerPayloads["GUARD_EVALUATED"]> = {
  key: "judge",
  forms: ({ judgment }) => [
    ...verdictsOf(judgment),
    "{verdict: …, confidence: 0.2}",
    "outage",
    ...(judgment.optional ? [NOBODY] : []),
  ],
  async read(value, input, { outage }) {
    const { judgment } = input;
    if (value === NOBODY && judgment.optional) return { output: unreviewedRuling(), ruling: unreviewedRuling() };
    const ruling =
      isJsonObject(value) && value.person !== undefined
        ? byPerson(value.person, judgment)
        : (weighed(value, judgment) ?? (value === "outage" ? await outage(input) : undefined));
    return ruling && { output: ruling, ruling };
  },
  write({ judgment: ruling }): Json {
    if (ruling?.adapter === PERSON) return { person: ruling.verdict ?? false };
    if (ruling?.adapter === NOBODY) return NOBODY;
    if (!ruling?.answers || ruling.adapter === SCRIPT) return "outage";
    const { verdict = null, confidence = 1, answers } = ruling;
    const probability = answers.verdict?.probability;
    if (confidence === 1 && !isJsonObject(verdict)) return verdict;
    return { verdict, confidence, ...(probability !== undefined && { probability }) };
  },
};
