import { type FoundRun, RsaError, WAITS, type Wait } from "@rsa/schemas";
import type { Store } from "../store/store.ts";

export interface RunFilter<StateName extends string = string> {
  /** In this state, or in one of its substates. */
  state?: StateName | (string & {});
  done?: boolean;
  /** Waiting for anything, for nothing, or for this. */
  waiting?: boolean | Wait;
  limit?: number;
  /** Only those started after the run with this id: the last of the page before. */
  after?: string;
}

export interface RunSummary {
  skill: string;
  run_id: string;
  state: string;
  seq: number;
  done: boolean;
  waiting: boolean;
  waiting_for: Wait[];
  active: boolean;
  archived: boolean;
  created_at: string;
  parent_run_id?: string;
}

function checkFilter(skill: string | undefined, { state, done, waiting, limit, after }: RunFilter): void {
  const fault = [
    state !== undefined && typeof state !== "string" && "`state` must be the name of a state.",
    done !== undefined && typeof done !== "boolean" && "`done` must be true or false.",
    ![undefined, true, false, ...WAITS].includes(waiting) &&
      `\`waiting\` must be true, false or one of ${WAITS.join(", ")}.`,
    limit !== undefined && !(Number.isInteger(limit) && limit >= 0) && "`limit` must be a whole number.",
    after !== undefined && skill === undefined && "`after` names a run of one skill, so name the skill too.",
  ].find(Boolean);
  if (fault) throw new RsaError("bad-filter", fault);
}

const waitsOf = ({ archived, status }: FoundRun): Wait[] => (archived ? [] : status.waitingFor);

/** Returns the runs that match, oldest first. */
export async function findRuns(store: Store, skill: string | undefined, filter: RunFilter = {}): Promise<FoundRun[]> {
  checkFilter(skill, filter);
  const after =
    filter.after === undefined ? undefined : await store.head({ skill: skill as string, runId: filter.after });
  const ledger = await store.existingLedger();
  return ledger ? ledger.findRuns({ ...filter, skill, after }) : [];
}

export function summaryOf(run: FoundRun): RunSummary {
  const { skill, runId, seq, active, archived, createdAt, status } = run;
  return {
    skill,
    run_id: runId,
    state: status.state,
    seq,
    done: status.done,
    waiting: waitsOf(run).length > 0,
    waiting_for: waitsOf(run),
    active,
    archived,
    created_at: createdAt,
    parent_run_id: status.parentRunId,
  };
}
