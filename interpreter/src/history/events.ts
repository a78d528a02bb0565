import type { EffectResult } from "@rsa/adapters/effect-broker";
import type { HomeostatOutput, HomeostatState } from "@rsa/adapters/homeostat";
import type { ActionResult, AnswerPayloads, CallResult, ChildResult, Origin, Proposal } from "@rsa/compiler/machine";
import type {
  EventSource,
  EventType,
  FileChange,
  Globs,
  Json,
  JsonObject,
  LedgerEvent,
  Ruling,
  SensorResult,
  StatePath,
} from "@rsa/schemas";
import type { BaseChoice } from "../workspace/files/base.ts";
import type { Project } from "../workspace/project.ts";
import type { ParentCall } from "./call-progress.ts";

/** Something that only a person can settle. */
export type ApprovalRequest = { reason: string } & (
  | {
      kind: "judgment" | "effect";
      signal: string;
      payload: JsonObject;
      origin?: Origin;
      answer?: JsonObject;
      transition: string;
      /** The ruling that an effect's transition has passed already. */
      ruling?: Ruling;
    }
  | { kind: "hold" }
);

export interface Supervised {
  homeostat: HomeostatState;
  output: HomeostatOutput;
  reason: string;
  /** How many frames the sensors have seen. An effect's allow lasts only until the next. */
  frames: number;
}

/** What a step that enters states notes of the files. */
export interface Baselines {
  /** The id of each, by the `since` that names it. */
  baselines: Record<StatePath, string>;
  /** The skill's `unchanged` patterns that matched no file then. */
  unmatched: Globs[];
}

export type RunFiles = Baselines & {
  /** Those of the deliverables, which file gates leave out. */
  outputs: string[];
  /** Only a run that uses the base, or whose children do, has one. */
  base?: BaseChoice;
  /** For the first view: the base's name, and that of a given one which needs a person's yes. */
  baseAtStart?: { name: string; unagreed?: string };
};

/** `state` is the one that declares it, and `due` is in ISO 8601. A deadline from the context has its expression in `at`. */
export type StartedTimer = {
  state: StatePath;
  signal: string;
  due: string;
  at?: string;
  /** Set for a deadline that had passed when its state was entered. */
  passed?: boolean;
};

/** `actor` is set where one was asked, and `guard` is then its question. */
type Checked = { target?: StatePath; handledAt: StatePath; actor?: string; guard?: string; error?: string };
type Hook = { state: StatePath; signalEmitted?: string; action?: string };
type ChildEnd = { skill: string; child_run_id: string; error?: string };
export type ContextPatch = { contextUpdates?: JsonObject; contextRemoved?: string[] };

