import { reportProgress } from "@rsa/compiler/node";
import { advice, type Lease, RsaError, type RunKey, stepOn } from "@rsa/schemas";
import { owedAction, owedCall, owesReport } from "../../history/checkpoint.ts";
import { dueWork, isAtEnd } from "../../history/due.ts";
import type { Head } from "../../history/head.ts";
import { Request } from "../../step/request.ts";
import type { Store } from "../../store/store.ts";
import { checkRunId } from "../../workspace/run-names.ts";
import { archive } from "../archive.ts";
import { findRuns } from "../find.ts";
import { erase, findUnfinished } from "./erase.ts";
import { nameOf, type PurgeRelative, planPurge } from "./relatives.ts";
import { hasFiles } from "./run-files.ts";

export type PurgeOptions = (
  | { job: string; finishedBefore?: undefined }
  | { finishedBefore: Date | string; job?: undefined }
) & {
  /** Only tell which runs would go. */
  dryRun?: boolean;
  /** Is told of each child that goes too, and of each fork or child that stays and may hold the runs' data. */
  onRelative?(relative: PurgeRelative): void;
};

function timeOf(date: Date | string): number {
  // `Date` would read "30" or "May 5" as some day, and this deletes.
  const time = date instanceof Date ? date.getTime() : /^\d{4}-\d\d-\d\d/.test(date) ? Date.parse(date) : Number.NaN;
  if (!Number.isNaN(time)) return time;
  throw new RsaError(
    "bad-filter",
    `${JSON.stringify(date)} is no date. Write it as 2026-01-31 or 2026-01-31T12:00:00Z.`,
  );
}

async function hasFinishedBefore(store: Store, head: Head, time: number): Promise<boolean> {
  if (!isAtEnd(head) || dueWork(head, 0)) return false;
  const [move] = await store.events(head, { after: head.checkpoint.movedAt - 1, limit: 1 });
  return move !== undefined && Date.parse(move.timestamp) < time;
}

async function headsOf(store: Store, runs: RunKey[], isWanted: (head: Head) => Promise<boolean>): Promise<Head[]> {
  const heads: Head[] = [];
  for (const { skill, runId } of runs) {
    reportProgress(`reading the run ${runId}`);
    const head = await store.findHead(skill, runId);
    if (head && (await isWanted(head))) heads.push(head);
  }
  return heads;
}

/** Runs `work` while none of the runs can start its action. Throws if one of them is running it already. */
async function whileIdle<T>(store: Store, runs: Head[], work: () => Promise<T>): Promise<T> {
  const leases: Lease[] = [];
  try {
    for (const run of runs.filter(({ checkpoint }) => owedAction(checkpoint))) {
      const lease = await (await store.ledger()).lease(run);
      if (!lease) {
        const next = advice`Purge it once ${stepOn(run, "view")} shows that it has ended.`;
        throw new RsaError("busy", `The action of the run ${run.runId} is running.`, { next });
      }
      // An archived run starts nothing, and a purge may have thousands of them.
      if (run.archived) await lease.release();
      else leases.push(lease);
    }
    return await work();
  } finally {
    for (const lease of leases) await lease.release();
  }
}

/** Whether its parent waits for it, or it waits for children. Archiving ends both. */
const isInCall = ({ archived, checkpoint }: Head): boolean =>
  !archived && (owesReport(checkpoint) || owedCall(checkpoint) !== undefined);

/** Deletes runs and their children for good, and returns the ids of the runs that were asked for. */
export async function purge(store: Store, skill: string, options: PurgeOptions): Promise<string[]> {
  const { job, finishedBefore, dryRun, onRelative } = options ?? {};
  if ((job === undefined) === (finishedBefore === undefined)) {
    throw new RsaError("bad-filter", "Say what to purge: either `job` or `finishedBefore`.");
  }
  const named = job === undefined ? undefined : { skill, runId: checkRunId(job) };
  const before = finishedBefore === undefined ? Infinity : timeOf(finishedBefore);
  const isAsked = async (run: Head) => named !== undefined || hasFinishedBefore(store, run, before);
  // A called child ends with its parent. An invoked one goes on by itself, and may be newer than the limit.
  const mayGo = async (run: Head) => (run.checkpoint.caller && (run.archived || isAtEnd(run)) ? true : isAsked(run));

  const finished = named ? [] : await findRuns(store, skill, { done: true });
  const candidates = named ? [named] : finished.filter(({ createdAt }) => Date.parse(createdAt) < before);
  let roots = await headsOf(store, candidates, isAsked);
  const earlier = await findUnfinished(store);
  // On a shared ledger, each machine keeps its own files of a run that another machine has purged.
  if (named && roots.length === 0 && hasFiles(store.workspace, named))
    earlier.runs.push({ ...named, token: "", seq: 0, baselines: [] });
  const resumed = earlier.runs.filter((run) => run.skill === skill && run.runId === (job ?? run.runId));
  const ids = new Set([...resumed, ...roots].map(({ runId }) => runId));

  const relatives = new Map<string, PurgeRelative>();
  if (roots.length === 0 && !dryRun) await erase(store, [], earlier);
  // A run that has moved since it was read is not deleted, so it is read again.
  while (roots.length > 0) {
    const plan = await planPurge(store, roots, mayGo);
    for (const relative of plan.relatives) relatives.set(nameOf({ ...relative, runId: relative.run_id }), relative);
    if (dryRun) break;
    const left = await whileIdle(store, plan.runs, async () => {
      const inCalls = roots.filter(isInCall);
      for (const root of inCalls) await archive(new Request(store, root));
      if (inCalls.length > 0) return roots;
      const purged = new Set((await erase(store, plan.runs, earlier)).map(nameOf));
      return plan.runs.filter((run) => !purged.has(nameOf(run)));
    });
    const tokens = new Set(left.map(({ token }) => token));
    roots = await headsOf(store, left, async (run) => {
      if (!tokens.has(run.token)) return false;
      if (await mayGo(run)) return true;
      if (run.skill === skill) ids.delete(run.runId);
      relatives.set(nameOf(run), { skill: run.skill, run_id: run.runId, outcome: "recent" });
      return false;
    });
  }
  // This throws the usual error for a name that no run has.
  if (named && ids.size === 0) await store.head(named);
  for (const relative of relatives.values()) onRelative?.(relative);
  return [...ids];
}
