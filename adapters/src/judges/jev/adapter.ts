import type { Answer, Judgment, JudgmentAdapter, Question } from "@rsa/schemas";
import { resolveSettings } from "../../settings-rules.ts";
import { selectEvidence } from "../cascade/evidence.ts";
import { adapterOf } from "../cascade/prepared.ts";
import type { Prepare } from "../cascade/types.ts";
import { SEND_LESS } from "../outgoing.ts";
import { JevClient, type JevOptions } from "./client.ts";
import type { JevQuestion } from "./questions.ts";
import type { JevAnswer } from "./reply.ts";

function toJev({ criterion: instructions, options = [], rubric = [] }: Question, { type }: Judgment): JevQuestion {
  if (type === "predicate") return { type: "noul", instructions };
  if (type === "evaluation") return { type: "score", instructions, criteria: rubric };
  return { type: "choice", instructions, criteria: Object.fromEntries(options.map((label) => [label, null])) };
}

function fromJev(answer: JevAnswer): Answer {
  if (answer.type === "score") return { verdict: answer.score, confidence: answer.confidence };
  if (answer.type === "choice") {
    return { verdict: answer.label, confidence: answer.confidence, probability: answer.probabilities[answer.label] };
  }
  const { probability } = answer;
  return { verdict: probability >= 0.5, confidence: Math.abs(2 * probability - 1), probability };
}

/** Jev in two steps, so that the cascade learns of a missing key or too much evidence before it consults a breaker. */
export function prepareJev({ settings, env }: JevOptions): Prepare {
  const client = new JevClient(resolveSettings(settings), env);
  return async (request) => {
    const { judgment } = request;
    const send = await client.prepare({
      evidence: selectEvidence(request),
      questions: Object.fromEntries(judgment.questions.map((question) => [question.id, toJev(question, judgment)])),
      timeoutMs: judgment.timeoutMs,
      advice: SEND_LESS,
    });
    if ("declined" in send) return send;
    return async (signal) => {
      const { answers, provenance } = await send(signal);
      const converted = Object.entries(answers).map(([id, answer]) => [id, fromJev(answer)]);
      return { answers: Object.fromEntries(converted), provenance };
    };
  };
}

/** Jev alone, without thresholds or fallback: for a server that answers a browser's judge. */
export function createJevAdapter(options: JevOptions = {}): JudgmentAdapter {
  return adapterOf("jev", prepareJev(options));
}
