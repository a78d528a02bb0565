import { evaluate, guardScope } from "@rsa/compiler/guards/evaluate";
import {
  type AdapterDeclined,
  type Answer,
  describeThreshold,
  isJsonObject,
  type Judgment,
  type JudgmentAdapter,
  type JudgmentRequest,
  type Question,
  type Ruling,
  weigh,
} from "@rsa/schemas";
import { redactText } from "../redact.ts";
import { verdictNeeded } from "./check-reply.ts";

const NAME = "script";

function verdictFor(question: Question, value: unknown, { type, questions }: Judgment): unknown {
  if (type === "predicate") return Boolean(value);
  if (questions.length === 1 && question.id === "verdict") return value;
  return isJsonObject(value) && Object.hasOwn(value, question.id) ? value[question.id] : undefined;
}

/** A throw or a value of the wrong kind is a no, which `false` is for every type of judgment. */
function refuse(judgment: Judgment, why: string): Ruling {
  const answers = Object.fromEntries(judgment.questions.map(({ id }) => [id, { verdict: false, confidence: 1 }]));
  const reason = `${NAME} answered no, as ${why}; a pass needs ${describeThreshold(judgment)}.`;
  return { ...weigh(judgment, answers, NAME), outcome: "rejected", reason };
}

/** Script needs no timeout or breaker: the guard language ends in bounded time and reaches nothing outside. */
export function ruleByScript(request: JudgmentRequest): Ruling | AdapterDeclined {
  const { judgment } = request;
  if (!judgment.script) return { declined: "the criterion is prose (give the judgment a `script`)" };
  const source = `\`${judgment.script.source}\``;
  const result = evaluate(judgment.script, guardScope(request));
  if ("error" in result) return refuse(judgment, `${source} failed: ${redactText(result.error)}`);

  const answers: [string, Answer][] = [];
  for (const question of judgment.questions) {
    const verdict = verdictFor(question, result.value, judgment);
    const needed = verdictNeeded(verdict, question, judgment);
    const where = question.id === "verdict" ? "" : ` under the key ${question.id}`;
    if (needed) return refuse(judgment, `${source} did not give ${needed}${where}`);
    answers.push([question.id, { verdict: verdict as Answer["verdict"], confidence: 1 }]);
  }
  const ruling = weigh(judgment, Object.fromEntries(answers), NAME);
  return { ...ruling, reason: `${ruling.reason} The script is ${source}.` };
}

/** Evaluates a judgment's expression over the whole scope of a guard. */
export const scriptAdapter: JudgmentAdapter = {
  name: NAME,
  async judge(request) {
    const ruling = ruleByScript(request);
    return "declined" in ruling ? ruling : { answers: ruling.answers ?? {} };
  },
};
