import type { Position, Proposal } from "@rsa/compiler/machine";
import type { JsonObject, StatePath } from "@rsa/schemas";
import type { Project } from "../workspace/project.ts";
import type { OwedCall, ParentCall } from "./call-progress.ts";
import type { ApprovalRequest, ContextPatch, RunEvent, RunFiles, Supervised } from "./events.ts";
import { isFromOutside } from "./events.ts";
import { type OwedAction, type OwedWork, owedAfter } from "./owed-work.ts";

/** A question that waits for a person. `seq` is the event that raised it, or that last changed its context. */
export type Awaiting = ApprovalRequest & { seq: number };

/** A run's history, folded. This is a stored format: a change needs a new `version`, and a step in `migrations/`. */
export interface Checkpoint {
  version: 3;
  state: StatePath;
  context: JsonObject;
  /** The event by which the run last moved. */
  movedAt: number;
  /** The leaf at which each state with history was last left. */
  history?: Position["history"];
  /** The work that earlier commits have promised. `dueWork` says which comes next. */
  owed: OwedWork[];
  /** Relative to the workspace, if it is inside. Guard modules are loaded from it. */
  skillDir?: string;
  /** The git worktree that the run acts in, unless that is the workspace. Relative to it, if it is inside. */
  tree?: string;
  askPerson?: boolean;
  parentRunId?: string;
  /** Only in a child that a call started. */
  caller?: ParentCall;
  project?: Project;
  /** Only in a run with file gates. */
  files?: RunFiles;
  /** Why file gates sent the run here, and not elsewhere. */
  filesReason?: string;
  /** Why a judgment on the diff sent the run here. It lasts until the run leaves this state's outermost one. */
  reviewReason?: string;
  /** Why the state's runtime action or call led nowhere. */
  actionStopped?: string;
  /** An attempt that was cancelled while under way, until the history says how it ended. */
  unended?: { state: StatePath; started: number };
  /** Set in a fork that nobody has resumed or moved yet. Nothing is due in it. */
  isPausedFork?: true;
  /** Why the last call failed, until a caller sends the next signal. */
  callFailure?: string;
  awaiting?: Awaiting;
  /** What the last `tests` action would have a person agree to. */
  proposal?: Proposal;
  /** The digests of all that a person has agreed to in this run. */
  agreed?: string[];
  /** Views fetched since the last move, under strict execution. */
  fetches?: number;
  supervised?: Supervised;
}

export const NOT_STARTED: Checkpoint = { version: 3, state: "", context: {}, movedAt: 0, owed: [] };

const STOPPED_BY_ARCHIVING = "The action was stopped when the run was archived.";

export const owedAction = ({ owed }: Checkpoint): OwedAction | undefined => owed.find((work) => work.kind === "action");

export const owedCall = ({ owed }: Checkpoint): OwedCall | undefined => owed.find((work) => work.kind === "call");

/** Whether supervision has stopped the run for good. */
export const isContained = ({ supervised }: Checkpoint): boolean => supervised?.output === "contain";

export const owesReport = ({ owed }: Checkpoint): boolean => owed.some(({ kind }) => kind === "report");

export function positionOf(checkpoint: Checkpoint): Position {
  const { state, context, history } = checkpoint;
  return { state, context, actionDue: owedAction(checkpoint) !== undefined, ...(history && { history }) };
}

const outermost = (state: StatePath): string | undefined => state.split(".")[0];

export function patched(context: JsonObject, { contextUpdates, contextRemoved = [] }: ContextPatch): JsonObject {
  const next = { ...context, ...contextUpdates };
  for (const key of contextRemoved) delete next[key];
  return next;
}

/** Returns the checkpoint after one more event. Live runs and replays both use this, and it has no side effects. */
export function applyEvent(before: Checkpoint, event: RunEvent): Checkpoint {
  const after = factsAfter(before, event);
  const owed = owedAfter(before.owed, event, after.context);
  return owed === after.owed ? after : { ...after, owed };
}

