import type { Assignments, Json, StatePath, Transition } from "@rsa/schemas";
import type { Branch } from "../model/chart.ts";
import type { Condition } from "./conditions.ts";
import type { MemoryRuntime } from "./memory-runtime.ts";
import type { Rules, Runtime } from "./runtime.ts";

/** Substates of a leaf that waits for actors. Each deciding actor has one more. */
export const IDLE = "idle";
export const RUNNING = "running";

/** The runtime's own events. No signal can start with `#`. */
export const BYPASS = "#bypass";
export const PREEMPT = "#preempt";

/** The engine reads the time of a `startDeadline`, and a generated machine has an action that waits in its place. */
export type ActionName = keyof Runtime["actions"] | keyof MemoryRuntime["actions"] | "startDeadline";

export type Ref<Name extends string> = Name | { type: Name; params: Json };
export type Action = Ref<ActionName>;

/** One `assign`. A transition's has the state that declares it, and what it sees as `event.state`. */
export interface Assignment {
  values: Assignments;
  state?: StatePath;
  leaf?: StatePath;
}

/** What taking an edge means for the run. The engine reads it; the printer leaves it out. */
export type Meaning =
  | ({ kind: "move" } & Heading)
  | { kind: "wait" | "defer" | "outcome" }
  | { kind: "refuse"; because: "origin" | "busy" | "checks" | "reserved"; origin?: string }
  /** The move's assignments fail. */
  | { kind: "refuse"; because: "assign"; origin?: undefined; heading: Heading };

export type Heading = { to: StatePath; transition?: Transition; branch?: Branch };

export interface Edge {
  target?: string;
  /** All must pass. Each is one of the runtime's guards, or the name of a `Check`. */
  guards?: Ref<string>[];
  actions?: Action[];
  description?: string;
  meta: Meaning;
}

export interface Invocation {
  /** The name of an actor kind. */
  src: string;
  leaf: StatePath;
  /** What the actor decides on. Absent where it does the leaf's own work. */
  transition?: Transition;
  /** The part of its input that the manifest fixes. */
  subject: object;
  /** In a generated machine: the action's input comes from `rules.attempted`. */
  isAttempted?: true;
  onDone: Edge[];
  onError: Edge[];
}

/** An XState state node, as data. */
export interface NodeConfig {
  type?: "final";
  description?: string;
  tags?: ("deciding" | "running" | "finished")[];
  entry?: Action[];
  exit?: Action[];
  invoke?: Invocation;
  on?: Record<string, Edge[]>;
  /** Only a generated machine keeps time. The engine is sent each timer's signal. */
  after?: Record<number, Edge[]>;
  initial?: string;
  states?: Record<string, NodeConfig>;
}

/** A named guard that holds one transition's synchronous checks. */
export interface Check {
  transition: Transition;
  /** What the guard sees as `event.state`. */
  leaf: StatePath;
  conditions: Condition[];
  /** A judgment's preconditions come after the guard module, where there is one. */
  afterModule: boolean;
}

export interface LoweredMachine {
  id: string;
  rules: Rules;
  runtime: Runtime;
  initial: string;
  states: Record<string, NodeConfig>;
  checks: Map<string, Check>;
  assignments: Map<string, Assignment>;
}

/** Ends a cycle of hooks in an app with an error. Far above what the longest allowed chain takes. */
export const MAX_MICROSTEPS = 10_000;
