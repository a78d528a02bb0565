import { type Lease, RsaError, type RunAt } from "@rsa/schemas";
import { owedAction, owedCall, owesReport } from "../runs/checkpoint.ts";
import type { Baselines } from "../runs/events.ts";
import type { Head, Host } from "../runs/host.ts";
import { dueWork } from "../runs/owed/due.ts";
import { restsOnFiles } from "../runs/project.ts";
import { Request } from "../runs/request.ts";
import { commandOn } from "../runs/run-id.ts";
import { statusOf } from "../runs/status.ts";
import { unbind } from "../sessions/bindings.ts";
import { checkRunId } from "../workspace/locate.ts";
import { findRuns } from "./find.ts";
import { hasFiles, removeFiles } from "./run-files.ts";

export type PurgeOptions = (
  | { job: string; finishedBefore?: undefined }
  | { finishedBefore: Date | string; job?: undefined }
) & {
  /** Only tell which runs would go. */
  dryRun?: boolean;
};

/** `baselines` are those that its history names, each with the time at which it was taken. */
type Doomed = RunAt & { owesAction: boolean; baselines: [id: string, at: number][] };

/** A step takes its baseline no longer than this before it commits. */
const STEP_MS = 60_000;

async function baselinesOf(host: Host, head: Head): Promise<Doomed["baselines"]> {
  const migrations = await host.events(head, { types: ["RUN_MIGRATED"], limit: 1 });
  if (!restsOnFiles(head.model) && migrations.length === 0) return [];
  const events = await host.events(head, { types: ["SKILL_INITIALIZED", "STATE_TRANSITION", "RUN_MIGRATED"] });
  return events.flatMap(({ payload, timestamp }) => {
    const { files } = payload as { files?: Baselines };
    return Object.values(files?.baselines ?? {}).map((id): [string, number] => [id, Date.parse(timestamp)]);
  });
}

async function doom(host: Host, head: Head): Promise<Doomed> {
  const { skill, runId, seq, checkpoint } = head;
  return { skill, runId, seq, owesAction: !!owedAction(checkpoint), baselines: await baselinesOf(host, head) };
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

async function finishedRuns(host: Host, skill: string, before: number): Promise<Doomed[]> {
  const doomed: Doomed[] = [];
  for (const { runId, createdAt } of await findRuns(host, skill, { done: true })) {
    const head = Date.parse(createdAt) < before ? await host.findHead(skill, runId) : undefined;
    if (!head || !statusOf(head).done || dueWork(head, 0) || owedCall(head.checkpoint)) continue;
    const [move] = await host.events(head, { after: head.checkpoint.movedAt - 1, limit: 1 });
    if (move && Date.parse(move.timestamp) < before) doomed.push(await doom(host, head));
  }
  return doomed;
}

/** Runs with the same files share a baseline, and a fork keeps its source's. */
async function releaseBaselines(host: Host, purged: Doomed[]): Promise<void> {
  const unused = new Map(purged.flatMap(({ baselines }) => baselines).sort(([, a], [, b]) => a - b));
  if (unused.size === 0) return;
  const began = Date.now();
  for (const { skill, runId } of await findRuns(host, undefined)) {
    const head = await host.findHead(skill, runId);
    for (const [id] of head ? await baselinesOf(host, head) : []) unused.delete(id);
    if (unused.size === 0) return;
  }
  // One that was taken again just now is another run's, whose step may not be stored yet.
  for (const [id, at] of unused) unused.set(id, Math.min(began, Math.max(at + STEP_MS, began - STEP_MS)));
  await (await import("../files/forget.ts")).forgetBaselines(host.workspace, unused);
}

async function erase(host: Host, runs: Doomed[]): Promise<string[]> {
  const purged = (await (await host.ledger()).purge?.(runs)) ?? [];
  removeFiles(host.workspace, purged);
  unbind(host.workspace, purged);
  await releaseBaselines(host, purged);
  return purged.map(({ runId }) => runId);
}

async function purgeJob(host: Host, skill: string, runId: string, dryRun: boolean): Promise<string[]> {
  const key = { skill, runId };
  // On a shared ledger each machine has files of its own, and a purge may have been killed before it got to them.
  if (!(await host.findHead(skill, runId)) && hasFiles(host.workspace, key)) {
    if (!dryRun) removeFiles(host.workspace, [key]);
    if (!dryRun) unbind(host.workspace, [key]);
    return [runId];
  }
  for (;;) {
    const head = await host.head(key);
    const run = await doom(host, head);
    if (dryRun) return [runId];
    let lease: Lease | undefined;
    try {
      lease = run.owesAction ? await (await host.ledger()).lease(key) : undefined;
      if (run.owesAction && !lease) {
        const mend = `Purge it once ${commandOn(key, "state")} shows that it has ended.`;
        throw new RsaError("busy", `The action of the run ${runId} is running. ${mend}`);
      }
      // Its parent must not wait for it, nor its children go on.
      if (!head.archived && (owesReport(head.checkpoint) || owedCall(head.checkpoint)))
        await (await import("../runs/archive.ts")).archive(new Request(host, head));
      if ((await erase(host, [run])).length > 0) return [runId];
    } finally {
      await lease?.release();
    }
  }
}

/** Deletes runs for good, and gives their ids. */
export async function purge(host: Host, skill: string, options: PurgeOptions): Promise<string[]> {
  const { job, finishedBefore, dryRun = false } = options ?? {};
  if ((job === undefined) === (finishedBefore === undefined)) {
    throw new RsaError("bad-filter", "Say what to purge: either `job` or `finishedBefore`.");
  }
  const ledger = await host.existingLedger();
  if (ledger && !ledger.purge) {
    throw new RsaError("not-configured", "This ledger cannot delete runs. Give it the method `purge`.");
  }
  if (job !== undefined) return purgeJob(host, skill, checkRunId(job), dryRun);
  const runs = await finishedRuns(host, skill, timeOf(finishedBefore));
  return dryRun || runs.length === 0 ? runs.map(({ runId }) => runId) : erase(host, runs);
}
