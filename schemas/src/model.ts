import type { Expression } from "./expression.ts";
import type { Json, JsonObject, JsonType } from "./json.ts";
import type { Judgment } from "./judgment.ts";

/** A state's dotted path from the root. */
export type StatePath = string;

/** A JSON Pointer into the manifest, from which a diagnostic finds its line. */
export type Pointer = string;

/**
 * A skill with every default applied, every target resolved, every guard parsed and every template read.
 * It is plain JSON. Runs store it, so a change of its shape needs a new `format`, and an upgrade for reading the old one.
 */
export interface Model {
  format: 3;
  name: string;
  description?: string;
  version?: string;
  /** It is only called or extended, and no host is offered it. */
  internal?: true;
  /** The skills that it extends, the nearest first, named as in `Call.skill`. A file that it lacks is looked for there. */
  bases?: string[];
  initial: StatePath;
  /** In the manifest's order, each parent before its children. */
  states: State[];
  /** The finished leaves that are a success, where the manifest names them. `Chart.successes` applies the default. */
  succeedsIn?: StatePath[];
  contextKeys: string[];
  defaultContext: JsonObject;
  contextSchema: Record<string, ContextField>;
  variables?: Record<string, Variable>;
  /** No caller may send `contextUpdates`. */
  closedContext?: true;
  /** Its project's commands and paths are those of the base's settings, and not of the working files. */
  settingsFromBase?: true;
  /** Any caller may set the keys that hold a person's answer. Only a model upgraded from format 1 has this. */
  openAnswers?: true;
  strict: boolean;
  projections: Projection[];
  invariants: Invariant[];
  assertions?: Assertion[];
  requirements: { minRuntimeVersion?: string; capabilities: string[] };
  declaresEvidence: boolean;
  /** Where it is absent, runs take values only inline. */
  evidence?: EvidenceSlot[];
  supervision?: Supervision;
  /** The skills that its states call, by the folder that `Call.skill` names. Callers of one skill share one object. */
  children?: Record<string, Model>;
  /** The manifest as written. Kept only where a prompt reads `manifest`. */
  manifest?: JsonObject;
}

export type MediaType = "text/plain" | "text/markdown" | "application/json";

/** A place that may hold a reference to evidence: in a signal's payload or, without `signal`, in the context. */
export interface EvidenceSlot {
  signal?: string;
  pointer: Pointer;
  mediaType: MediaType;
  /** A value here must be a reference, and a signal must bring one. */
  required?: true;
}

export interface ContextField {
  type?: string;
  nullable?: boolean;
  description?: string;
}

export interface State {
  path: StatePath;
  name: string;
  at: Pointer;
  parent?: StatePath;
  /** The child that entry goes to. A state without one is a leaf. */
  initial?: StatePath;
  /** Whether a run is done in this leaf, where the manifest says so. */
  final?: boolean;
  description?: string;
  /** This state's own prompt template, declared or found by convention, without front matter. */
  prompt?: string;
  tools: string[];
  contextScope?: string[];
  modelHint?: JsonObject;
  /** In the order in which they are tried. */
  transitions: Transition[];
  onEnter: Hook[];
  onExit: Hook[];
  humanGate?: HumanGate;
  action?: RuntimeAction;
  call?: Call;
  /** It is entered at the leaf where the run last left it. */
  history?: true;
  /** The shortest delay first. */
  timers?: Timer[];
  /** Timers whose time comes from the context, so that their order among the others is unknown. */
  deadlines?: Deadline[];
  /** As declared on this state. The nearest from leaf to root counts. */
  maxIdleTurns?: number;
  maxViewRefetches?: number;
  /** Only on leaves of a strict skill, and only where the target exists: the nearest declared, else the default. */
  bypassTarget?: StatePath;
}

export interface Hook {
  at: Pointer;
  setContext?: JsonObject;
  assign?: Assignments;
  emit?: string;
  label?: string;
}

export interface Transition {
  /** Also its identity within the model. */
  at: Pointer;
  from: StatePath;
  signal: string;
  /** Absent only where a judgment's routes name the targets. */
  target?: StatePath;
  description?: string;
  contract?: Contract;
  guard?: Expression;
  guardMessage?: string;
  sender?: SenderRule;
  /** All must hold. */
  files?: FileRule[];
  /** A path inside the skill folder, with forward slashes. */
  guardModule?: string;
  judgment?: JudgmentGate;
  assign?: Assignments;
  effect?: Effect;
  /** The folder of a child skill, relative to the workspace. */
  invoke?: string;
  /** Other leaves may send the signal, though it is an action's success. Only a model upgraded from format 1 has this. */
  openToSiblings?: true;
}

/** Who may not send a signal: anyone who has sent an accepted one in these states, or in those inside them. */
export interface SenderRule {
  not: StatePath[];
  /** Only work counts whose host names subagents. Where there is none, anyone may send the signal. */
  optional?: boolean;
}

/** The list of this name in the project's `rsa.config.json`. A run pins it when it starts. */
export interface ProjectList {
  use: string;
  default?: string[];
}

export type FileChange = "added" | "modified" | "removed";

/** Globs, relative to the workspace. Those with a leading `!` take matches away, wherever they stand. */
export type Globs = string[];

/** A value that an expression gives while a run goes on. As a path it is literal, and may be a list. */
export interface Computed {
  from: Expression;
}

/** Matches what any part matches. A `!` among the parts holds for all, and one in a project's list for that list. */
export interface JoinedPattern {
  parts: (string | ProjectList | Computed)[];
}

export type FilePattern = Globs | ProjectList | JoinedPattern;

