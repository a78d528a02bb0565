import type { ActorAnswer, GateRequest } from "@rsa/compiler/actors/kinds";
import type { Engine, Step, TraceEntry } from "@rsa/compiler/engine/types";
import { LIMITS } from "@rsa/schemas";

export interface Settled {
  trace: TraceEntry[];
  actionDue: boolean;
  /** Hooks emitted without end. The trace then holds only the signal and its refusal. */
  runaway: boolean;
}

export const RUNAWAY = `Hooks emitted more than ${LIMITS.hookSignalsInARow} signals in a row. \`rsa-compile --check\` shows the cycle.`;

/** Answers for the machine's actors until it is at rest, or has reached a runtime action. */
export async function settle(
  engine: Engine,
  first: Step,
  decide: (request: GateRequest) => Promise<ActorAnswer>,
): Promise<Settled> {
  let step = first;
  const trace = [...step.trace];
  while (step.waitingFor?.transition) {
    step = engine.answer(step, await decide(step.waitingFor));
    trace.push(...step.trace);
  }
  if (!step.runaway) return { trace, actionDue: step.waitingFor !== undefined, runaway: false };

  const index = trace.findIndex((entry) => entry.kind === "signal");
  const { leaf, signal } = trace[index] as Extract<TraceEntry, { kind: "signal" }>;
  const refusal: TraceEntry = { kind: "refusal", leaf, signal, reason: RUNAWAY };
  return { trace: [...trace.slice(0, index + 1), refusal], actionDue: false, runaway: true };
}
