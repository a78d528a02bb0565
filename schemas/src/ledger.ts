import type { Json, JsonObject } from "./json.ts";
import type { RunStatus, Wait } from "./run-status.ts";

export type EventType =
  | "SKILL_INITIALIZED"
  | "SIGNAL_EMITTED"
  | "SIGNAL_REFUSED"
  | "GUARD_EVALUATED"
  | "GUARD_FALLBACK_TRIGGERED"
  | "EVENT_BUBBLED"
  | "STATE_TRANSITION"
  | "STATE_ENTRY_HOOK"
  | "STATE_EXIT_HOOK"
  | "HUMAN_GATE_ENTERED"
  | "DECISION_RECORDED"
  | "APPROVAL_REQUESTED"
  | "APPROVAL_DECIDED"
  | "VIEW_FETCHED"
  | "TREE_CHANGED"
  | "RUN_MIGRATED"
  | "BYPASS_DETECTED"
  | "CHILD_RUN_STARTED"
  | "CHILD_RUN_FAILED"
  | "CALL_STARTED"
  | "CALL_INPUT"
  | "CALL_INPUT_REJECTED"
  | "CALL_CHILDREN_STARTED"
  | "CALL_CHILD_ENDED"
  | "CALL_ENDED"
  | "CALL_RESUMED"
  | "CALL_STOPPED"
  | "CALL_REPORTED"
  | "CALL_FORKED"
  | "FORK_PAUSED"
  | "FORK_RESUMED"
  | "TIMER_FIRED"
  | "RUNTIME_ACTION_STARTED"
  | "RUNTIME_ACTION_COMPLETED"
  | "RUNTIME_ACTION_PAUSED"
  | "RUNTIME_ACTION_RETRYING"
  | "RUNTIME_ACTION_CANCELLED"
  | "RUNTIME_ACTION_STOPPED"
  | "PROJECTION_FAILED"
  | "SENSORS_OBSERVED"
  | "EFFECT_DECIDED";

/** Who caused an event. `relayed` is an agent that passes on a person's answer at a human gate. */
export type EventSource = "caller" | "relayed" | "person" | "hook" | "action" | "runtime";

/** Who sent an event. It has a `session`, a `person` or a `name`. */
export type Actor = {
  /** The coding agent, such as `claude`. */
  host?: string;
  session?: string;
  /** The subagent's id, or `main` for the session's own agent. It is absent where the host does not tell which it is. */
  agent?: string;
  /** The git name of a person who answered. */
  person?: string;
  /** What an app gave as `actor`. */
  name?: string;
};

export interface LedgerEvent {
  id: string;
  /** 1, 2, 3… within a run. */
  seq: number;
  timestamp: string;
  type: EventType;
  /** The active leaf when it happened. */
  state: string;
  source: EventSource;
  /** On an event from a caller or a person, if they are known. The events that follow from it name it as their cause. */
  actor?: Actor;
  skill_id: string;
  run_id: string;
  parent_run_id: string | null;
  /** The id of the event that began the call which this one belongs to. */
  causation_id: string | null;
  /** Set on at most one event of a run. */
  idempotency_key: string | null;
  payload: JsonObject;
  /** On a signal that a fork copied: the `id` that its guards saw. */
  copy_of?: string;
}

export interface RunKey {
  skill: string;
  runId: string;
}

/** One particular run. A name can be used again after a purge, and a token cannot. */
export interface RunRef extends RunKey {
  /** The id of the run's first event. */
  token: string;
}

export interface RunRecord extends RunRef {
  definitionHash: string;
  /** The last event's number. */
  seq: number;
  /** The history up to `seq`, folded. Opaque to the ledger. */
  checkpoint: JsonObject;
  archived: boolean;
  createdAt: string;
}

/** Events that are stored together or not at all, and the checkpoint that they lead to. */
export interface Commit {
  events: LedgerEvent[];
  checkpoint: JsonObject;
  /** What `findRuns`, `dueRuns` and `childStates` go by from then on. */
  status: RunStatus;
}

/** A run as of its event `seq`. */
export interface RunAt extends RunRef {
  seq: number;
}

export interface RunQuery {
  skill?: string;
  /** In this state, or in one of its substates. */
  state?: string;
  done?: boolean;
  /** An archived run waits for nothing. */
  waiting?: boolean | Wait;
  /** Only runs created after this one. */
  after?: RunKey;
  limit?: number;
}

