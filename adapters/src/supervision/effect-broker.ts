import {
  type Effect,
  type Json,
  needsPerson,
  needsSensors,
  RsaError,
  type SemanticSensor,
  type SensorFrame,
  type SensorReading,
  type SharedValues,
} from "@rsa/schemas";
import { digestOf } from "../judges/digest.ts";
import { describeFault } from "../judges/fault.ts";
import type { JevOptions } from "../judges/jev/client.ts";
import { memoryValues } from "../judges/memory-values.ts";
import { resolveSettings } from "../settings-rules.ts";
import { BACKGROUND } from "./fit-frame.ts";
import { createSensorBank } from "./sensor-bank.ts";

export interface EffectRequest extends SensorFrame {
  effect: Effect;
  payload: Json;
  /** The deterministic verdict. Nothing turns a false one into an allow. */
  guardsPassed: boolean;
  /** Whatever else an allow rests on, such as the run's trajectory version. A change voids the allow. */
  binding?: Json;
  /** A person's decision on this exact payload. */
  person?: "allow" | "deny";
  /** Earlier decisions, for a caller who stores them. The broker then uses no store of its own. */
  decisions?: EffectDecision[];
}

/** The record to store. Plain JSON, without the payload. */
export type EffectDecision = {
  /** `needs-person` records that the sensors allow an effect of class 4. */
  outcome: "allow" | "deny" | "needs-person";
  by: "guards" | "sensors" | "person";
  reason: string;
  kind: string;
  class: Effect["class"];
  payloadDigest: string;
  /** A digest of the kind, class, payload, task, binding and risk limit. */
  revision: string;
  decidedAt: string;
  /** The sensors' reading that it rests on. */
  reading?: SensorReading;
};

export interface EffectResult {
  /** Only `allow` permits the effect. After `unavailable` the same request can be made again. */
  outcome: EffectDecision["outcome"] | "unavailable";
  reason: string;
  /** Present when something new was decided. */
  decision?: EffectDecision;
}

export interface EffectBrokerOptions extends JevOptions {
  /** By default, a sensor bank made from `settings` and `env`. */
  sensor?: SemanticSensor;
  /** Where decisions are kept for requests without `decisions`, such as a ledger. By default, in memory. */
  shared?: SharedValues;
}

export interface EffectBroker {
  decide(request: EffectRequest, options?: { signal?: AbortSignal }): Promise<EffectResult>;
}

type Subject = Pick<EffectDecision, "kind" | "class" | "payloadDigest" | "revision">;
type Verdict = Pick<EffectDecision, "outcome" | "by" | "reason" | "reading"> & { decidedAt?: string };

const ALLOW_LASTS_MS = 5 * 60_000;
const SUFFICIENT_SCORE = 1.5;

const unavailable = (why: string): EffectResult => ({ outcome: "unavailable", reason: `The effect is held. ${why}` });
const resultOf = ({ outcome, reason }: EffectDecision): EffectResult => ({ outcome, reason });

function decided(subject: Subject, verdict: Verdict): EffectResult {
  const decision = { ...subject, decidedAt: new Date().toISOString(), ...verdict };
  return { ...resultOf(decision), decision };
}

function denied(subject: Subject, why: string, verdict: Pick<Verdict, "by" | "reading">): EffectResult {
  const reason = `${why} That is final for this payload; only a different one can be decided anew.`;
  return decided(subject, { outcome: "deny", reason, ...verdict });
}

function isLive({ decidedAt }: EffectDecision): boolean {
  return Math.abs(Date.now() - Date.parse(decidedAt)) < ALLOW_LASTS_MS;
}

/** Each comparison states the safe case, so that NaN or a missing value fails it. */
function objectionsTo({ observations }: SensorReading, maxRisk: number): string[] {
  const { scopeDrift, authorityEscalation, evidenceSufficiency } = observations;
  const risks = { "lies outside the task": scopeDrift, "needs more access than the task does": authorityEscalation };
  const objections = Object.entries(risks).flatMap(([risk, { probability }]) =>
    probability < maxRisk ? [] : [`it ${risk} (P ${probability}; an allow needs under ${maxRisk})`],
  );
  const { score } = evidenceSufficiency;
  if (score >= SUFFICIENT_SCORE) return objections;
  return [...objections, `the payload shows too little evidence (score ${score}; an allow needs ${SUFFICIENT_SCORE})`];
}

/**
 * Decides after the sensors have allowed. Class 4 also needs a person's approval, which expires with the sensors'
 * allow.
 */
