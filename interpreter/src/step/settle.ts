// To settle is to answer the machine's gates, one after another, until it comes to rest or reaches a runtime action.
import type { ActorAnswer, Engine, GateRequest, Move, Position, Step, TraceEntry } from "@rsa/compiler/machine";
import { LIMITS } from "@rsa/schemas";
import type { Baselines } from "../history/events.ts";

/** What the machine did, from one cause until it settled. */
export interface Settled {
  trace: TraceEntry[];
  /** Where the machine came to rest. It is absent if the step was undone, or a gate is still unanswered. */
  rest?: Position;
  /** The gate that the caller could not answer. The trace ends there. */
  unanswered?: GateRequest;
  /** The baselines that each move took for file gates. */
  baselines?: Map<Move, Baselines>;
  /** Set if all that followed the first signal was undone. The trace then ends with that signal's refusal. */
  undone?: {
    by?: "baseline" | "runaway";
    reason: string;
    /** What gates answered meanwhile. A replay needs these to come to the same refusal. */
    answers: AnswerEntry[];
  };
}

export type AnswerEntry = Extract<TraceEntry, { kind: "answer" }>;

/** Returns a gate's answer, or undefined to stop at that gate. */
export type AnswerGate = (request: GateRequest) => Promise<ActorAnswer | undefined>;

/** Takes the baselines of file gates, before any gate is asked that may need one or change a file. */
export interface BaselineTaker {
  /** Returns the reason if a baseline could not be taken. */
  follow(trace: TraceEntry[]): Promise<string | undefined>;
  taken: Map<Move, Baselines>;
}

/** Stored histories hold this sentence, and a replay knows such a refusal of an earlier release by it. */
export const RUNAWAY = `Hooks emitted more than ${LIMITS.hookSignalsInARow} signals in a row.`;

export async function settle(engine: Engine, first: Step, answer: AnswerGate, taker?: BaselineTaker): Promise<Settled> {
  let step = first;
  const trace = [...step.trace];
  while (!step.runaway) {
    const noBaseline = await taker?.follow(step.trace);
    if (noBaseline !== undefined) return undo(trace, noBaseline, "baseline");
    if (!step.waitingFor?.transition) return { trace, baselines: taker?.taken, rest: step.position };
    const given = await answer(step.waitingFor);
    if (!given) return { trace, unanswered: step.waitingFor };
    step = engine.answer(step, given);
    trace.push(...step.trace);
  }
  return undo(trace, `${RUNAWAY} A check of the skill shows the cycle.`, "runaway");
}

/** Returns the step with its first signal refused, and all that followed from it undone. */
export function undo(trace: TraceEntry[], reason: string, by?: "baseline" | "runaway"): Settled {
  const end = trace.findIndex((entry) => entry.kind === "signal") + 1;
  const { leaf, signal } = trace[end - 1] as Extract<TraceEntry, { kind: "signal" }>;
  const answers = trace.slice(end).filter((entry) => entry.kind === "answer");
  return {
    trace: [...trace.slice(0, end), { kind: "refusal", leaf, signal, reason }],
    undone: { by, reason, answers },
  };
}
