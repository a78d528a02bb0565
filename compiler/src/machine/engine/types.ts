import type { JsonObject, StatePath, Transition } from "@rsa/schemas";
import type { CallResult } from "../actors/call.ts";
import type { ActorAnswer, ActorRequest } from "../actors/kinds.ts";
import type { Branch, Origin } from "../model/chart.ts";

/** Where a run stands between calls. */
export interface Position {
  /** The active leaf. */
  state: StatePath;
  context: JsonObject;
  /** The leaf's runtime action has yet to run. */
  actionDue?: boolean;
  /** The leaf at which each state with history was last left. */
  history?: Record<StatePath, StatePath>;
}

export interface Signal {
  /** A signal's name, or `#bypass` or `#preempt` for the runtime's own two edges. */
  type: string;
  /** The id of the event that records it, where that is known beforehand. */
  id?: string;
  payload?: JsonObject;
  /** Absent for an ordinary caller. */
  origin?: Origin | "hook";
  /** Context that a human gate's answer sets. Guards see it. */
  answer?: JsonObject;
}

export interface Move {
  kind: "move";
  signal: string;
  from: StatePath;
  to: StatePath;
  /** Absent for a bypass or a preemption. */
  transition?: Transition;
  branch?: Branch;
  /** Every context value that changed, hooks included. */
  updates: JsonObject;
  removed: string[];
  /** The whole of `Position.history`, where the move changed it. */
  history?: Position["history"];
  /** The times of the deadlines of the states that it entered. */
  deadlines?: DeadlineTimes;
}

/** In milliseconds since 1970, by the `id` of each deadline. */
export type DeadlineTimes = Record<string, number>;

/** What happened, in order. `leaf` is the active leaf at that moment. */
export type TraceEntry =
  /** The machine takes up a signal: the one that was sent, a hook's, or a runtime action's outcome. */
  | { kind: "signal"; leaf: StatePath; signal: Signal }
  /** The synchronous checks of one transition: its contract, its guard, its judgment's preconditions. */
  | { kind: "check"; leaf: StatePath; transition: Transition; passed: boolean; reason?: string }
  | { kind: "answer"; leaf: StatePath; request: ActorRequest; answer: ActorAnswer }
  | Move
  /** The signal last taken up led to no move. */
  | { kind: "refusal"; leaf: StatePath; signal: Signal; reason: string };

/** The machine at rest, or waiting for an actor. Immutable, so a search may answer one step in several ways. */
export interface Step {
  position: Position;
  /** What happened since the step before. */
  trace: TraceEntry[];
  waitingFor?: ActorRequest;
  /** Hooks emitted too many signals in a row. The whole signal counts as refused, and `position` means nothing. */
  runaway?: boolean;
}

/** Steps a model's XState machine without side effects. Whoever drives it answers for the actors. */
export interface Engine {
  /** Throws an `RsaError` if `input` is not what the skill takes. */
  start(input?: JsonObject): Step;
  /** The step at a position. It waits for the runtime action if that is due. */
  restore(position: Position): Step;
  send(step: Step, signal: Signal): Step;
  answer(step: Step, answer: ActorAnswer): Step;
  /** Gives a leaf that rests at its call the outcome. The trace begins with the signal that this sends. */
  endCall(step: Step, result: CallResult): Step;
}