/** What must hold of the files that differ from a baseline. */
export interface FileRule<Pattern = FilePattern> {
  changed?: Pattern;
  unchanged?: Pattern;
  only?: Pattern;
  kinds?: FileChange[];
  /** The state at whose latest entry the baseline was taken, or `#start` or `#base`. */
  since: StatePath;
}

export interface Contract {
  fields: Record<string, FieldRule>;
  /** `relationships` and `evidence_source`, as prose for the view. */
  notes: string[];
  refusalHint?: string;
}

export interface ValueRule {
  type: JsonType;
  /** The number is whole. */
  integer?: true;
  const?: Json;
  enum?: Json[];
  /** Inclusive: a number's value, or the length of a string or an array. */
  min?: number;
  max?: number;
  /** A regular expression that a string must match. */
  pattern?: string;
  items?: ValueRule;
  fields?: Record<string, FieldRule>;
  description?: string;
}

export interface FieldRule extends ValueRule {
  required: boolean;
}

/** A context key that only the skill writes. */
export interface Variable extends ValueRule {
  /** Absent only for an input that must be given. */
  initial?: Json;
  input?: true;
  output?: true;
}

/** `[variable, value]`. All are evaluated before any is stored. */
export type Assignments = [string, Expression][];

/** A judgment and what the machine does with each of its outcomes. */
export interface JudgmentGate {
  ask: Judgment;
  /** `[label, target]`, for a categorical judgment. */
  routes: [string, StatePath][];
  fallbackTarget?: StatePath;
  escalateTarget?: StatePath;
  recordAs?: string;
  /** Preconditions. A miss counts as a false guard. */
  requiredContextPaths: string[];
  /** By dotted path into the payload. */
  requiredPayload: Record<string, FieldRule>;
}

export interface Effect {
  kind: string;
  class: 0 | 1 | 2 | 3 | 4;
}

export interface HumanGate {
  type: "approval" | "choice" | "text" | "visual_review" | "form";
  prompt?: string;
  /** Otherwise the prompt is shown as written. */
  isTemplate?: true;
  options: string[];
  /** `[option, signal]` */
  signals: [string, string][];
  requirePerson: boolean;
  /** A person's yes here agrees to what the run's last `tests` action asked about. */
  approves?: "tests";
  tool?: string;
}

export interface RuntimeAction {
  task: ActionTask;
  onSuccess: string;
  onFailure: string;
  recordAs?: string;
  retry?: Retry;
  /** The signals that are taken before the action has ended. */
  cancelOn?: string[];
}

export interface Retry {
  /** The first counts too. */
  attempts: number;
  /** The first wait. Each later one is `factor` times the one before. */
  delayMs: number;
  factor: number;
  /** Over `error`. Where it holds, a failure is final. */
  unless?: Expression;
}

export interface Call {
  /** The child's folder, relative to this skill's, with forward slashes, or `rsa:NAME`. */
  skill: string;
  forEach?: Expression;
  input: Assignments;
  concurrency: number;
  /** Holds for each signal that is sent to a child. */
  sender?: SenderRule;
  /** Finished leaves of the child. */
  succeedsIn: StatePath[];
  onSuccess: string;
  onFailure: string;
  recordAs?: string;
}

export interface Timer {
  /** As written, such as `2d`. */
  delay: string;
  delayMs: number;
  signal: string;
}

export interface Deadline {
  at: Expression;
  signal: string;
}

/** A path inside the skill's folder, with forward slashes. */
export interface SkillFile {
  skillFile: string;
}

/** How a text becomes a result's `value`. `match` beside it is a regular expression that picks lines. */
export type ValueForm = "text" | "lines" | "json" | "yaml";

export type ActionTask =
  | {
      kind: "command";
      command: string | ProjectList | SkillFile;
      args: (string | Computed | SkillFile)[];
      timeoutMs: number;
      cwd?: string | Computed;
      /** Its standard output is the result's `value`, in this form. */
      stdout?: Exclude<ValueForm, "yaml">;
      match?: string;
      /** An expression reads the result's `output`, which is therefore not cut. */
      wholeOutput?: true;
      expectExit: "zero" | "nonzero" | number[];
    }
  | {
      kind: "tests";
      expect: "pass" | "failure";
      /** The baselines whose tests must still hold, or since which the failing test must be new. */
      since: string[];
      /** The context key of an earlier expected failure, whose tests must now pass. */
      fixes?: string;
      /** Gives a part of the name of an old test whose failure is expected. */
      named?: Expression;
      /** The project's commands that run before the tests, and after them, if it has them. */
      before: string[];
      checks: string[];
      timeoutMs: number;
    }
  | { kind: "function"; name: string; timeoutMs: number; returns?: ValueRule }
  | { kind: "read"; path: string | Computed; as: ValueForm; match?: string }
  | { kind: "path_exists"; path: string | Computed; type: "file" | "directory" | "any" }
  | { kind: "json_schema"; value: string; schema: JsonObject }
  | { kind: "expression"; expression: Expression };

export interface Projection {
  /** The template's path, for messages. */
  file: string;
  template: string;
  /** A template too. */
  output: string;
  triggerOn: string[];
}

export interface Invariant {
  at: Pointer;
  state: StatePath;
  /** A state, or with `bySignal` a signal. */
  onlyAfter: string;
  bySignal?: true;
  since?: StatePath;
}

/** An invariant of the form `always`. */
export interface Assertion {
  at: Pointer;
  state?: StatePath;
  always: Expression;
}

export interface Supervision {
  /** The context key that states the assignment. */
  task: string;
  narrowedTools: string[];
  preemptTarget: StatePath;
}
