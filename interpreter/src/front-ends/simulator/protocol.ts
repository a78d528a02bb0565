import type { Json, JsonObject, LedgerEvent, Remark, StatePath, Wait } from "@rsa/schemas";
import type { SkillStats } from "../../operations/stats/types.ts";
import type { ShownResult } from "../../performers/tests/shown-result.ts";
import type { WaitingRun } from "../waiting/types.ts";
import type { Counted, Play, RunsRequest, Scenario, SceneRequest } from "./requests.ts";

// What the page and the server say to each other. The server keeps no session: each request holds all it needs.

export type { Counted, Play, RunsRequest, Scenario, SceneRequest, WaitingRun };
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
  goal?: string;
  /** Supervision has contained it, or it is paused until someone resumes it. */
  stopped?: "contained" | "paused";
  /** Only in a list of runs. */
  active?: boolean;
  createdAt?: string;
}

/** `worktree` is set for a run that is stored in another worktree of the repository. */
export interface RunName {
  skill: string;
  id: string;
  worktree?: string;
}

export interface InboxList {
  /** `gist` is one line of what the run asks. */
  runs: (RunName & Pick<WaitingRun, "goal" | "since"> & { gist: string })[];
  /** How many more there are. */
  unlisted: number;
  unread: string[];
}

/** What a run has established so far. */
export interface Facts {
  goal?: string;
  startedBy?: string;
  base?: string;
  /** The last action that ran the tests, which began at the event `started`. */
  tests?: {
    started: number;
    tone: Tone;
    verdict: string;
    command?: string;
    passed: number;
    failed: { file: string; name: string }[];
    notes: string[];
  };
  /** The last ruling on each question about the diff, since the tests last ran. */
  reviews: { criterion: string; tone: Tone; verdict: string; reason: string }[];
  /** What people have answered, in sentences. */
  answers: string[];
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
  /** The guard as written, since `conditions` names only what a long one reads. */
  guard?: string;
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
  /** The commonest reasons of each refusal. */
  reasons: { state: StatePath; signal: string; reason: string; count: number }[];
  /** Of the definition that the newest run has. */
  picture?: Picture & { states: { path: StatePath; id: string }[] };
}

export type Tone = "good" | "bad" | "doubt" | "move" | "plain";

/** One step in the account of a signal. */
export interface Finding {
  seq: number;
  tone: Tone;
  title: string;
  /** The session, person or app that sent it. */
  who?: string;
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
  retry?: { attempt: number; attempts: number; due: string };
  /** Whether the run has a parent, or has started a child. */
  hasFamily: boolean;
  notices: string[];
  gate?: { prompt?: string };
  /** Set at the latest event of a stored run that waits for a person. */
  waiting?: WaitingRun;
  facts: Facts;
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
  /** Why the state's action or call is paused. */
  paused?: string;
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
  /** `revision` changes when the skill's files do, and when the checker is done with them. */
  skill: {
    request: { skill: string };
    reply: { revision: string; builds: boolean; isChecked: boolean; remarks: Remark[]; fault?: string };
  };
  /** How many runs of all skills wait for a person. */
  waiting: { request: object; reply: { count: number } };
  inbox: { request: { limit: number }; reply: InboxList };
  /** `change` says whether the run has a diff to show, and whether the person is asked about it. */
  question: {
    request: RunName;
    reply: { asked?: { waiting: WaitingRun; facts: Facts; change?: "in question" | "at hand" } };
  };
  /** The run's change, as the files are now. */
  diff: { request: RunName; reply: { diff: string } };
  /** The first few of the test results that match. They are kept with the logs, which may have been deleted. */
  tests: {
    request: RunName & { started: number; search: string };
    reply: { isKept: boolean; tests: ShownResult[]; matching: number };
  };
  /** The first few of those that match, newest first. */
  runs: { request: RunsRequest; reply: { runs: RunEntry[]; matching: number } };
  /** Without an id, the active run, else the newest.  */
  run: { request: { skill: string; id?: string }; reply: { run?: RunEntry } };
  family: { request: { skill: string; id: string }; reply: Family };
  stats: { request: { skill: string }; reply: Measured };
  /** Adds the simulation to the skill's `skill.test.yaml`. */
  save: {
    request: { skill: string; name: string; scenario: Scenario };
    reply: { file: string; steps: number; cutShort?: string };
  };
  scene: { request: SceneRequest; reply: Scene };
}
