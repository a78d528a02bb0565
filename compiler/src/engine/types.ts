import type { ActionTask, Effect, JsonObject, JudgmentRequest, Ruling, StatePath, Transition } from "@rsa/schemas";
import type { Branch } from "../model/chart.ts";

/** Where a run stands between calls. */
export interface Position {
  /** The active leaf. */
  state: StatePath;
  context: JsonObject;
  /** The leaf's runtime action has yet to run. */
  actionDue?: boolean;
}

export interface Signal {
  /** A signal's name, or `#bypass` or `#preempt` for the runtime's own two edges. */
  type: string;
  payload?: JsonObject;
  /** Absent for an ordinary caller. */
  origin?: "person" | "hook" | "action";
  /** Context that a human gate's answer sets. Guards see it. */
  answer?: JsonObject;
}

/** What every actor that decides on a transition is told. */
export type Evidence = Omit<JudgmentRequest, "judgment">;

export interface ModuleVerdict {
  passed: boolean;
  reason?: string;
  /** What the module changed in the context. */
  updates?: JsonObject;
  removed?: string[];
}

export interface EffectVerdict {
  allowed: boolean;
  reason?: string;
}

export type ActionResult = JsonObject & { kind: ActionTask["kind"]; outcome: "success" | "failure" };

/** An actor that the machine has invoked and now waits for, with the actor's input. */
export type ActorCall =
  | { actor: "guardModule"; transition: Transition; input: Evidence & { module: string } }
  | { actor: "judge"; transition: Transition; input: JudgmentRequest }
  | { actor: "effectBroker"; transition: Transition; input: Evidence & { effect: Effect } }
  | { actor: "runtimeAction"; input: { task: ActionTask; context: JsonObject; state: StatePath } };

export type ActorOutput = ModuleVerdict | Ruling | EffectVerdict | ActionResult;

/** An error refuses the signal, or leaves a runtime action's state without an outcome. */
export type ActorAnswer = { output: ActorOutput } | { error: string };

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
}

/** What happened, in order. `leaf` is the active leaf at that moment. */
export type TraceEntry =
  /** The machine takes up a signal: the one that was sent, a hook's, or a runtime action's outcome. */
  | { kind: "signal"; leaf: StatePath; signal: Signal }
  /** The synchronous checks of one transition: its contract, its guard, its judgment's preconditions. */
  | { kind: "check"; leaf: StatePath; transition: Transition; passed: boolean; reason?: string }
  | { kind: "answer"; leaf: StatePath; call: ActorCall; answer: ActorAnswer }
  | Move
  /** The signal last taken up led to no move. */
  | { kind: "refusal"; leaf: StatePath; signal: Signal; reason: string };

/** The machine at rest, or waiting for an actor. Immutable, so a search may answer one step in several ways. */
export interface Step {
  position: Position;
  /** What happened since the step before. */
  trace: TraceEntry[];
  waitingFor?: ActorCall;
  /** Hooks emitted too many signals in a row. The whole signal counts as refused, and `position` means nothing. */
  runaway?: boolean;
}

/** Steps a model's XState machine without side effects. Whoever drives it answers for the actors. */
export interface Engine {
  /** Throws an `RsaError` if `input` sets a key that a `record_as` owns. */
  start(input?: JsonObject): Step;
  /** The step at a position. It waits for the runtime action if that is due. */
  restore(position: Position): Step;
  send(step: Step, signal: Signal): Step;
  answer(step: Step, answer: ActorAnswer): Step;
}
