import {
  type AdapterDeclined,
  type AdapterReply,
  type Answer,
  isJsonObject,
  type Judgment,
  type Question,
  verdictNeeded,
} from "@rsa/schemas";
import { expectThat, hasExactKeys, isBetween } from "../fault.ts";

function checkAnswer(answer: unknown, question: Question, judgment: Judgment): Answer {
  const { id } = question;
  expectThat(isJsonObject(answer), `the answer to ${id} is not an object`);
  const { confidence, probability } = answer;
  const verdict = answer.verdict as Answer["verdict"];
  const needed = verdictNeeded(verdict, question, judgment);
  expectThat(!needed, `the answer to ${id} is not ${needed}`);
  expectThat(isBetween(confidence, 0, 1), `the confidence of ${id} is not from 0 to 1`);
  if (probability === undefined) return { verdict, confidence };

  expectThat(isBetween(probability, 0, 1), `the probability of ${id} is not from 0 to 1`);
  if (judgment.type !== "predicate") return { verdict, confidence, probability };
  expectThat(verdict === probability >= 0.5, `the answer to ${id} contradicts its probability, which is P(yes)`);
  // Thresholds are on the scale |2P - 1|, so a confidence claimed on another scale must not pass them.
  return { verdict, confidence: Math.min(confidence, Math.abs(2 * probability - 1)), probability };
}

/** Returns a plain copy of an adapter's reply, after validating it against the questions. Throws a `Fault`. */
export function checkAdapterReply(reply: unknown, judgment: Judgment): AdapterReply | AdapterDeclined {
  expectThat(isJsonObject(reply), "it is not an object");
  const { declined, answers, provenance } = reply;
  if (declined !== undefined) {
    expectThat(typeof declined === "string", "`declined` is not a reason");
    return { declined };
  }
  const ids = judgment.questions.map(({ id }) => id);
  expectThat(hasExactKeys(answers, ids), `\`answers\` does not have exactly the keys ${ids.join(", ")}`);
  expectThat(provenance === undefined || isJsonObject(provenance), "`provenance` is not an object");
  const checked = judgment.questions.map((one) => [one.id, checkAnswer(answers[one.id], one, judgment)]);
  return {
    answers: Object.fromEntries(checked),
    ...(provenance && { provenance: JSON.parse(JSON.stringify(provenance)) }),
  };
}
