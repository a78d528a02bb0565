import type { HomeostatOutput, HomeostatState } from "@rsa/adapters/supervision/homeostat";
import type { Position } from "@rsa/compiler/engine/types";
import type { JsonObject, LedgerEvent, Ruling, StatePath } from "@rsa/schemas";

/** Something that only a person can settle. `seq` is the event that raised it, or last changed what it rests on. */
export type Awaiting = { seq: number; reason: string } & (
  | {
      kind: "judgment" | "effect";
      signal: string;
      payload: JsonObject;
      origin?: "person" | "action";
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

/** A run's history, folded. The ledger stores it as the checkpoint, so its fields are a stored format. */
export interface Standing {
  state: StatePath;
  context: JsonObject;
  /** The event by which the run last moved. */
  movedAt: number;
  /** Relative to the workspace, if it is inside. Guard modules are loaded from it. */
  skillDir?: string;
  askPerson?: boolean;
  parentRunId?: string;
  /** The event that started a runtime action which has not ended. */
  actionDue?: number;
  /** Why the state's runtime action led nowhere. */
  actionStopped?: string;
  childrenDue?: { skill: string; runId: string; context: JsonObject }[];
  awaiting?: Awaiting;
  /** Views fetched since the last move, under strict execution. */
  fetches?: number;
  supervised?: Supervised;
}

export const positionOf = ({ state, context, actionDue }: Standing): Position => ({
  state,
  context,
  actionDue: actionDue !== undefined,
});

export const NOT_STARTED: Standing = { state: "", context: {}, movedAt: 0 };

function patched(context: JsonObject, { contextUpdates, contextRemoved }: JsonObject): JsonObject {
  const next = { ...context, ...(contextUpdates as JsonObject | undefined) };
  for (const key of (contextRemoved ?? []) as string[]) delete next[key];
  return next;
}

/** A verdict may still be given after a move within the state, but to a new question, since the context may differ. */
function awaitingAfter({ awaiting, state }: Standing, { seq, payload }: LedgerEvent): Awaiting | undefined {
  if (awaiting?.kind === "hold") return awaiting;
  const staysOpen = awaiting?.kind === "judgment" && payload.to === state && payload.transition !== undefined;
  return staysOpen ? { ...awaiting, seq } : undefined;
}

function moved(standing: Standing, event: LedgerEvent): Standing {
  const { seq, payload } = event;
  const { childrenDue = [] } = standing;
  const context = patched(standing.context, payload);
  const child = payload.child as { skill: string; runId: string } | undefined;
  return {
    ...standing,
    state: payload.to as string,
    context,
    movedAt: seq,
    actionDue: undefined,
    actionStopped: undefined,
    fetches: undefined,
    awaiting: awaitingAfter(standing, event),
    childrenDue: child ? [...childrenDue, { ...child, context }] : standing.childrenDue,
  };
}

const supervisedAfter = ({ supervised }: Standing, { payload }: LedgerEvent): Supervised | undefined =>
  (payload.supervised as Supervised | undefined) ?? supervised;

/** The one rule by which history becomes state, live and in replay. It asks nobody and decides nothing. */
export function applyEvent(standing: Standing, event: LedgerEvent): Standing {
  const { seq, payload } = event;
  switch (event.type) {
    case "SKILL_INITIALIZED":
      return {
        state: payload.initial_state as string,
        context: payload.context as JsonObject,
        movedAt: seq,
        skillDir: payload.skill_dir as string | undefined,
        askPerson: payload.ask_person as boolean | undefined,
        parentRunId: event.parent_run_id ?? undefined,
      };
    case "SIGNAL_EMITTED": {
      // A person must not be asked about a signal that has been sent again since.
      const { awaiting } = standing;
      return awaiting?.kind !== "hold" && awaiting?.signal === payload.signal
        ? { ...standing, awaiting: undefined }
        : standing;
    }
    case "STATE_TRANSITION":
      return moved(standing, event);
    case "RUNTIME_ACTION_STARTED": {
      // An older outcome must not be approved over a newer one.
      const awaiting = standing.awaiting?.kind === "hold" ? standing.awaiting : undefined;
      return { ...standing, actionDue: seq, actionStopped: undefined, awaiting };
    }
    case "RUNTIME_ACTION_COMPLETED":
      return { ...standing, actionDue: undefined, context: patched(standing.context, payload) };
    case "RUNTIME_ACTION_PAUSED":
      return { ...standing, actionDue: undefined, actionStopped: payload.reason as string };
    case "CHILD_RUN_STARTED":
    case "CHILD_RUN_FAILED": {
      const rest = standing.childrenDue?.filter(({ runId }) => runId !== payload.child_run_id);
      return { ...standing, childrenDue: rest?.length ? rest : undefined };
    }
    case "APPROVAL_REQUESTED":
      return { ...standing, awaiting: { ...payload, seq } as Awaiting };
    case "APPROVAL_DECIDED":
      return { ...standing, awaiting: undefined, supervised: supervisedAfter(standing, event) };
    case "DECISION_RECORDED":
      return { ...standing, supervised: supervisedAfter(standing, event) };
    case "SENSORS_OBSERVED": {
      const supervised = supervisedAfter(standing, event);
      const isStopped = supervised?.output === "contain" || supervised?.output === "preempt";
      return { ...standing, supervised, awaiting: isStopped ? undefined : standing.awaiting };
    }
    case "VIEW_FETCHED":
      return { ...standing, fetches: (standing.fetches ?? 0) + 1 };
    case "BYPASS_DETECTED":
      return { ...standing, fetches: undefined };
    default:
      return standing;
  }
}

export const fold = (events: LedgerEvent[]): Standing => events.reduce(applyEvent, NOT_STARTED);