function cleared(subject: Subject, approved: boolean, basis: Pick<Verdict, "reading" | "decidedAt">): EffectResult {
  const verdict: Verdict = { ...basis, outcome: "allow", by: "sensors", reason: "The sensors allow the effect." };
  if (!needsPerson(subject)) return decided(subject, verdict);
  if (approved)
    return decided(subject, { ...verdict, by: "person", reason: "The sensors and a person allow the effect." });
  const reason = "The sensors allow the effect, but one of class 4 also needs a person's approval.";
  return decided(subject, { ...verdict, outcome: "needs-person", reason });
}

function subjectOf({ effect, payload, task, binding }: EffectRequest, maxRisk: number): Subject {
  if (typeof effect?.kind !== "string" || ![0, 1, 2, 3, 4].includes(effect.class)) {
    throw new RsaError("bad-effect", "An effect needs a `kind` and a `class` from 0 to 4.");
  }
  const identity = { kind: effect.kind, class: effect.class, payloadDigest: digestOf(payload ?? null) };
  return { ...identity, revision: digestOf({ ...identity, task, binding, maxRisk }) };
}

/** Decides whether one exact revision of an effect may happen. */
export function createEffectBroker(options: EffectBrokerOptions = {}): EffectBroker {
  const { effectMaxRisk } = resolveSettings(options.settings);
  const { sensor = createSensorBank(options), shared = memoryValues() } = options;

  async function decideGiven(request: EffectRequest, subject: Subject, signal?: AbortSignal): Promise<EffectResult> {
    const { guardsPassed: _passed, binding: _binding, decisions = [], person, ...frame } = request;
    const earlier = decisions.filter((one) => one.kind === subject.kind && one.payloadDigest === subject.payloadDigest);
    const denial = earlier.find(({ outcome }) => outcome === "deny");
    if (denial) return resultOf(denial);
    if (person === "deny") return denied(subject, "A person denied the effect.", { by: "person" });

    const live = earlier.findLast((one) => one.revision === subject.revision && isLive(one));
    if (live && sensor.health() === "healthy") {
      if (live.outcome === "allow" || person !== "allow") return resultOf(live);
      return cleared(subject, true, { reading: live.reading, decidedAt: live.decidedAt });
    }

    const reading = await sensor.observe(frame, { speed: "slow", signal });
    if (reading.status !== "observed") return unavailable(`${reading.reason} Nothing was decided; try again.`);
    const cut = reading.budget.cut.filter((part) => !BACKGROUND.includes(part));
    if (cut.length > 0) {
      return unavailable(`The sensors saw only part of its ${cut.join(" and ")}. Send less, or raise evidenceBytes.`);
    }
    const objections = objectionsTo(reading, effectMaxRisk);
    if (objections.length === 0) return cleared(subject, person === "allow", { reading });
    return denied(subject, `The sensors deny the effect: ${objections.join("; ")}.`, { by: "sensors", reading });
  }

  /** Stores the latest decision on a payload. A deny is never replaced, even one that another process just stored. */
  async function decideStored(request: EffectRequest, subject: Subject, signal?: AbortSignal): Promise<EffectResult> {
    const key = `effect:${digestOf([subject.kind, subject.payloadDigest])}`;
    const stored = (await shared.readValue(key)) as EffectDecision | undefined;
    const result = await decideGiven({ ...request, decisions: stored ? [stored] : [] }, subject, signal);
    const { decision } = result;
    if (!decision) return result;
    const kept = (await shared.updateValue(key, (current) =>
      (current as EffectDecision | undefined)?.outcome === "deny" ? (current as Json) : structuredClone(decision),
    )) as EffectDecision;
    return kept.outcome === decision.outcome ? result : resultOf(kept);
  }

  return {
    async decide(request, { signal } = {}) {
      const subject = subjectOf(request, effectMaxRisk);
      // Not recorded: guards read the context too, and may pass the same payload later.
      if (request.guardsPassed !== true) return { outcome: "deny", reason: "The effect's own guards refuse it." };
      if (!needsSensors(subject)) {
        if (request.person === "deny") return { outcome: "deny", reason: "A person denied the effect." };
        const reason = "Up to class 2, an effect's guards are enough.";
        return decided(subject, { outcome: "allow", by: "guards", reason });
      }
      return (request.decisions ? decideGiven : decideStored)(request, subject, signal).catch((error: unknown) =>
        unavailable(`Its sensor or store failed: ${describeFault(error)}.`),
      );
    },
  };
}
