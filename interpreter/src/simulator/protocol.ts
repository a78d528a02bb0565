import type { JsonObject, LedgerEvent, Remark, StatePath } from "@rsa/schemas";
import type { Play, Scenario, SceneRequest } from "./requests.ts";

// What the page and the server say to each other. The server keeps no session: each request holds all it needs.

export type { Play, Scenario, SceneRequest };
export type Scope = NonNullable<SceneRequest["scope"]>;

export interface Overview {
  skills: { name: string; hasFolder: boolean }[];
  /** What the command line named. */
  skill?: string;
  job?: string;
}

export interface RunEntry {
  id: string;
  state: StatePath;
  seq: number;
  active: boolean;
  archived: boolean;
}

export interface Drawing {
  /** What Mermaid drew, without its outer `<svg>`. */
  markup: string;
  width: number;
  height: number;
  scope: Scope;
  /** Whether the whole chart is small enough for Mermaid. */
  fitsWhole: boolean;
  /** The `data-id`s to mark. */
  marks: Record<"leaf" | "active" | "visited" | "open" | "last", string[]>;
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
  notices: string[];
  gate?: { prompt?: string };
  signals: { name: string; contract: string }[];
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
  suggestions: { leadsTo: string; payload: JsonObject; passes: boolean }[];
  needsPerson: boolean;
  /** At a human gate, the options that may go with this signal. */
  choices?: string[];
}

export interface Question {
  title: string;
  subjects: string[];
  /** What a pass takes. */
  needs?: string;
  outcomes: { label: string; tone: Tone; consequence: string }[];
}

export interface Controls {
  /** How many of the script's plays were made. After an edit of the skill the rest may no longer fit. */
  played: number;
  /** An actor is waiting for its outcome, and nothing can be sent. */
  question?: Question;
  sendable: Sendable[];
  interrupts: { kind: "bypass" | "preempt"; to: StatePath }[];
}

/** By the path under `/api/`. */
export interface Api {
  overview: { request: object; reply: Overview };
  /** `revision` changes when the skill's files do. */
  skill: { request: { skill: string }; reply: { revision: string; builds: boolean; remarks: Remark[] } };
  /** Newest first. */
  runs: { request: { skill: string }; reply: RunEntry[] };
  scene: { request: SceneRequest; reply: Scene };
}
