import {
  type Answer,
  type Judgment,
  type JudgmentRequest,
  type Node,
  type Question,
  type Ruling,
  type Transition,
  weigh,
} from "@rsa/schemas";
import { guardScope } from "../guards/evaluate.ts";
import { type Branch, branchesOf } from "../model/chart.ts";
import { failing, inPlace, type Need, passing } from "./logic/conditions.ts";
import { allOf, binary, call, literal, member, resultOf, THROWS } from "./logic/syntax.ts";

const SCRIPT = "script";

/** A ruling that a judgment can really give. */
export interface Prospect {
  ruling: Ruling;
  /** What the judgment's script has to do for Script to rule that way. */
  script?: Need;
}

/** Whether an expression decides, and no model. */
export const isScripted = ({ adapter, script }: Judgment): boolean => adapter === SCRIPT && script !== undefined;

/** The branch that the machine takes on a ruling. None is a refusal. */
export function branchOn(transition: Transition, { outcome, verdict }: Ruling): Branch | undefined {
  return branchesOf(transition).find(({ via, label }) => {
    if (via === "fallback") return true;
    return via === "escalate"
      ? outcome === "escalated"
      : outcome === "passed" && (via === "target" || label === verdict);
  });
}

function ruled(judgment: Judgment, answer: (question: Question) => Answer, adapter = judgment.adapter): Ruling {
  const answers = judgment.questions.map((question) => [question.id, answer(question)]);
  return weigh(judgment, Object.fromEntries(answers), adapter);
}

const sure = (verdict: Answer["verdict"]): Answer => ({ verdict, confidence: 1 });
const refusal = (judgment: Judgment, adapter?: string): Ruling => ({
  ...ruled(judgment, () => sure(false), adapter),
  outcome: "rejected",
});

/** The part of a script's value that answers one question. */
function verdictIn(script: Node, { id }: Question, { type, questions }: Judgment): Node {
  if (type === "predicate") return call("Boolean", script);
  return questions.length === 1 && id === "verdict" ? script : member(script, id);
}

/** Whether a label is one of the options, or a score on the scale. */
function isVerdict(verdict: Node, { options, rubric }: Question): Node {
  if (options) {
    return {
      kind: "method",
      object: literal(options),
      name: "includes",
      args: [verdict],
      optional: false,
      optionalCall: false,
    };
  }
  const range = rubric ? [binary(verdict, ">=", literal(0)), binary(verdict, "<=", literal(rubric.length - 1))] : [];
  return allOf([call("Number.isFinite", verdict), ...range]);
}

/** What the Script adapter rules: a throw, or a value that is no verdict, is a no. */
export function scriptRuling(request: JudgmentRequest): Ruling {
  const { judgment } = request;
  const scope = guardScope(request);
  const verdicts = new Map<Question, Answer["verdict"]>();
  for (const question of judgment.questions) {
    const verdict = verdictIn(judgment.script?.ast ?? literal(false), question, judgment);
    const value = resultOf(verdict, scope);
    const fits = judgment.type === "predicate" || resultOf(isVerdict(verdict, question), scope) === true;
    if (value === THROWS || !fits) return refusal(judgment, SCRIPT);
    verdicts.set(question, value as Answer["verdict"]);
  }
  return ruled(judgment, (question) => sure(verdicts.get(question) ?? false), SCRIPT);
}

/** The firm answers: yes and no, each label, each level from the top down. */
function firmProspects(judgment: Judgment, script: Node): Prospect[] {
  const { type, questions } = judgment;
  const [first] = questions as [Question];
  const always = (verdict: Answer["verdict"]): Ruling => ruled(judgment, () => sure(verdict));
  if (type === "predicate") {
    return [true, false].map((yes) => ({ ruling: always(yes), script: yes ? passing(script) : failing(script) }));
  }
  if (type === "categorical") {
    const labels = (first.options ?? []).map((label) => ({
      ruling: always(label),
      script: passing(binary(script, "===", literal(label))),
    }));
    const doubt = ruled(judgment, () => ({ verdict: first.options?.[0] ?? "", confidence: 0, probability: 0 }));
    return [
      ...labels,
      { ruling: isScripted(judgment) ? refusal(judgment) : doubt, script: failing(isVerdict(script, first)) },
    ];
  }
  const passes = allOf(
    questions.flatMap((question) => {
      const score = verdictIn(script, question, judgment);
      const { minScore } = question;
      return [isVerdict(score, question), binary(score, minScore === undefined ? ">" : ">=", literal(minScore ?? 0))];
    }),
  );
  const top = ({ rubric, minScore = 1 }: Question): number => (rubric ? rubric.length - 1 : minScore);
  const levels = Math.max(...questions.map((question) => question.rubric?.length ?? 1));
  const rulings = Array.from({ length: levels }, (_, drop) =>
    ruled(judgment, (question) => sure(Math.max(0, top(question) - drop))),
  );
  if (isScripted(judgment)) rulings.splice(1, levels, refusal(judgment));
  return rulings.map((ruling) => ({ ruling, script: ruling.outcome === "passed" ? passing(passes) : failing(passes) }));
}

/** The rulings worth trying on a transition's judgment. Between them they take every branch that can be taken. */
export function prospectsOf(transition: Transition, judgment: Judgment): Prospect[] {
  const { script, escalateFrom: probability, questions } = judgment;
  const firm = firmProspects(judgment, script ? inPlace(script, transition) : literal(false));
  if (isScripted(judgment)) return firm;
  const prospects = script && judgment.fallbackAdapter === SCRIPT ? firm : firm.map(({ ruling }) => ({ ruling }));
  if (probability !== undefined) {
    const answer: Answer =
      judgment.type === "predicate"
        ? { verdict: probability >= 0.5, confidence: Math.abs(2 * probability - 1), probability }
        : { verdict: questions[0]?.options?.[0] ?? "", confidence: 0, probability };
    prospects.push({ ruling: ruled(judgment, () => answer) });
  }
  return [...prospects, { ruling: { outcome: "undecided", reason: "No adapter can decide." } }];
}
