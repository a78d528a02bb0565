import {
  type Answer,
  type Judgment,
  type Node,
  type Question,
  ROUNDING,
  type Ruling,
  type Transition,
  weigh,
} from "@rsa/schemas";
import { allOf, anyOf, binary, call, hasType, isOneOf, literal, member } from "../guards/build.ts";
import { failing, inPlace, type Need, passing } from "../guards/needs.ts";
import { givesOneVerdict, isScripted, SCRIPT, scriptRefusal } from "../guards/script.ts";
import { type Branch, branchesOf } from "../model/chart.ts";

/** A ruling that a judgment can really give. */
export interface PossibleRuling {
  ruling: Ruling;
  /** What the judgment's script has to do for Script to rule that way. */
  script?: Need;
}

/** The branch that the machine takes on a ruling. None is a refusal. */
export function branchOn(transition: Transition, { outcome, verdict }: Ruling): Branch | undefined {
  return branchesOf(transition).find(({ via, label }) => {
    if (via === "fallback") return true;
    return via === "escalate"
      ? outcome === "escalated"
      : outcome === "passed" && (via === "target" || label === verdict);
  });
}

function ruled(judgment: Judgment, answer: (question: Question) => Answer): Ruling {
  const answers = judgment.questions.map((question) => [question.id, answer(question)]);
  return weigh(judgment, Object.fromEntries(answers), judgment.adapter);
}

const sure = (verdict: Answer["verdict"]): Answer => ({ verdict, confidence: 1 });
const refusal = (judgment: Judgment): Ruling => scriptRefusal(judgment, "it gives no passing verdict");

/** What Script and `weigh` ask of a score, restated for the prover. A property test holds the two together. */
function passesWith(score: Node, { rubric, minScore }: Question): Node {
  const range = rubric ? [binary(score, ">=", literal(0)), binary(score, "<=", literal(rubric.length - 1))] : [];
  // The first of the two gives a witness the plainer number.
  const bounds = minScore === undefined ? [] : [minScore, minScore - ROUNDING];
  const enough =
    bounds.length > 0
      ? anyOf(bounds.map((bound) => binary(score, ">=", literal(bound))))
      : binary(score, ">", literal(0));
  return allOf([call("Number.isFinite", score), ...range, enough]);
}

/** The firm answers: yes and no, each label, each level from the top down. */
function firmRulings(judgment: Judgment, script: Node): PossibleRuling[] {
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
      {
        ruling: isScripted(judgment) ? refusal(judgment) : doubt,
        script: failing(isOneOf(script, first.options ?? [])),
      },
    ];
  }
  const passes = givesOneVerdict(judgment)
    ? passesWith(script, first)
    : allOf([hasType(script, "object"), ...questions.map((one) => passesWith(member(script, one.id), one))]);
  const top = ({ rubric, minScore = 1 }: Question): number => (rubric ? rubric.length - 1 : minScore);
  const levels = Math.max(...questions.map((question) => question.rubric?.length ?? 1));
  const rulings = Array.from({ length: levels }, (_, drop) =>
    ruled(judgment, (question) => sure(Math.max(0, top(question) - drop))),
  );
  if (isScripted(judgment)) rulings.splice(1, levels, refusal(judgment));
  return rulings.map((ruling) => ({ ruling, script: ruling.outcome === "passed" ? passing(passes) : failing(passes) }));
}

/** The rulings worth trying on a transition's judgment. Between them they take every branch that can be taken. */
export function possibleRulings(transition: Transition, judgment: Judgment): PossibleRuling[] {
  const { script, escalateFrom: probability, questions } = judgment;
  const firm = firmRulings(judgment, script ? inPlace(script, transition) : literal(false));
  if (isScripted(judgment)) return firm;
  const possible = script && judgment.fallbackAdapter === SCRIPT ? firm : firm.map(({ ruling }) => ({ ruling }));
  if (probability !== undefined) {
    const answer: Answer =
      judgment.type === "predicate"
        ? { verdict: probability >= 0.5, confidence: Math.abs(2 * probability - 1), probability }
        : { verdict: questions[0]?.options?.[0] ?? "", confidence: 0, probability };
    possible.push({ ruling: ruled(judgment, () => answer) });
  }
  return [...possible, { ruling: { outcome: "undecided", reason: "No adapter can decide." } }];
}
