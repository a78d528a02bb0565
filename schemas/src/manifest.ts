import type { Json, JsonObject, JsonType } from "./json.ts";
import type { Judgment } from "./judgment.ts";
import type { ActionTask, ContextField, Effect, FileRule, HumanGate, ValueRule } from "./model.ts";

/** A manifest that meets skill.schema.json, with unquoted text made text and empty values left out. */
export interface Manifest {
  name: string;
  description?: string;
  version?: string;
  schema_version?: string;
  internal?: boolean;
  paths?: Record<string, string | string[] | { add: string | string[] }>;
  module?: boolean;
  original?: ManifestOriginal;
  initial_state: string;
  states: Record<string, ManifestState>;
  context_keys?: string[];
  default_context?: JsonObject;
  context_schema?: Record<string, ContextField>;
  variables?: Record<string, ManifestRule & { initial?: Json; input?: boolean; output?: boolean }>;
  context_updates?: boolean;
  succeeds_in?: string[];
  settings_from?: "#base";
  strict_execution?: boolean;
  deliverable_projections?: { template: string; output: string; trigger_on?: string[] }[];
  runtime_requirements?: { min_runtime_version?: string; required_capabilities?: string[] };
  evidence?: JsonObject;
  invariants?: ManifestInvariant[];
  supervision?: { task: string; narrowed_tools?: string[]; preempt_target: string };
}

export interface ManifestOriginal {
  skill: string;
  rules?: { says: string; gate?: string; unenforced?: string }[];
}

export interface ManifestInvariant {
  state?: string;
  only_after?: string | { signal: string };
  since?: string;
  always?: string;
}

export interface ManifestState {
  description?: string;
  prompt_template?: string;
  quotes?: boolean | string[];
  tools?: string[];
  context_scope?: string[];
  model?: string | JsonObject;
  transitions?: Record<string, string | ManifestTransition | (string | ManifestTransition)[]>;
  substates?: Record<string, ManifestState>;
  initial_substate?: string;
  final?: boolean;
  on_enter?: ManifestHook[];
  on_exit?: ManifestHook[];
  human_gate?: ManifestHumanGate;
  runtime_action?: ManifestAction;
  call?: ManifestCall;
  history?: boolean;
  after?: ManifestTimer | ManifestTimer[];
  max_idle_turns?: number;
  max_view_refetches?: number;
  bypass_target?: string;
}

export type ManifestSender = { not?: string[]; optional?: boolean };

export interface ManifestCall {
  sender?: ManifestSender;
  skill: string;
  for_each?: string;
  input?: JsonObject;
  concurrency?: number;
  succeeds_in?: string[];
  record_as?: string;
  on_success: string;
  on_failure: string;
}

export interface ManifestRetry {
  attempts: number;
  delay?: string;
  factor?: number;
  unless?: string;
}

/** It has `delay` or `at`. */
export interface ManifestTimer {
  delay?: string;
  at?: string;
  signal: string;
}

export interface ManifestHook {
  set_context?: JsonObject;
  assign?: JsonObject;
  emit_signal?: string;
  action?: string;
}

export interface ManifestTransition {
  target?: string;
  description?: string;
  payload_contract?: ManifestContract;
  guard?: string;
  guard_message?: string;
  sender?: ManifestSender;
  files?: ManifestFileRule | ManifestFileRule[];
  guardFunction?: string;
  judgment?: ManifestJudgment;
  assign?: JsonObject;
  effect?: Effect;
  invoke?: string;
}

export type ManifestPatternPart = string | { use?: string; default?: string | string[]; from?: string };
export type ManifestPattern = ManifestPatternPart | (ManifestPatternPart | string[])[];
export type ManifestFileRule = Partial<FileRule<ManifestPattern>>;

export interface ManifestContract {
  fields: Record<string, ManifestField>;
  relationships?: string | string[];
  evidence_source?: string;
  refusal_hint?: string;
}

export interface ManifestRule extends Pick<ValueRule, "const" | "enum" | "min" | "max" | "pattern" | "description"> {
  type: JsonType | "integer";
  items?: ManifestRule;
  fields?: Record<string, ManifestField>;
}

export interface ManifestField extends ManifestRule {
  required?: boolean;
}

export interface ManifestQuestion {
  criterion?: string;
  rubric?: string | string[];
  min_score?: number;
}

export interface ManifestJudgment extends ManifestQuestion {
  type: Judgment["type"];
  criteria?: Record<string, ManifestQuestion>;
  script?: string;
  adapter_hint?: string;
  fallback_adapter?: string;
  fallback_target?: string;
  min_confidence?: number;
  min_probability?: number;
  escalate?: { min_probability: number; target: string };
  options?: string[];
  routes?: Record<string, string>;
  record_as?: string;
  timeout_ms?: number;
  total_timeout_ms?: number;
  retry_policy?: { max_attempts_per_adapter?: number };
  context_paths?: string[];
  diff?: boolean | { since?: string; paths?: ManifestPattern };
  optional?: boolean;
  include_payload?: boolean;
  payload_paths?: string[];
  required_context_paths?: string[];
  precondition?: { payload_schema?: Record<string, ManifestField> };
}

export interface ManifestHumanGate {
  type: HumanGate["type"];
  prompt?: string;
  options?: string[];
  signals?: Record<string, string>;
  require_person?: boolean;
  approves?: "tests";
  tool?: string;
}

export type ManifestAction = {
  on_success: string;
  on_failure: string;
  record_as?: string;
  retry?: ManifestRetry;
  cancel_on?: string[];
} & (
  | ManifestCommand
  | ManifestTests
  | { kind: "function"; name: string; timeout_ms: number; returns?: ManifestRule }
  | { kind: "read"; path: ManifestPath; as?: Task<"read">["as"]; match?: string }
  | { kind: "path_exists"; path: ManifestPath; type?: Task<"path_exists">["type"] }
  | Task<"json_schema">
  | { kind: "expression"; expression: string }
);

export type ManifestPath = string | { from: string };

/** It has `command` or `use`. */
export interface ManifestCommand {
  kind: "command";
  command?: string | { skill_file: string };
  use?: string;
  default?: string | string[];
  args?: (string | { from?: string; skill_file?: string })[];
  stdout?: Task<"command">["stdout"];
  match?: string;
  timeout_ms: number;
  cwd?: ManifestPath;
  expect_exit?: Task<"command">["expectExit"];
}

export interface ManifestTests {
  kind: "tests";
  expect?: Task<"tests">["expect"];
  since?: string | string[];
  fixes?: string;
  named?: string;
  before?: string[];
  checks?: string[];
  timeout_ms?: number;
}

type Task<Kind> = Extract<ActionTask, { kind: Kind }>;
