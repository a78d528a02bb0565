import type { Json, StatePath, Transition } from "@rsa/schemas";
import type { Branch } from "../model/chart.ts";
import type { Rules } from "./runtime.ts";

/** Substates of a leaf that waits for actors. Each deciding actor has one more. */
export const IDLE = "idle";
export const RUNNING = "running";

/** The runtime's own events. No signal can start with `#`. */
export const BYPASS = "#bypass";
export const PREEMPT = "#preempt";

export type ActionName =
  | "commit"
  | "setContext"
  | "emitSignal"
  | "hold"
  | "release"
  | "keepChanges"
  | "recordVerdict"
  | "defer"
  | "resumeDeferred"
  | "reportOutcome";

export type GuardName =
  "accepted" | "notSentBy" | "raisedByHook" | "holdsHookSignal" | "modulePassed" | "ruled" | "allowed";

export type Ref<Name extends string> = Name | { type: Name; params: Json };

/** What taking an edge means for the run. The engine reads it; the printer leaves it out. */
export type Meaning =
  | { kind: "move"; to: StatePath; transition?: Transition; branch?: Branch }
  | { kind: "wait" | "defer" | "outcome" }
  | { kind: "refuse"; because: "origin" | "busy" | "checks"; origin?: string };

export interface Edge {
  target?: string;
  /** A `GuardName`, or the name of a `Check`. */
  guard?: Ref<string>;
  actions?: Ref<ActionName>[];
  description?: string;
  meta: Meaning;
}

export type DecidingActor = "guardModule" | "judge" | "effectBroker";

export type Invocation = { leaf: StatePath; onDone: Edge[]; onError: Edge[] } & (
  | { src: DecidingActor; transition: Transition }
  | { src: "runtimeAction" }
);

/** An XState state node, as data. */
export interface NodeConfig {
  description?: string;
  tags?: ("deciding" | "running" | "finished")[];
  entry?: Ref<ActionName>[];
  exit?: Ref<ActionName>[];
  invoke?: Invocation;
  on?: Record<string, Edge[]>;
  initial?: string;
  states?: Record<string, NodeConfig>;
}

/** A named guard that holds one transition's synchronous checks. */
export interface Check {
  transition: Transition;
  /** What the guard sees as `event.state`. */
  leaf: StatePath;
  /** A judgment's preconditions come after the guard module, where there is one. */
  afterModule: boolean;
}

export interface LoweredMachine {
  id: string;
  rules: Rules;
  initial: string;
  states: Record<string, NodeConfig>;
  checks: Map<string, Check>;
}

/** Ends a cycle of hooks in an app with an error. Far above what the longest allowed chain takes. */
export const MAX_MICROSTEPS = 10_000;
