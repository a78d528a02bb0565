import {
  type Answer,
  describeThreshold,
  isJsonObject,
  type Judgment,
  type JudgmentRequest,
  type Question,
  type Ruling,
  verdictNeeded,
  weigh,
} from "@rsa/schemas";
import { evaluate } from "./evaluate.ts";
import { guardScope, payloadOf } from "./scope.ts";

export const SCRIPT = "script";

/** Whether an expression decides, and no model. */
export const isScripted = ({ adapter, script }: Judgment): boolean => adapter === SCRIPT && script !== undefined;

/** Whether the script's value is the verdict itself, and no object with a verdict for each question. */
export const givesOneVerdict = ({ questions }: Judgment): boolean =>
  questions.length === 1 && questions[0]?.id === "verdict";

function verdictFor({ id }: Question, value: unknown, judgment: Judgment): unknown {
  if (judgment.type === "predicate") return Boolean(value);
  if (givesOneVerdict(judgment)) return value;
  return isJsonObject(value) && Object.hasOwn(value, id) ? value[id] : undefined;
}

/** A throw or a value of the wrong kind is a no, which `false` is for every type of judgment. */
export function scriptRefusal(judgment: Judgment, why: string): Ruling {
  const answers = Object.fromEntries(judgment.questions.map(({ id }) => [id, { verdict: false, confidence: 1 }]));
  const reason = `${SCRIPT} answered no, as ${why}; a pass needs ${describeThreshold(judgment)}.`;
  return { ...weigh(judgment, answers, SCRIPT), outcome: "rejected", reason };
}

/** What Script rules, in a run, a replay, a simulation and a witness. Undefined if the judgment has no script. */
export function scriptRuling(request: JudgmentRequest, redact: (error: string) => string = String): Ruling | undefined {
  const { judgment, signal, payload } = request;
  if (!judgment.script) return undefined;
  const source = `\`${judgment.script.source}\``;
  const result = evaluate(judgment.script, guardScope({ ...request, payload: payloadOf(signal, payload) }));
  if ("error" in result) return scriptRefusal(judgment, `${source} failed: ${redact(result.error)}`);

  const answers: [string, Answer][] = [];
  for (const question of judgment.questions) {
    const verdict = verdictFor(question, result.value, judgment);
    const needed = verdictNeeded(verdict, question, judgment);
    const where = question.id === "verdict" ? "" : ` under the key ${question.id}`;
    if (needed) return scriptRefusal(judgment, `${source} did not give ${needed}${where}`);
    answers.push([question.id, { verdict: verdict as Answer["verdict"], confidence: 1 }]);
  }
  const ruling = weigh(judgment, Object.fromEntries(answers), SCRIPT);
  return { ...ruling, reason: `${ruling.reason} The script is ${source}.` };
}
