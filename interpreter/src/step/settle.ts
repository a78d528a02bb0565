import type { ActorAnswer, Engine, GateRequest, Move, Position, Step, TraceEntry } from "@rsa/compiler/machine";
import { LIMITS } from "@rsa/schemas";
import type { Baselines } from "../history/events.ts";

export interface Settled {
  trace: TraceEntry[];
  actionDue: boolean;
  /** Hooks emitted without end. The trace then holds only the signal and its refusal. */
  runaway: boolean;
  /** Why a baseline could not be taken. The trace is then as after a runaway. */
  noBaseline?: string;
  baselines?: Map<Move, Baselines>;
  /** Where the machine came to rest, unless the step was undone. */
  rest?: Position;
}

/** Takes the baselines of file gates, before any actor is asked that may need one or change a file. */
export interface BaselineTaker {
  follow(trace: TraceEntry[]): Promise<string | undefined>;
  taken: Map<Move, Baselines>;
}

export const RUNAWAY = `Hooks emitted more than ${LIMITS.hookSignalsInARow} signals in a row. \`rsa-compile --check\` shows the cycle.`;

/** Answers for the machine's actors until it is at rest, or has reached a runtime action. */
export async function settle(
  engine: Engine,
  first: Step,
  decide: (request: GateRequest) => Promise<ActorAnswer>,
  taker?: BaselineTaker,
): Promise<Settled> {
  let step = first;
  const trace = [...step.trace];
  while (!step.runaway) {
    const noBaseline = await taker?.follow(step.trace);
    if (noBaseline !== undefined) return { ...refused(trace, noBaseline), runaway: false, noBaseline };
    if (!step.waitingFor?.transition) {
      const actionDue = step.waitingFor !== undefined;
      return { trace, actionDue, runaway: false, baselines: taker?.taken, rest: step.position };
    }
    step = engine.answer(step, await decide(step.waitingFor));
    trace.push(...step.trace);
  }
  return { ...refused(trace, RUNAWAY), runaway: true };
}

/** Undoes all that followed the first signal. */
export function refused(trace: TraceEntry[], reason: string): Pick<Settled, "trace" | "actionDue"> {
  const index = trace.findIndex((entry) => entry.kind === "signal");
  const { leaf, signal } = trace[index] as Extract<TraceEntry, { kind: "signal" }>;
  return { trace: [...trace.slice(0, index + 1), { kind: "refusal", leaf, signal, reason }], actionDue: false };
}
