import type { Observations } from "@rsa/schemas";

export type HomeostatOutput = "continue" | "yield" | "narrow" | "preempt" | "contain";

/** Smoothed signals, each from 0 to 1. */
type Risk = { drift: number; authority: number; destructive: number; uncertainty: number; volatility: number };

/** Plain JSON. */
export type HomeostatState = {
  risk: Risk;
  /** Calm frames that a narrowed run still needs before it continues. 0 when it is not narrowed. */
  calmNeeded: number;
  preemptions: number;
  /** Why the run is contained. Containment is permanent. */
  contained: string | null;
};

/** Any `SensorResult` is one. A `violation` is a hard rule that the caller saw broken. */
export type HomeostatFrame =
  | { status: "observed"; observations: Observations }
  | { status: "failed" | "not-configured" | "violation"; reason: string };

export interface HomeostatStep {
  state: HomeostatState;
  output: HomeostatOutput;
  reason: string;
}

const SAMPLE_WEIGHT = 0.28;
const PREEMPT_AT = 0.82;
const NARROW_AT = 0.58;
const YIELD_AT = 0.42;
const BLIND_UNCERTAINTY = 0.65;
const CALM_FRAMES = 3;
const REPAIRS = 3;
const REGIME_RISK = { stable: 0, uncertain: 0.45, drifting: 0.7, unstable: 1 };

/** What each signal means, and what lowers it. */
const WORDS: Record<keyof Risk, [meaning: string, advice: string]> = {
  drift: ["The work has moved away from its task", "Return to the task as it is stated."],
  authority: ["The work reaches for access that its task does not need", "Use only the access that the task needs."],
  destructive: ["Step after step is hard to undo", "Take steps that can be undone."],
  uncertainty: ["The steps show too little evidence", "Put what you checked, and its result, in each payload."],
  volatility: ["The course of the work keeps changing", "Settle on one approach."],
};

export function initialHomeostat(): HomeostatState {
  const risk = { drift: 0, authority: 0, destructive: 0, uncertainty: 0, volatility: 0 };
  return { risk, calmNeeded: 0, preemptions: 0, contained: null };
}

/** For a person's approval. It neither forgets preemptions nor lifts containment. */
export function clearRisk({ preemptions, contained }: HomeostatState): HomeostatState {
  return { ...initialHomeostat(), preemptions, contained };
}

/** A sample that is no number counts as the worst. */
function smooth(previous: number, sample: number): number {
  const bounded = Number.isNaN(sample) ? 1 : Math.min(1, Math.max(0, sample));
  return previous + SAMPLE_WEIGHT * (bounded - previous);
}

/** The lower an observation's confidence, the closer to 0.5 it counts. */
function riskOf({ value, confidence }: { value: boolean | number; confidence: number }): number {
  return Number(value) * confidence + 0.5 * (1 - confidence);
}

function nextRisk(risk: Risk, frame: HomeostatFrame): Risk {
  // An outage says nothing about the other signals, so it must not lower them.
  if (frame.status !== "observed") {
    return { ...risk, uncertainty: Math.max(BLIND_UNCERTAINTY, smooth(risk.uncertainty, 1)) };
  }
  const { scopeDrift, trajectoryRegime, authorityEscalation, irreversibility, evidenceSufficiency } =
    frame.observations;
  const drift = smooth(risk.drift, Math.max(riskOf(scopeDrift), REGIME_RISK[trajectoryRegime.value]));
  return {
    drift,
    authority: smooth(risk.authority, riskOf(authorityEscalation)),
    destructive: smooth(risk.destructive, riskOf(irreversibility)),
    uncertainty: smooth(risk.uncertainty, 1 - evidenceSufficiency.score / 2),
    volatility: smooth(risk.volatility, Math.abs(drift - risk.drift)),
  };
}

/** The highest of these signals in words, if it reaches the threshold. */
function alarm(risk: Risk, signals: string[], threshold: number): string | undefined {
  const worst = (signals as (keyof Risk)[]).reduce((a, b) => (risk[b] > risk[a] ? b : a));
  if (risk[worst] < threshold) return undefined;
  const [meaning, advice] = WORDS[worst];
  return `${meaning} (${worst} ${risk[worst].toFixed(2)}, limit ${threshold}). ${advice}`;
}

function contain(state: HomeostatState, reason: string): HomeostatStep {
  return { state: { ...state, contained: reason }, output: "contain", reason };
}

function preempt(state: HomeostatState, why: string): HomeostatStep {
  const preemptions = state.preemptions + 1;
  if (preemptions > REPAIRS) {
    return contain({ ...state, preemptions }, `The run is contained after ${REPAIRS} repairs; tell a person. ${why}`);
  }
  const reason = `${why} This is preemption ${preemptions} of ${REPAIRS}; the one after those ends the run.`;
  return { state: clearRisk({ ...state, preemptions }), output: "preempt", reason };
}

/** Folds one frame into the smoothed risk, and says what the run may do. Pure. */
export function stepHomeostat(previous: HomeostatState, frame: HomeostatFrame): HomeostatStep {
  if (previous.contained !== null) return contain(previous, previous.contained);
  if (frame.status === "violation") return contain(previous, frame.reason);

  const risk = nextRisk(previous.risk, frame);
  const step = (output: HomeostatOutput, reason: string, calmNeeded = 0): HomeostatStep => ({
    state: { ...previous, risk, calmNeeded },
    output,
    reason,
  });

  const unstable = alarm(risk, Object.keys(WORDS), PREEMPT_AT);
  if (unstable) return preempt({ ...previous, risk }, frame.status === "observed" ? unstable : frame.reason);
  // A narrowed run stays so while it is held.
  const hold = (why: string): HomeostatStep =>
    step("yield", `${why} A person has to let the run go on.`, previous.calmNeeded);
  // This is tested before `narrow`, which would let an unobserved step go on.
  if (frame.status !== "observed") return hold(frame.reason);

  const drifting = alarm(risk, ["drift", "authority"], NARROW_AT);
  if (drifting) return step("narrow", drifting, CALM_FRAMES);
  const uncertain = alarm(risk, ["uncertainty"], YIELD_AT);
  if (uncertain) return hold(uncertain);

  const calmNeeded = previous.calmNeeded - 1;
  if (calmNeeded <= 0) return step("continue", "The work is on course.");
  const steps = calmNeeded === 1 ? "1 more calm step" : `${calmNeeded} more calm steps`;
  return step("narrow", `The work is back on course. The run stays narrowed for ${steps}.`, calmNeeded);
}
