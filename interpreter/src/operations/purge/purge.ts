import { advice, type Lease, RsaError, type RunAt, stepOn } from "@rsa/schemas";
import { owedAction, owedCall, owesReport } from "../../history/checkpoint.ts";
import { dueWork } from "../../history/due.ts";
import type { Baselines } from "../../history/events.ts";
import type { Head } from "../../history/head.ts";
import { statusOf } from "../../history/status.ts";
import { Request } from "../../step/request.ts";
import type { Store } from "../../store/store.ts";
import { forgetBaselines } from "../../workspace/files/forget.ts";
import { restsOnFiles } from "../../workspace/project.ts";
import { checkRunId } from "../../workspace/run-names.ts";
import { unbind } from "../../workspace/session-bindings.ts";
import { archive } from "../archive.ts";
import { findRuns } from "../find.ts";
import { hasFiles, removeFiles } from "./run-files.ts";

export type PurgeOptions = (
  | { job: string; finishedBefore?: undefined }
  | { finishedBefore: Date | string; job?: undefined }
) & {
  /** Only tell which runs would go. */
  dryRun?: boolean;
};

/** `baselines` are those that its history names, each with the time at which it was taken. */
type Purgeable = RunAt & { owesAction: boolean; baselines: [id: string, at: number][] };

/** A step takes its baseline no longer than this before it commits. */
const STEP_MS = 60_000;

async function baselinesOf(store: Store, head: Head): Promise<Purgeable["baselines"]> {
  const migrations = await store.events(head, { types: ["RUN_MIGRATED"], limit: 1 });
  if (!restsOnFiles(head.model) && migrations.length === 0) return [];
  const events = await store.events(head, { types: ["SKILL_INITIALIZED", "STATE_TRANSITION", "RUN_MIGRATED"] });
  return events.flatMap(({ payload, timestamp }) => {
    const { files } = payload as { files?: Baselines };
    return Object.values(files?.baselines ?? {}).map((id): [string, number] => [id, Date.parse(timestamp)]);
  });
}

async function toPurgeable(store: Store, head: Head): Promise<Purgeable> {
  const { skill, runId, token, seq, checkpoint } = head;
  return { skill, runId, token, seq, owesAction: !!owedAction(checkpoint), baselines: await baselinesOf(store, head) };
}

function timeOf(date: Date | string): number {
  // `Date` would read "30" or "May 5" as some day, and this deletes.
  const time = date instanceof Date ? date.getTime() : /^\d{4}-\d\d-\d\d/.test(date) ? Date.parse(date) : Number.NaN;
  if (!Number.isNaN(time)) return time;
  throw new RsaError(
    "bad-filter",
    `${JSON.stringify(date)} is no date. Write it as 2026-01-31 or 2026-01-31T12:00:00Z.`,
  );
}

async function finishedRuns(store: Store, skill: string, before: number): Promise<Purgeable[]> {
  const purgeable: Purgeable[] = [];
  for (const { runId, createdAt } of await findRuns(store, skill, { done: true })) {
    const head = Date.parse(createdAt) < before ? await store.findHead(skill, runId) : undefined;
    if (!head || !statusOf(head).done || dueWork(head, 0) || owedCall(head.checkpoint)) continue;
    const [move] = await store.events(head, { after: head.checkpoint.movedAt - 1, limit: 1 });
    if (move && Date.parse(move.timestamp) < before) purgeable.push(await toPurgeable(store, head));
  }
  return purgeable;
}

/** Runs with the same files share a baseline, and a fork keeps its source's. */
async function releaseBaselines(store: Store, purged: Purgeable[]): Promise<void> {
  const unused = new Map(purged.flatMap(({ baselines }) => baselines).sort(([, a], [, b]) => a - b));
  if (unused.size === 0) return;
  const began = Date.now();
  for (const { skill, runId } of await findRuns(store, undefined)) {
    const head = await store.findHead(skill, runId);
    for (const [id] of head ? await baselinesOf(store, head) : []) unused.delete(id);
    if (unused.size === 0) return;
  }
  // One that was taken again just now is another run's, whose step may not be stored yet.
  for (const [id, at] of unused) unused.set(id, Math.min(began, Math.max(at + STEP_MS, began - STEP_MS)));
  await forgetBaselines(store.workspace, unused);
}

async function erase(store: Store, runs: Purgeable[]): Promise<string[]> {
  const purged = (await (await store.ledger()).purge?.(runs)) ?? [];
  removeFiles(store.workspace, purged);
  unbind(store.workspace, purged);
  await releaseBaselines(store, purged);
  return purged.map(({ runId }) => runId);
}

async function purgeJob(store: Store, skill: string, runId: string, dryRun: boolean): Promise<string[]> {
  const key = { skill, runId };
  // On a shared ledger each machine has files of its own, and a purge may have been killed before it got to them.
  if (!(await store.findHead(skill, runId)) && hasFiles(store.workspace, key)) {
    if (!dryRun) removeFiles(store.workspace, [key]);
    if (!dryRun) unbind(store.workspace, [key]);
    return [runId];
  }
  for (;;) {
    const head = await store.head(key);
    const run = await toPurgeable(store, head);
    if (dryRun) return [runId];
    let lease: Lease | undefined;
    try {
      lease = run.owesAction ? await (await store.ledger()).lease(key) : undefined;
      if (run.owesAction && !lease) {
        const next = advice`Purge it once ${stepOn(key, "view")} shows that it has ended.`;
        throw new RsaError("busy", `The action of the run ${runId} is running.`, { next });
      }
      // Its parent must not wait for it, nor its children go on.
      if (!head.archived && (owesReport(head.checkpoint) || owedCall(head.checkpoint)))
        await archive(new Request(store, head));
      if ((await erase(store, [run])).length > 0) return [runId];
    } finally {
      await lease?.release();
    }
  }
}

/** Deletes runs for good, and gives their ids. */
export async function purge(store: Store, skill: string, options: PurgeOptions): Promise<string[]> {
  const { job, finishedBefore, dryRun = false } = options ?? {};
  if ((job === undefined) === (finishedBefore === undefined)) {
    throw new RsaError("bad-filter", "Say what to purge: either `job` or `finishedBefore`.");
  }
  const ledger = await store.existingLedger();
  if (ledger && !ledger.purge) {
    throw new RsaError("not-configured", "This ledger cannot delete runs. Give it the method `purge`.");
  }
  if (job !== undefined) return purgeJob(store, skill, checkRunId(job), dryRun);
  const runs = await finishedRuns(store, skill, timeOf(finishedBefore));
  return dryRun || runs.length === 0 ? runs.map(({ runId }) => runId) : erase(store, runs);
}
