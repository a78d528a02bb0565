import type { Json, JsonObject, LedgerEvent, Remark, StatePath, Wait } from "@rsa/schemas";
import type { SkillStats } from "../../operations/stats/types.ts";
import type { Play, RunsRequest, Scenario, SceneRequest } from "./requests.ts";

// What the page and the server say to each other. The server keeps no session: each request holds all it needs.

export type { Play, RunsRequest, Scenario, SceneRequest };
export type Scope = NonNullable<SceneRequest["scope"]>;

export interface Overview {
  skills: { name: string; hasFolder: boolean }[];
  /** What the command line named. */
  skill?: string;
  job?: string;
}

export interface RunEntry {
  skill: string;
  id: string;
  state: StatePath;
  seq: number;
  done: boolean;
  archived: boolean;
  waitingFor: Wait[];
  /** Only in a list of runs. */
  active?: boolean;
  createdAt?: string;
}

export interface Family {
  parent?: RunEntry;
  /** The first few of `total`. */
  children: RunEntry[];
  total: number;
  finished: number;
}

export interface Picture {
  /** What Mermaid drew, without its outer `<svg>`. */
  markup: string;
  width: number;
  height: number;
  /** The `data-id`s that get each mark. */
  marks: Record<string, string[]>;
}

/** A transition that is open, or one of the runtime's own two edges. */
export interface WayOut {
  signal: string;
  conditions: string[];
  inheritedFrom?: StatePath;
  /** `to` is a leaf, and `outcome` that of the judgment which leads there. */
  targets: { to: StatePath; outcome: string; look?: string }[];
}

export interface Nearby {
  came?: { from: StatePath; by: string };
  /** What sets the active state apart. */
  notes: string[];
  ways: WayOut[];
}

export interface Drawing {
  nearby: Nearby;
  /** Whether the whole chart is small enough for Mermaid. */
  fitsWhole: boolean;
  whole?: Picture;
}

export interface Measured {
  stats: SkillStats;
  /** Of the definition that the newest run has. */
  picture?: Picture & { states: { path: StatePath; id: string }[] };
}

export type Tone = "good" | "bad" | "doubt" | "move" | "plain";

/** One step in the account of a signal. */
export interface Finding {
  seq: number;
  tone: Tone;
  title: string;
  /** The guard or criterion, as written. */
  subject?: string;
  reason?: string;
  confidence?: number;
  /** What a failed action printed. */
  output?: string;
}

export interface RiskFrame {
  seq: number;
  risk: Record<string, number>;
  output: string;
  reason: string;
}

export interface Scene {
  at: number;
  total: number;
  state: StatePath;
  done: boolean;
  prompt: string;
  tools: string[];
  context: JsonObject;
  /** Keys outside the active `context_scope`, and keys that the last turn changed. */
  hidden: string[];
  changed: string[];
  /** The context keys that are variables, each with its rule in words. */
  variables: { name: string; rule: string }[];
  /** The leaf at which each state with history was last left. */
  history: Record<StatePath, StatePath>;
  timers: { signal: string; due: string }[];
  /** Whether the run has a parent, or has started a child. */
  hasFamily: boolean;
  notices: string[];
  gate?: { prompt?: string };
  /** `leadsTo` are the targets, by their last names. */
  signals: { name: string; contract: string; leadsTo: string[] }[];
  drawing: Drawing;
  findings: Finding[];
  /** The events around `at`. */
  ledger: { seq: number; type: string; tone: Tone; summary: string }[];
  event: LedgerEvent;
  risk: RiskFrame[];
  /** Only in a simulation. */
  controls?: Controls;
}

export interface Sendable {
  signal: string;
  /** One for each transition that the signal may take. `passes` is false where none was found for this context. */
  suggestions: { leadsTo: string; payload: Json; passes: boolean }[];
  needsPerson: boolean;
  /** At a human gate, the options that may go with this signal. */
  choices?: string[];
}

export interface Question {
  title: string;
  subjects: string[];
  /** What a pass takes. */
  needs?: string;
  /** An example of the value that a success gives, as JSON. */
  value?: string;
  outcomes: { label: string; tone: Tone; consequence: string }[];
}

export interface Controls {
  /** The start context, as it was typed or made up. */
  input: string;
  /** Those of the scenario that were made, each with what it met. */
  plays: Play[];
  /** Why the next was not, after an edit of the skill. */
  misfit?: string;
  /** An actor is waiting for its outcome, and nothing can be sent. */
  question?: Question;
  sendable: Sendable[];
  /** While a call waits: each way in which its children can end. A payload is that of an `ends` play. */
  endings: { label: string; leadsTo: string[]; about: string; suggestions: Sendable["suggestions"] }[];
  /** The running timers, each with the time that it has left. */
  waits: { signal: string; delay: string }[];
  interrupts: { kind: "bypass" | "preempt"; to: StatePath }[];
}

/** By the path under `/api/`. */
export interface Api {
  overview: { request: object; reply: Overview };
  /** `revision` changes when the skill's files do. */
  skill: { request: { skill: string }; reply: { revision: string; builds: boolean; remarks: Remark[] } };
  /** The first few of those that match, newest first. */
  runs: { request: RunsRequest; reply: { runs: RunEntry[]; matching: number } };
  /** Without an id, the active run, else the newest. `forPerson` counts all of the skill's runs that wait for one. */
  run: { request: { skill: string; id?: string }; reply: { run?: RunEntry; forPerson: number } };
  family: { request: { skill: string; id: string }; reply: Family };
  stats: { request: { skill: string }; reply: Measured };
  /** Adds the simulation to the skill's `skill.test.yaml`. */
  save: {
    request: { skill: string; name: string; scenario: Scenario };
    reply: { file: string; steps: number; cutShort?: string };
  };
  scene: { request: SceneRequest; reply: Scene };
}
