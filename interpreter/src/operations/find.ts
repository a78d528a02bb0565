import { isWithin } from "@rsa/compiler/machine";
import { type FoundRun, type Ledger, RsaError, type RunQuery, type RunStatus, WAITS, type Wait } from "@rsa/schemas";
import { statusOf } from "../history/status.ts";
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

type Known = FoundRun & { status: RunStatus };

const PAGE = 1000;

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

const waitsOf = ({ archived, status }: Known): Wait[] => (archived ? [] : status.waitingFor);

function matches(run: Known, { state, done, waiting }: RunQuery): boolean {
  const waits = waitsOf(run);
  return (
    (state === undefined || isWithin(run.status.state, state)) &&
    (done === undefined || run.status.done === done) &&
    (waiting === undefined || (typeof waiting === "string" ? waits.includes(waiting) : waits.length > 0 === waiting))
  );
}

/** A run that an earlier release wrote last has no status yet. It is worked out once, from one checkpoint at a time. */
async function withStatus(store: Store, ledger: Ledger, page: FoundRun[]): Promise<Known[]> {
  const known: Known[] = [];
  const learned: Known[] = [];
  for (const run of page) {
    const head = run.status ? undefined : await store.findHead(run.skill, run.runId);
    const found = head ? { ...run, seq: head.seq, status: statusOf(head) } : run;
    if (head) learned.push(found as Known);
    if (found.status) known.push(found as Known);
  }
  // One who may only read still gets the list.
  if (learned.length > 0) await ledger.setStatus?.(learned).catch(() => {});
  return known;
}

async function* candidates(store: Store, ledger: Ledger, query: RunQuery): AsyncGenerator<Known> {
  if (!ledger.findRuns) {
    const all = await ledger.listRuns(query.skill);
    for (const record of all.slice(all.findIndex(({ runId }) => runId === query.after?.runId) + 1)) {
      yield { ...record, status: statusOf(await store.headOf(record)) };
    }
    return;
  }
  for (let { after, limit = PAGE } = query; ; limit = PAGE) {
    const page = await ledger.findRuns({ ...query, after, limit });
    yield* await withStatus(store, ledger, page);
    if (page.length < limit) return;
    after = page.at(-1);
  }
}

/** Oldest first. */
export async function findRuns(store: Store, skill: string | undefined, filter: RunFilter = {}): Promise<Known[]> {
  checkFilter(skill, filter);
  const { limit = Infinity } = filter;
  const after =
    filter.after === undefined ? undefined : await store.head({ skill: skill as string, runId: filter.after });
  const ledger = await store.existingLedger();
  const found: Known[] = [];
  if (!ledger || limit === 0) return found;
  const query = { ...filter, skill, after };
  for await (const run of candidates(store, ledger, query)) {
    if (matches(run, query) && found.push(run) === limit) break;
  }
  return found;
}

export function summaryOf(run: Known): RunSummary {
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
