// What both databases store, and how it turns into the port's values and back.
import {
  type Commit,
  type EventQuery,
  type EventType,
  type NewRun,
  RsaError,
  type RunKey,
  type RunRecord,
} from "@rsa/schemas";

export const MAX_SEQ = 2 ** 31 - 1;

/**
 * Nearly every step writes these. They stay out of the index by type, so an ordinary commit writes no index page.
 * Stored ledgers have this list in that index, so it cannot change.
 */
const ROUTINE_TYPES: EventType[] = [
  "SIGNAL_EMITTED",
  "GUARD_EVALUATED",
  "EVENT_BUBBLED",
  "STATE_TRANSITION",
  "STATE_ENTRY_HOOK",
  "STATE_EXIT_HOOK",
];

/**
 * The condition of that partial index, which a query has to repeat to use it.
 * With `NOT IN`, SQLite would build a table for each event that it stores.
 */
export const IS_RARE_IN_SQLITE = ROUTINE_TYPES.map((type) => `type <> '${type}'`).join(" AND ");
export const IS_RARE_IN_POSTGRES = `type NOT IN ('${ROUTINE_TYPES.join("', '")}')`;

export function areRare(types: EventType[]): boolean {
  return !types.some((type) => ROUTINE_TYPES.includes(type));
}

export interface RunRow {
  skill: string;
  run_id: string;
  token: string;
  definition: string;
  seq: number;
  checkpoint: string;
  archived: number | boolean;
  created_at: string;
}

export interface EventRow {
  seq: number;
  type: EventType;
  key: string | null;
  body: string;
}

export function storageError(message: string, cause?: unknown): RsaError {
  return new RsaError("storage", message, cause === undefined ? undefined : { cause });
}

export function closedError(): RsaError {
  return storageError("The ledger is closed. Open it again to use it.");
}

/** Databases refuse or mangle NUL and lone surrogates. JSON's escapes keep them, and leave plain names readable. */
export function escapeName(name: string): string {
  return JSON.stringify(name).slice(1, -1);
}

export const unescapeName = (stored: string): string => parseStored(`"${stored}"`);

export function parseStored<T>(text: string): T {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw storageError("The ledger is damaged: a stored record is not JSON. Restore the ledger from a backup.", error);
  }
}

export type KeyRow = Pick<RunRow, "skill" | "run_id">;

export const toKey = (row: KeyRow): RunKey => ({ skill: unescapeName(row.skill), runId: unescapeName(row.run_id) });

export function tokenOf({ events: [first] }: NewRun): string {
  if (!first) throw storageError("A run cannot be created without an event.");
  return first.id;
}

export function withoutCheckpoint(row: Omit<RunRow, "checkpoint">): Omit<RunRecord, "checkpoint"> {
  return {
    skill: unescapeName(row.skill),
    runId: unescapeName(row.run_id),
    token: row.token,
    definitionHash: row.definition,
    seq: row.seq,
    archived: Boolean(row.archived),
    createdAt: row.created_at,
  };
}

export function toRecord(row: RunRow): RunRecord {
  return { checkpoint: parseStored(row.checkpoint), ...withoutCheckpoint(row) };
}

/** The rows of a commit that follows event `after`. A gap could never be mended, so it is refused here. */
export function eventRows({ events }: Commit, after: number): EventRow[] {
  return events.map((event, index) => {
    const seq = after + index + 1;
    if (event.seq !== seq) {
      throw storageError(`Event ${event.seq} cannot follow event ${seq - 1}. Number a run's events without gaps.`);
    }
    const key = event.idempotency_key === null ? null : escapeName(event.idempotency_key);
    return { seq, type: event.type, key, body: JSON.stringify(event) };
  });
}

const KEPT_EVERY = 32;
/** About the length of the shortest event. */
const EVENT_BYTES = 256;

/** Whether the commit from `after` to `seq` keeps its checkpoint. Large ones are kept more rarely, so as not to outgrow the events. */
export function keepsCheckpoint(after: number, seq: number, checkpoint: string): boolean {
  const every = 2 ** Math.ceil(Math.log2(Math.max(KEPT_EVERY, checkpoint.length / EVENT_BYTES)));
  return Math.floor(seq / every) > Math.floor(after / every);
}

export type KeptRow = { seq: number; body: string };
export type Kept = Pick<RunRecord, "seq" | "checkpoint">;

export const toKept = ({ seq, body }: KeptRow): Kept => ({ seq, checkpoint: parseStored(body) });

export function reusedKeyError(cause: unknown): RsaError {
  return storageError("This run already has an event with that idempotency key. Use a new key.", cause);
}

/** A query's bounds as integers that both databases read alike. */
export function boundsOf({ after = 0, limit = MAX_SEQ }: EventQuery): { after: number; limit: number } {
  const clamp = (value: number): number => Math.min(Math.max(Math.floor(value) || 0, 0), MAX_SEQ);
  return { after: clamp(after), limit: clamp(limit) };
}
