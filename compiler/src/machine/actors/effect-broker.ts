import { type Effect, needsPerson, needsSensors } from "@rsa/schemas";
import { ACTOR_REQUEST, type Answer, type GateKind } from "./kind.ts";

export interface EffectVerdict {
  allowed: boolean;
  reason?: string;
}

const TYPES = `export type EffectRequest = ActorRequest & { effect: { kind: string; class: 0 | 1 | 2 | 3 | 4 } };
export type EffectVerdict = { allowed: boolean; reason?: string };`;

function simulated(outcome: "allow" | "deny", reason: string): Answer<EffectVerdict> {
  return { output: { allowed: outcome === "allow", reason }, effect: { outcome, reason } };
}

/** A transition's `effect`, where its class needs the sensors' allow. */
export const effectBroker: GateKind<{ effect: Effect }, EffectVerdict, "EFFECT_DECIDED"> = {
  types: { input: "EffectRequest", output: "EffectVerdict", declarations: [ACTOR_REQUEST, TYPES] },
  verb: "brokering",
  subjectOf: ({ effect }) => (effect && needsSensors(effect) ? { effect } : undefined),
  exits: () => [{ answer: { allowed: true } }],
  reasonAgainst: ({ reason }) => reason,

  event: "EFFECT_DECIDED",
  question: ({ effect }) => effect.kind,
  record: (answer, { effect }) => ({
    ...effect,
    allowed: "output" in answer && answer.output.allowed,
    ...answer.effect,
  }),
  leftToPerson: ({ effect }) =>
    effect?.outcome === "needs-person" ? { kind: "effect", reason: effect.reason } : undefined,
  replay: (recorded) => recorded && { allowed: recorded.allowed, reason: recorded.reason },

  given: {
    key: "effect",
    forms: () => ["allow", "deny"],
    read: (value) =>
      value === "allow" || value === "deny"
        ? simulated(value, `The effect is ${value === "allow" ? "allowed" : "denied"}.`)
        : undefined,
    write: ({ allowed }) => (allowed ? "allow" : "deny"),
  },
  outputs: () => [{ allowed: true }, { allowed: false }],
  assume: ({ effect }, { passes }) => ({
    output: { allowed: passes },
    assumes: `the sensors${needsPerson(effect) ? " and a person" : ""} ${passes ? "allow" : "refuse"} the effect ${effect.kind}`,
  }),
  offer: ({ effect }) => ({
    title: "Is the effect allowed?",
    subjects: [`${effect.kind}, class ${effect.class}`],
    needs: needsPerson(effect) ? "the allow of the sensors and of a person" : "the allow of the sensors",
    outcomes: [
      { label: "Allow", answer: simulated("allow", "The effect is allowed (simulated).") },
      { label: "Deny", answer: simulated("deny", "The effect is denied (simulated).") },
    ],
  }),
};
