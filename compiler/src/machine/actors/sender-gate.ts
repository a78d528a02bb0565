import type { SenderRule } from "@rsa/schemas";
import { givenVerdict } from "./given.ts";
import { ACTOR_REQUEST, type GateKind, type GateVerdict } from "./kind.ts";

const TYPES = `/** The signal's sender must have sent no accepted signal in the states of \`not\`, or in those inside them. */
export type SenderRequest = ActorRequest & { sender: { not: string[]; optional?: boolean } };
export type SenderVerdict = { passed: boolean; reason?: string };`;

/** A rule in words. `show` gives those for a state. */
export const describeSender = ({ not }: SenderRule, show: (state: string) => string = String): string =>
  `the sender did no work in ${not.map((state) => show(state)).join(" or ")}`;

/** A transition's `sender`. */
export const senderGate: GateKind<{ sender: SenderRule }, GateVerdict> = {
  types: { input: "SenderRequest", output: "SenderVerdict", declarations: [ACTOR_REQUEST, TYPES] },
  verb: "identifying",
  subjectOf: ({ sender }) => sender && { sender },
  exits: () => [{ answer: { passed: true } }],
  noIsFalseGuard: true,
  reasonAgainst: ({ passed, reason }, { sender }) =>
    passed ? undefined : (reason ?? `It is not so that ${describeSender(sender as SenderRule)}.`),

  event: "GUARD_EVALUATED",
  // A replay finds the recorded answer by this text, so it must never change.
  question: ({ sender }) => `sender not in ${sender.not.join(", ")}`,
  record(answer) {
    const verdict = "output" in answer ? answer.output : undefined;
    return { passed: verdict?.passed === true, verdict };
  },
  replay: (recorded) => recorded?.verdict,

  given: givenVerdict("sender"),
  outputs: () => [{ passed: true }, { passed: false }],
  assume: ({ sender }, { passes }) => ({
    output: { passed: passes },
    assumes: `${passes ? "" : "it is not so that "}${describeSender(sender)}`,
  }),
  offer: ({ sender }) => ({
    title: "Who sends the signal?",
    subjects: [describeSender(sender)],
    outcomes: [
      { label: "Someone else", answer: { output: { passed: true } } },
      { label: "One who did the work", answer: { output: { passed: false } } },
    ],
  }),
};
