// The columns by which runs are found without their checkpoints. Both databases take this SQL.
import type { FoundRun, RunQuery, RunStatus, Wait } from "@rsa/schemas";
import { escapeName, type RunRow, unescapeName, withoutCheckpoint } from "./format.ts";

export const STATUS_COLUMNS = "state, done, waiting, parent, due";
export const FOUND_COLUMNS = `skill, run_id, token, definition, seq, archived, created_at, ${STATUS_COLUMNS}`;

/** The condition of the index by `due`. A query has to repeat it to use the index. */
export const HAS_WORK = "due IS NOT NULL AND NOT archived";

/** A child whose parent may not have its outcome yet. SQLite's index by `parent` has this condition. */
export const IS_OPEN_CHILD = "parent IS NOT NULL AND (done = 0 OR due IS NOT NULL)";

export type StateRow = { run_id: string; state: string };

export const toStates = (rows: StateRow[]): Map<string, string> =>
  new Map(rows.map(({ run_id, state }) => [unescapeName(run_id), unescapeName(state)]));

export interface FoundRow extends Omit<RunRow, "checkpoint"> {
  active: number | boolean;
  state: string;
  done: number;
  waiting: string;
  parent: string | null;
  due: number | null;
}

/** In the order of `STATUS_COLUMNS`. */
export function statusValues(status: RunStatus): (string | number | null)[] {
  const { state, done, waitingFor, parentRunId, dueAt = null } = status;
  return [escapeName(state), Number(done), waitingFor.join(" "), parentRunId ? escapeName(parentRunId) : null, dueAt];
}

export function toFound(row: FoundRow): FoundRun {
  const { state, done, waiting, parent, due } = row;
  const status: RunStatus = {
    state: unescapeName(state),
    done: Boolean(done),
    waitingFor: waiting ? (waiting.split(" ") as Wait[]) : [],
    ...(parent !== null && { parentRunId: unescapeName(parent) }),
    ...(due !== null && { dueAt: due }),
  };
  return { ...withoutCheckpoint(row), active: Boolean(row.active), status };
}

/** Returns the SQL condition for the status that a query asks for. `bind` gives the placeholder of a value. */
export function statusCondition({ state, done, waiting }: RunQuery, bind: (value: string) => string): string {
  const parts = ["true"];
  if (state !== undefined) {
    const prefix = `${escapeName(state)}.`;
    parts.push(`substr(state || '.', 1, length(${bind(prefix)})) = ${bind(prefix)}`);
  }
  if (done !== undefined) parts.push(`done = ${Number(done)}`);
  if (waiting === false) parts.push("(archived OR waiting = '')");
  else if (waiting) parts.push(`NOT archived AND waiting LIKE ${bind(waiting === true ? "_%" : `%${waiting}%`)}`);
  return parts.join(" AND ");
}
