import { givenVerdict } from "./given.ts";
import { ACTOR_REQUEST, type GateKind, type GateVerdict } from "./kind.ts";

const TYPES = `/** \`module\` is the guard module's path in the skill folder. */
export type ModuleRequest = ActorRequest & { module: string };
/** \`updates\` and \`removed\` change the context, and commit with the transition. */
export type ModuleVerdict = { passed: boolean; reason?: string;
  updates?: Record<string, unknown>; removed?: string[] };`;

/** A transition's `guardFunction`. */
export const guardModule: GateKind<{ module: string }, GateVerdict> = {
  types: { input: "ModuleRequest", output: "ModuleVerdict", declarations: [ACTOR_REQUEST, TYPES] },
  verb: "checking",
  subjectOf: ({ guardModule: module }) => (module === undefined ? undefined : { module }),
  exits: () => [{ answer: { passed: true }, actions: ["keepChanges"], changesContext: true }],
  noIsFalseGuard: true,
  reasonAgainst: ({ passed, reason }, { guardMessage, guardModule: module }) =>
    passed ? undefined : (reason ?? guardMessage ?? `${module} said no.`),

  event: "GUARD_EVALUATED",
  question: ({ module }) => module,
  record(answer) {
    const verdict = "output" in answer ? answer.output : undefined;
    return { passed: verdict?.passed === true, verdict, digest: answer.digest };
  },
  file: ({ module }) => module,
  replay: (recorded) => recorded?.verdict,

  given: givenVerdict("module"),
  outputs: () => [{ passed: true }, { passed: false }],
  assume: ({ module }, { passes }) => ({
    output: { passed: passes },
    assumes: `${module} ${passes ? "passes" : "says no"}`,
  }),
  offer: ({ module }) => ({
    title: "What does the guard module answer?",
    subjects: [module],
    outcomes: [
      { label: "Passes", answer: { output: { passed: true } } },
      { label: "Says no", answer: { output: { passed: false } } },
      { label: "Crashes", answer: { error: `${module} crashed (simulated).` } },
    ],
  }),
};