export interface ChildQuery {
  skill: string;
  parentRunId: string;
  /** Children in this state are left out. */
  except: string;
}

export type FoundRun = Omit<RunRecord, "checkpoint"> & { active: boolean; status: RunStatus };

/** Its token is the id of the first of its `events`. */
export interface NewRun extends RunKey, Commit {
  /** `body` is JSON text, stored once for each hash. */
  definition: { hash: string; body: string };
  /** Make it the skill's active run, in the same transaction. `if-none` creates nothing when there is one. */
  activate: boolean | "if-none";
}

export interface EventQuery {
  /** Only events with a higher `seq`. */
  after?: number;
  types?: EventType[];
  limit?: number;
}

export interface Lease {
  /** Aborts when the right can no longer be vouched for, before anyone else can gain it. Stop the work, then release. */
  lost: AbortSignal;
  /** Never fails, and may be called again. */
  release(): Promise<void>;
}

/** Small values that many processes share, such as a breaker's state. */
export interface SharedValues {
  readValue(key: string): Promise<Json | undefined>;
  /** Applies `change` atomically, and returns the new value. */
  updateValue(key: string, change: (current: Json | undefined) => Json): Promise<Json>;
}

/**
 * Where runs are stored. No call leaves a transaction open. A fault is an `RsaError` with the code `storage`.
 * A method that is given a token changes nothing if the run of that name is gone, or has another token.
 */
export interface Ledger extends SharedValues {
  /** Returns false, with nothing stored, if the id is taken or `if-none` met an active run. */
  createRun(run: NewRun): Promise<boolean>;
  /** Returns false, with nothing stored, if the run is gone or archived, or its last event is not `expectedSeq`. */
  append(run: RunRef, expectedSeq: number, commit: Commit): Promise<boolean>;
  /** As `append`, and the run has this definition from then on. */
  redefine(run: RunRef, expectedSeq: number, commit: Commit, definition: NewRun["definition"]): Promise<boolean>;
  /** Makes a run the active one, and no longer archived. */
  activate(run: RunRef): Promise<void>;
  /** Marks a run as archived, and no longer active. Its history stays. */
  archive(run: RunRef): Promise<void>;
  /**
   * Deletes, in the order given, all that is stored of each run that is still at its `seq`, and returns those runs.
   * It also finishes what an interrupted purge left undone, even when `runs` is empty.
   */
  purge<Run extends RunAt>(runs: Run[]): Promise<Run[]>;

  /** Returns the named run, or the skill's active one. */
  findRun(skill: string, runId?: string): Promise<RunRecord | undefined>;
  /** Returns the runs that match, oldest first. */
  findRuns(query: RunQuery): Promise<FoundRun[]>;
  /** Returns the runs, not archived, whose status has a `dueAt` of `now` or earlier. */
  dueRuns(now: number): Promise<FoundRun[]>;
  /** Returns the state, by run id, of each child that is unfinished or has work due. */
  childStates(query: ChildQuery): Promise<Map<string, string>>;
  events(run: RunKey, query?: EventQuery): Promise<LedgerEvent[]>;
  eventByKey(run: RunKey, idempotencyKey: string): Promise<LedgerEvent | undefined>;
  /** Returns the latest earlier checkpoint that was kept, up to `seq`. A ledger need keep none: they only speed up old retries. */
  keptCheckpoint(run: RunKey, seq: number): Promise<Pick<RunRecord, "seq" | "checkpoint"> | undefined>;
  definition(hash: string): Promise<string | undefined>;

  /** Keeps a text for a run. An id always names the same text. A run that is about to be created has no token yet. */
  storeEvidence(run: RunKey & Partial<RunRef>, id: string, text: string): Promise<void>;
  /** Returns what `storeEvidence` kept for this very run. */
  evidence(run: RunKey, id: string): Promise<string | undefined>;

  /** Returns the runs that an earlier release stored without a status. An interpreter asks once, before any other call. */
  runsWithoutStatus(): Promise<RunKey[]>;
  /** Gives such runs their status. One that is no longer at its `seq` has a newer status, and keeps it. */
  setStatus(runs: (RunAt & { status: RunStatus })[]): Promise<void>;

  /** Returns the sole right to run this run's action, or undefined while a live holder has it. A dead holder's is taken over. */
  lease(run: RunKey): Promise<Lease | undefined>;
  close(): Promise<void>;
}
