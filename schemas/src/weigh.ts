import type { Answer, Judgment, Question, Ruling } from "./judgment.ts";

/** Thresholds are inclusive, and 2 * 0.95 - 1 is a hair under 0.9 in floating point. */
export const ROUNDING = 1e-9;

const reaches = (value: number, threshold: number): boolean => value >= threshold - ROUNDING;
const rounded = (value: number): number => Number(value.toFixed(6));

function yesNeeded({ minProbability, minConfidence = 0 }: Judgment): number {
  return Math.max(0.5, minProbability ?? (1 + minConfidence) / 2);
}

/** What a pass takes, in words, for refusals, views and diagrams. */
export function describeThreshold(judgment: Judgment): string {
  if (judgment.type === "predicate") return `P(yes) ≥ ${rounded(yesNeeded(judgment))}`;
  const certainty =
    judgment.minProbability === undefined
      ? `confidence ≥ ${judgment.minConfidence ?? 0}`
      : `probability ≥ ${judgment.minProbability}`;
  if (judgment.type === "categorical") return certainty;
  const scores = judgment.questions.map(
    (question) => `${nameOf(question)} ${question.minScore === undefined ? "> 0" : `≥ ${question.minScore}`}`,
  );
  return [...scores, certainty].join(", ");
}

const nameOf = ({ id }: Question): string => (id === "verdict" ? "score" : id);

function probabilityOf({ verdict, confidence, probability }: Answer, judgment: Judgment): number {
  if (probability !== undefined) return probability;
  if (judgment.type === "predicate") return (1 + (verdict === true ? confidence : -confidence)) / 2;
  return confidence;
}

/** What a verdict on this question has to be, if it is not that. */
export function verdictNeeded(
  verdict: unknown,
  { options = [], rubric }: Question,
  { type }: Judgment,
): string | undefined {
  if (type === "predicate") return typeof verdict === "boolean" ? undefined : "true or false";
  if (type === "categorical") return options.includes(verdict as string) ? undefined : `one of ${options.join(", ")}`;
  if (!rubric?.length) return Number.isFinite(verdict) ? undefined : "a number";
  const isOnScale = typeof verdict === "number" && verdict >= 0 && verdict <= rubric.length - 1;
  return isOnScale ? undefined : `a number from 0 to ${rubric.length - 1}`;
}

function isAcceptable({ verdict }: Answer, question: Question, judgment: Judgment): boolean {
  if (judgment.type === "predicate") return verdict === true;
  if (judgment.type === "categorical") return typeof verdict === "string" && !!question.options?.includes(verdict);
  if (typeof verdict !== "number") return false;
  return question.minScore === undefined ? verdict > 0 : reaches(verdict, question.minScore);
}

function isCertain(answer: Answer, judgment: Judgment): boolean {
  return judgment.minProbability === undefined
    ? reaches(answer.confidence, judgment.minConfidence ?? 0)
    : reaches(probabilityOf(answer, judgment), judgment.minProbability);
}

function escalates(answer: Answer, question: Question, judgment: Judgment): boolean {
  if (judgment.escalateFrom === undefined || judgment.type === "evaluation") return false;
  if (judgment.type === "categorical" && !isAcceptable(answer, question, judgment)) return false;
  return reaches(probabilityOf(answer, judgment), judgment.escalateFrom);
}

function describeAnswer(answer: Answer, question: Question, judgment: Judgment): string {
  const probability = rounded(probabilityOf(answer, judgment));
  if (judgment.type === "predicate") return `${answer.verdict === true ? "yes" : "no"} with P(yes) ${probability}`;
  const certainty =
    judgment.minProbability === undefined ? `confidence ${rounded(answer.confidence)}` : `probability ${probability}`;
  const verdict = JSON.stringify(answer.verdict);
  return `${judgment.type === "evaluation" ? `${nameOf(question)} ${verdict}` : verdict} with ${certainty}`;
}

/** Holds an adapter's answers against a judgment's thresholds. The cascade, the checker and replay all use it. */
export function weigh(judgment: Judgment, answers: Record<string, Answer>, adapter: string): Ruling {
  const pairs = judgment.questions.flatMap((question) =>
    Object.hasOwn(answers, question.id) ? [[answers[question.id] as Answer, question] as const] : [],
  );
  const [first] = pairs;
  if (!first || pairs.length < judgment.questions.length) {
    return { outcome: "undecided", adapter, reason: `${adapter} did not answer every question.` };
  }

  const passed = pairs.every((pair) => isAcceptable(...pair, judgment) && isCertain(pair[0], judgment));
  const answered = pairs.map((pair) => describeAnswer(...pair, judgment)).join(", ");
  return {
    outcome: passed ? "passed" : escalates(...first, judgment) ? "escalated" : "rejected",
    verdict:
      pairs.length === 1 && first[1].id === "verdict"
        ? first[0].verdict
        : Object.fromEntries(pairs.map(([answer, question]) => [question.id, Number(answer.verdict)])),
    confidence: rounded(Math.min(...pairs.map(([answer]) => answer.confidence))),
    adapter,
    reason: `${adapter} answered ${answered}; a pass needs ${describeThreshold(judgment)}.`,
    answers,
  };
}