/** What each type of event holds. This is a stored format. */
export interface Payloads {
  SKILL_INITIALIZED: {
    skill: string;
    initial_state: StatePath;
    context: JsonObject;
    input: JsonObject;
    definition_hash?: string;
    skill_dir?: string;
    ask_person?: boolean;
    tree?: string;
    project?: Project;
    files?: RunFiles;
    timers?: StartedTimer[];
    /** Only in a child that a call started. */
    caller?: ParentCall;
    /** How the files differed from `HEAD`, in a run with file gates. */
    uncommitted?: { path: string; kind: FileChange }[];
  };
  SIGNAL_EMITTED: JsonObject & { signal: string };
  SIGNAL_REFUSED: { signal: string; reason: string; by?: "supervision" | "baseline" | "runaway" };
  GUARD_EVALUATED: Checked & AnswerPayloads["GUARD_EVALUATED"];
  GUARD_FALLBACK_TRIGGERED: {
    reason?: string;
    from: string;
    to?: string;
    originalTarget?: string;
    adapter?: string;
    noJudge?: boolean;
  };
  EVENT_BUBBLED: { signal: string; fromLeaf: StatePath; handledAt: StatePath };
  STATE_TRANSITION: ContextPatch & {
    from: StatePath;
    to: StatePath;
    signal: string;
    fallbackReason?: string;
    /** Why file gates kept the signal from the transitions before this one. */
    filesReason?: string;
    /** What a judge was asked about the diff and what it said, where that was no pass. */
    reviewReason?: string;
    files?: Baselines;
    child?: { skill: string; runId: string };
    transition?: string;
    via?: string;
    label?: string;
    /** All of the run's history of states, where the move changed it. */
    history?: Record<StatePath, StatePath>;
    timers?: StartedTimer[];
  };
  STATE_ENTRY_HOOK: Hook;
  STATE_EXIT_HOOK: Hook;
  HUMAN_GATE_ENTERED: { state: StatePath; type: string; prompt?: string; options: string[] };
  DECISION_RECORDED: {
    signal: string;
    choice?: string;
    relayed?: boolean;
    /** The digests of the proposal to which a person said yes. */
    agreed?: string[];
    context: JsonObject;
    supervised?: Supervised;
  };
  APPROVAL_REQUESTED: ApprovalRequest;
  APPROVAL_DECIDED: {
    kind: ApprovalRequest["kind"];
    approved: boolean;
    label?: string;
    feedback?: string;
    request: number;
    supervised?: Supervised;
  };
  VIEW_FETCHED: Record<string, never>;
  RUN_MIGRATED: ContextPatch & {
    from: StatePath;
    to: StatePath;
    /** Of the definitions before and after. */
    previous_hash: string;
    definition_hash: string;
    skill_dir?: string;
    project?: Project;
    files?: RunFiles;
    /** The run was paused at this very action, or waited to retry it, which keeps its key. */
    same_action?: true;
    /** The run goes on waiting for the children of its call. */
    same_call?: true;
    unsupervised?: true;
    /** All that the run has of these from now on. */
    history?: Record<StatePath, StatePath>;
    timers?: StartedTimer[];
  };
  TREE_CHANGED: { tree?: string };
  BYPASS_DETECTED: { state: StatePath; fetches?: number; to?: StatePath; reason?: string };
  CHILD_RUN_STARTED: ChildEnd;
  CHILD_RUN_FAILED: ChildEnd;
  /** Its children are named `id`, a hyphen and the item's number. A `CALL_INPUT` for each follows at once. */
  CALL_STARTED: { state: StatePath; id: string; skill: string; count: number; concurrency: number; error?: string };
  CALL_INPUT: { index: number; input: JsonObject };
  CALL_INPUT_REJECTED: { index: number; reason: string };
  CALL_CHILDREN_STARTED: { skill: string; children: { index: number; run_id: string }[] };
  CALL_CHILD_ENDED: { index: number; result: ChildResult; error?: string };
  CALL_ENDED: ContextPatch & { state: StatePath; result: CallResult };
  CALL_RESUMED: { state: StatePath };
  /** The unfinished children of a call that the run has left are archived. */
  CALL_STOPPED: { id: string };
  /** In a child: its parent has its outcome, or no longer wants it. */
  CALL_REPORTED: Record<string, never>;
  /** In a fork: it has no parent to report to, and its children from now on are named by `id`. */
  CALL_FORKED: { id: string };
  /** In a fork: the action, the call and the timers that it took over wait until someone resumes or moves it. */
  FORK_PAUSED: Record<string, never>;
  FORK_RESUMED: Record<string, never>;
  TIMER_FIRED: StartedTimer;
  /** `attempt` is set where the action had started before: this is a retry, or the same attempt after a crash. */
  RUNTIME_ACTION_STARTED: { state: StatePath; kind?: string; attempt?: number };
  /** The attempt numbered `attempt` has failed, and the next starts at `due`. */
  RUNTIME_ACTION_RETRYING: { state: StatePath; attempt: number; result: ActionResult; excerpt?: string; due: string };
  /** The run no longer waits for its action. Without `signal`, that is because it is being archived. */
  RUNTIME_ACTION_CANCELLED: { state: StatePath; signal?: string };
  /**
   * How an attempt ended that the run no longer waited for: a cancelled one, or a function that returned after its
   * timeout. `started` is the `seq` of its start. The outcome is `unknown` if its process left without saying.
   */
  RUNTIME_ACTION_STOPPED: {
    state: StatePath;
    started: number;
    result: ActionResult | { outcome: "unknown" | "failure"; error: string };
  };
  RUNTIME_ACTION_COMPLETED: ContextPatch & {
    state: StatePath;
    result: ActionResult;
    excerpt?: string;
    proposal?: Proposal;
    /** The digests of the yeses that a `tests` action went by, also of those from earlier runs. */
    relies_on?: string[];
  };
  RUNTIME_ACTION_PAUSED: { state: StatePath; reason: string };
  PROJECTION_FAILED: { template: string; output: string; error: string };
  SENSORS_OBSERVED: { reading: SensorResult; supervised: Supervised };
  EFFECT_DECIDED: Checked & AnswerPayloads["EFFECT_DECIDED"] & Pick<Partial<EffectResult>, "decision">;
}

/** The same shape without interfaces, which TypeScript does not count as JSON. */
type Plain<Value> = Value extends Json ? Value : { [Key in keyof Value]: Plain<Value[Key]> };

/** A `LedgerEvent` whose `type` tells its payload. */
export type RunEvent = Omit<LedgerEvent, "type" | "payload"> &
  { [Type in EventType]: { type: Type; payload: Plain<Payloads[Type]> } }[EventType];

/** The one place where a stored payload is trusted to fit its type. Only a `Journal` writes them. */
export const asRunEvent = (event: LedgerEvent): RunEvent => event as RunEvent;

/** Whether a caller or a person sent an event, and not the run itself. */
export const isFromOutside = (source: EventSource): boolean => ["caller", "relayed", "person"].includes(source);

/** Whether an event belongs to the request that began with `first`. */
export const isCausedBy = ({ id, causation_id }: RunEvent, first: RunEvent): boolean =>
  id === first.id || causation_id === first.id;

/** Whether an event starts an action, and is not just another attempt at one. */
export const startsAction = ({ type, payload }: RunEvent): boolean =>
  type === "RUNTIME_ACTION_STARTED" && payload.attempt === undefined;

export type Turn = [RunEvent, ...RunEvent[]];

const OPENERS = new Set([
  "SKILL_INITIALIZED",
  "RUNTIME_ACTION_COMPLETED",
  "RUNTIME_ACTION_RETRYING",
  "BYPASS_DETECTED",
  "APPROVAL_DECIDED",
  "CALL_CHILD_ENDED",
  "CALL_ENDED",
]);

/** Splits a history where something from outside the machine set it going. Between two turns the machine is at rest, or at an action. */
export function turnsOf(events: RunEvent[]): Turn[] {
  const turns: Turn[] = [];
  for (const event of events) {
    const last = turns.at(-1);
    if (!last || event.causation_id === null || OPENERS.has(event.type)) turns.push([event]);
    else last.push(event);
  }
  return turns;
}
