import { describeThreshold, type Judgment, type Ruling, type Transition, weigh } from "@rsa/schemas";
import { isScripted, SCRIPT, scriptRuling } from "../guards/script.ts";
import { branchesOf } from "../model/chart.ts";
import { givenRuling, NOBODY, unreviewedRuling } from "./judge-given.ts";
import { ACTOR_REQUEST, type Answer, type Exit, type GateKind, PARSED_EXPRESSION } from "./kind.ts";
import { branchOn, possibleRulings } from "./rulings.ts";

// One judge serves every skill, and XState needs an actor's types to equal the machine's. So its context is not typed.
const TYPES = `export type JudgmentRequest = Omit<ActorRequest, "context"> & { context: Record<string, unknown>; judgment: Judgment };
export interface Judgment {
  type: "predicate" | "categorical" | "evaluation";
  questions: { id: string; criterion: string; options?: string[]; rubric?: string[]; minScore?: number }[];
  adapter: string; fallbackAdapter: string; script?: ParsedExpression;
  minConfidence?: number; minProbability?: number; escalateFrom?: number;
  timeoutMs: number; totalTimeoutMs?: number; attemptsPerAdapter: number;
  contextPaths?: string[]; payloadPaths?: string[]; includePayload: boolean; optional?: boolean;
  diff?: { since: string; paths?: string[] | { use: string; default?: string[] } };
}
/** Only "passed" reaches a guarded target. */
export interface Ruling {
  outcome: "passed" | "escalated" | "rejected" | "undecided";
  verdict?: boolean | string | number | Record<string, number>;
  confidence?: number; adapter?: string; reason?: string;
}
export type RecordedVerdict = { verdict: NonNullable<Ruling["verdict"]> | null;
  confidence: number; adapter: string | null };`;

/** Far under the default threshold, yet still on the side of the verdict. */
const LOW_CONFIDENCE = 0.2;

const ruled = (ruling: Ruling): Answer<Ruling> => ({ output: ruling, ruling });

function exits(transition: Transition): Exit[] {
  const params = transition.judgment?.recordAs;
  const actions: Exit["actions"] = params === undefined ? [] : [{ type: "recordVerdict", params }];
  return branchesOf(transition).map((branch): Exit => {
    if (branch.via === "fallback") return { branch, actions };
    const outcome = branch.via === "escalate" ? "escalated" : "passed";
    return { answer: branch.label === undefined ? { outcome } : { outcome, verdict: branch.label }, branch, actions };
  });
}

function assumption({ outcome, verdict }: Ruling, adapter: string): string {
  if (outcome === "undecided") return "no adapter can decide the judgment";
  const who = adapter === SCRIPT ? "a person" : adapter;
  const answer = typeof verdict === "boolean" ? (verdict ? "yes" : "no") : JSON.stringify(verdict);
  if (outcome === "escalated") return `${who} is unsure enough for the judgment to escalate`;
  return `${who} answers ${answer}${outcome === "rejected" && typeof verdict === "string" ? " with too little confidence" : ""}`;
}

function labelOf({ outcome, verdict }: Ruling): string {
  if (outcome === "escalated") return "Unsure enough to escalate";
  if (typeof verdict === "boolean") return verdict ? "Yes" : "No";
  if (typeof verdict === "string") return `“${verdict}”`;
  return typeof verdict === "number" ? `Score ${verdict}` : `Scores ${Object.values(verdict ?? {}).join(", ")}`;
}

function doubted(judgment: Judgment, { answers = {} }: Ruling): Ruling {
  const doubts = Object.entries(answers).map(([id, { verdict }]) => [id, { verdict, confidence: LOW_CONFIDENCE }]);
  return weigh(judgment, Object.fromEntries(doubts), judgment.adapter);
}

/** A transition's `judgment`. */
export const judge: GateKind<{ judgment: Judgment }, Ruling> = {
  types: { input: "JudgmentRequest", output: "Ruling", declarations: [ACTOR_REQUEST, PARSED_EXPRESSION, TYPES] },
  verb: "judging",
  subjectOf: ({ judgment }) => judgment && { judgment: judgment.ask },
  exits,
  reasonAgainst({ outcome, reason, verdict }, { target }) {
    if (outcome !== "passed") return reason;
    return target === undefined ? `The verdict ${JSON.stringify(verdict)} has no route.` : undefined;
  },

  event: "GUARD_EVALUATED",
  question: ({ judgment }) => judgment.questions.map(({ criterion }) => criterion).join("\n"),
  record: ({ ruling }) => ({
    passed: ruling?.outcome === "passed",
    judgment: ruling && { ...ruling, fallbacks: undefined },
  }),
  leftToPerson: ({ ruling }) =>
    ruling?.outcome === "undecided" ? { kind: "judgment", reason: ruling.reason } : undefined,
  // Thresholds are no part of it: the recorded answers are weighed again.
  basis: ({ judgment: { type, adapter, questions, contextPaths, payloadPaths, includePayload, diff } }) => [
    [type, adapter, contextPaths, payloadPaths, includePayload, diff],
    questions.map(({ minScore: _, ...question }) => question),
  ],
  replay(recorded, input) {
    const ruling = recorded?.judgment;
    if (ruling?.adapter === NOBODY && !input.judgment.optional) return undefined;
    // A script is a pure expression, like a guard, so it is evaluated again.
    const scripted = (ruling ?? input.judgment).adapter === SCRIPT ? scriptRuling(input) : undefined;
    return scripted ?? (ruling?.answers ? weigh(input.judgment, ruling.answers, ruling.adapter ?? "") : ruling);
  },

  given: givenRuling,
  // An app may put any adapter behind a judgment, so each outcome counts, whatever a script would say.
  outputs: (transition) => [
    ...(transition?.judgment?.ask.questions[0]?.options ?? [undefined]).map((verdict) => ({
      outcome: "passed",
      verdict,
    })),
    ...["rejected", "undecided", "escalated"].map((outcome) => ({ outcome })),
  ],
  compute: (input) => (isScripted(input.judgment) ? ruled(scriptRuling(input) as Ruling) : undefined),
  assume({ judgment }, { transition, passes, ruling: aimedAt }) {
    const rulings = possibleRulings(transition, judgment).map(({ ruling }) => ruling);
    const pass = rulings.find((ruling) => ruling.outcome === "passed" && branchOn(transition, ruling));
    const output = (passes ? (aimedAt ?? pass) : undefined) ?? (rulings.at(-1) as Ruling);
    return { output, assumes: assumption(output, judgment.adapter) };
  },
  async offer(input, transition, outage) {
    const { judgment } = input;
    const rulings = possibleRulings(transition as Transition, judgment).map(({ ruling }) => ruling);
    const firm = rulings.filter(({ confidence, outcome }) => confidence === 1 || outcome === "escalated");
    return {
      title: `What does the judge answer${judgment.diff ? ", on reading the diff" : ""}?`,
      subjects: judgment.questions.map(({ criterion }) => criterion),
      needs: describeThreshold(judgment),
      outcomes: [
        ...firm.map((ruling) => ({ label: labelOf(ruling), answer: ruled(ruling) })),
        { label: "Low confidence", answer: ruled(doubted(judgment, firm[0] as Ruling)) },
        { label: "Outage", answer: ruled(await outage(input)) },
        ...(judgment.optional ? [{ label: "No judge is set up", answer: ruled(unreviewedRuling()) }] : []),
      ],
    };
  },
};