/** Returns the checkpoint after an event, apart from its owed work. */
function factsAfter(before: Checkpoint, { type, payload, seq, source, parent_run_id }: RunEvent): Checkpoint {
  const { awaiting } = before;
  const hold = awaiting?.kind === "hold" ? awaiting : undefined;
  switch (type) {
    case "SKILL_INITIALIZED":
      return {
        ...NOT_STARTED,
        state: payload.initial_state,
        context: payload.context,
        movedAt: seq,
        skillDir: payload.skill_dir,
        tree: payload.tree,
        askPerson: payload.ask_person,
        parentRunId: parent_run_id ?? undefined,
        caller: payload.caller,
        project: payload.project,
        files: payload.files,
      };
    case "SIGNAL_EMITTED": {
      // A call's failure and the base's name are told until someone answers. After that the base may move.
      const isSeen = isFromOutside(source);
      const files = before.files && { ...before.files, baseAtStart: undefined };
      const next = isSeen ? { ...before, callFailure: undefined, files } : before;
      // A person must not be asked about a signal that has been sent again since.
      return awaiting?.kind !== "hold" && awaiting?.signal === payload.signal ? { ...next, awaiting: undefined } : next;
    }
    case "STATE_TRANSITION": {
      const { to, transition, files } = payload;
      const context = patched(before.context, payload);
      // A verdict may still be given after a move within the state, but to a new question, since the context may differ.
      const staysOpen = awaiting?.kind === "judgment" && to === before.state && transition !== undefined;
      return {
        ...before,
        state: to,
        context,
        movedAt: seq,
        history: payload.history ?? before.history,
        actionStopped: undefined,
        fetches: undefined,
        files: before.files && {
          ...before.files,
          ...files,
          baselines: { ...before.files.baselines, ...files?.baselines },
        },
        filesReason: payload.filesReason ?? (to === before.state ? before.filesReason : undefined),
        reviewReason:
          payload.reviewReason ?? (outermost(to) === outermost(before.state) ? before.reviewReason : undefined),
        awaiting: staysOpen ? { ...awaiting, seq } : hold,
        isPausedFork: undefined,
      };
    }
    case "RUNTIME_ACTION_STARTED":
      // An older outcome must not be approved over a newer one.
      return payload.attempt === undefined ? { ...before, actionStopped: undefined, awaiting: hold } : before;
    case "RUNTIME_ACTION_CANCELLED": {
      const attempt = owedAction(before);
      const isUnderWay = attempt && attempt.due === undefined && !before.isPausedFork;
      const next = isUnderWay
        ? { ...before, unended: before.unended ?? { state: payload.state, started: attempt.seq } }
        : before;
      return payload.signal === undefined ? { ...next, actionStopped: STOPPED_BY_ARCHIVING } : next;
    }
    case "RUNTIME_ACTION_STOPPED":
      return before.unended?.started === payload.started ? { ...before, unended: undefined } : before;
    case "RUNTIME_ACTION_COMPLETED": {
      const proposal = payload.result.kind === "tests" ? payload.proposal : before.proposal;
      return { ...before, context: patched(before.context, payload), proposal };
    }
    case "RUNTIME_ACTION_PAUSED":
      return { ...before, actionStopped: payload.reason };
    case "CALL_STARTED":
    case "CALL_RESUMED":
      return { ...before, actionStopped: undefined, callFailure: undefined };
    case "CALL_ENDED":
      return { ...before, context: patched(before.context, payload), callFailure: payload.result.error };
    case "CALL_FORKED":
      return { ...before, caller: undefined };
    case "FORK_PAUSED":
      return { ...before, isPausedFork: true };
    case "FORK_RESUMED":
      return { ...before, isPausedFork: undefined };
    case "APPROVAL_REQUESTED":
      return { ...before, awaiting: { ...payload, seq } };
    case "APPROVAL_DECIDED":
      return { ...before, awaiting: undefined, supervised: payload.supervised ?? before.supervised };
    case "DECISION_RECORDED": {
      const next = { ...before, supervised: payload.supervised ?? before.supervised };
      return payload.agreed
        ? { ...next, proposal: undefined, agreed: [...(before.agreed ?? []), ...payload.agreed] }
        : next;
    }
    case "SENSORS_OBSERVED": {
      const { supervised } = payload;
      const isStopped = supervised.output === "contain" || supervised.output === "preempt";
      return { ...before, supervised, awaiting: isStopped ? undefined : awaiting };
    }
    case "RUN_MIGRATED":
      return {
        ...before,
        state: payload.to,
        context: patched(before.context, payload),
        movedAt: payload.same_action ? before.movedAt : seq,
        history: payload.history,
        skillDir: payload.skill_dir,
        project: payload.project,
        files: payload.files,
        filesReason: undefined,
        reviewReason: undefined,
        actionStopped: undefined,
        // It names a transition of the definition before.
        awaiting: undefined,
        fetches: undefined,
        supervised: payload.unsupervised ? undefined : before.supervised,
      };
    case "TREE_CHANGED":
      return { ...before, tree: payload.tree };
    case "VIEW_FETCHED":
      return { ...before, fetches: (before.fetches ?? 0) + 1 };
    case "BYPASS_DETECTED":
      return { ...before, fetches: undefined };
    default:
      return before;
  }
}

export const fold = (events: RunEvent[]): Checkpoint => events.reduce(applyEvent, NOT_STARTED);
