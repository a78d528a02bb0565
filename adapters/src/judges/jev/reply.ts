import { isJsonObject, type Json, type JsonObject } from "@rsa/schemas";
import { expectThat, hasExactKeys, isBetween } from "../fault.ts";
import type { JevQuestion, JevQuestions } from "./questions.ts";

interface AnswerByType {
  noul: { type: "noul"; probability: number };
  choice: { type: "choice"; label: string; confidence: number; probabilities: Record<string, number> };
  /** `probabilities` is by level, low to high. */
  score: { type: "score"; score: number; confidence: number; probabilities: number[] };
}

export type JevAnswer<Type extends JevQuestion["type"] = JevQuestion["type"]> = AnswerByType[Type];
export type JevAnswers<Questions extends JevQuestions> = { [Id in keyof Questions]: JevAnswer<Questions[Id]["type"]> };

interface CheckedReply<Questions extends JevQuestions> {
  answers: JevAnswers<Questions>;
  model: string;
  requestId: string;
  usage: { inputTokens: number | null; outputTokens: number | null };
}

/** Probabilities arrive with two decimals. */
const ROUNDING = 0.005 + 1e-9;

/** Whether a server's text may be stored as a model's name or a request's id. */
export const isIdentifier = (value: unknown): value is string =>
  typeof value === "string" && /^[\w.:/@+-]{1,128}$/.test(value);

function distribution(value: unknown, keys: string[], id: string): number[] {
  expectThat(hasExactKeys(value, keys), `the probabilities of ${id} are not those of the outcomes offered`);
  const shares = keys.map((key) => value[key]);
  expectThat(
    shares.every((share) => isBetween(share, 0, 1)),
    `a probability of ${id} is not from 0 to 1`,
  );
  const sum = shares.reduce((total, share) => total + share, 0);
  expectThat(Math.abs(sum - 1) <= ROUNDING * Math.max(4, keys.length), `the probabilities of ${id} do not sum to 1`);
  return shares;
}

function checkChoice(answer: JsonObject, labels: string[], id: string): Omit<JevAnswer<"choice">, "confidence"> {
  const { choice } = answer;
  expectThat(typeof choice === "string" && labels.includes(choice), `the choice for ${id} was not offered`);
  const shares = distribution(answer.probabilities, labels, id);
  const chosen = shares[labels.indexOf(choice)] ?? 0;
  expectThat(Math.max(...shares) - chosen <= 2 * ROUNDING, `the choice for ${id} is not its likeliest label`);
  const probabilities = Object.fromEntries(labels.map((label, index) => [label, shares[index] ?? 0]));
  return { type: "choice", label: choice, probabilities };
}

function checkScore(answer: JsonObject, levels: string[], id: string): Omit<JevAnswer<"score">, "confidence"> {
  const { score } = answer;
  const keys = Object.keys(levels);
  expectThat(isBetween(score, 0, levels.length - 1), `the score of ${id} is not from 0 to ${levels.length - 1}`);
  expectThat(hasExactKeys(answer.legend, keys), `the legend of ${id} is not that of the levels offered`);
  return { type: "score", score, probabilities: distribution(answer.probabilities, keys, id) };
}

function checkAnswer(answer: unknown, question: JevQuestion, id: string): JevAnswer {
  expectThat(isJsonObject(answer) && answer.type === question.type, `the answer to ${id} is not a ${question.type}`);
  const { noul, confidence } = answer;
  if (question.type === "noul") {
    expectThat(isBetween(noul, 0, 1), `the probability of ${id} is not from 0 to 1`);
    return { type: "noul", probability: noul };
  }
  expectThat(isBetween(confidence, 0, 1), `the confidence of ${id} is not from 0 to 1`);
  return question.type === "choice"
    ? { ...checkChoice(answer, Object.keys(question.criteria), id), confidence }
    : { ...checkScore(answer, question.criteria, id), confidence };
}

const countOf = (value: Json | undefined): number | null => (typeof value === "number" ? value : null);

/** Validates a reply against its questions, because the SDK does not. Throws a `Fault`. */
export function checkReply<Questions extends JevQuestions>(
  { data, requestId }: { data: unknown; requestId: string | undefined },
  questions: Questions,
  allowedModels: string[],
): CheckedReply<Questions> {
  expectThat(isJsonObject(data), "it is not a JSON object");
  expectThat(isIdentifier(requestId), "it has no request id");
  const { model, answers } = data;
  expectThat(isIdentifier(model), "it names no model");
  expectThat(allowedModels.length === 0 || allowedModels.includes(model), `${model} is not among allowedModels`);
  expectThat(hasExactKeys(answers, Object.keys(questions)), "it does not answer exactly the questions asked");
  const checked = Object.entries(questions).map(([id, question]) => [id, checkAnswer(answers[id], question, id)]);
  const usage = isJsonObject(data.usage) ? data.usage : {};
  return {
    answers: Object.fromEntries(checked),
    model,
    requestId,
    usage: { inputTokens: countOf(usage.input_tokens), outputTokens: countOf(usage.output_tokens) },
  };
}
