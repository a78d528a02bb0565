import { join } from "node:path";
import { namesIn } from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";
import type { Baselines } from "../../history/events.ts";
import type { Head } from "../../history/head.ts";
import type { Store } from "../../store/store.ts";
import { forgetBaselines } from "../../workspace/files/forget.ts";
import { restsOnFiles } from "../../workspace/project.ts";
import { rsaFolderOf } from "../../workspace/rsa-folder.ts";
import { findRuns } from "../find.ts";
import { mirrorsOnly } from "./run-files.ts";

export type TakenBaseline = [id: string, at: number];

/** A step usually commits within this time of taking its baseline. */
const STEP_MS = 60_000;
/** A baseline that no commit has named after this time was left by a step that was interrupted. */
const ABANDONED_MS = 3_600_000;

/** Returns the baselines that a run's history names. */
export async function baselinesOf(store: Store, head: Head): Promise<TakenBaseline[]> {
  const migrations = await store.events(head, { types: ["RUN_MIGRATED"], limit: 1 });
  if (!restsOnFiles(head.model) && migrations.length === 0) return [];
  const events = await store.events(head, { types: ["SKILL_INITIALIZED", "STATE_TRANSITION", "RUN_MIGRATED"] });
  return events.flatMap(({ payload, timestamp }) => {
    const { files } = payload as { files?: Baselines };
    return Object.values(files?.baselines ?? {}).map((id): TakenBaseline => [id, Date.parse(timestamp)]);
  });
}

/** Removes the baselines of purged runs, and those of interrupted steps, unless a run that is left names them. */
export async function removeUnusedBaselines(store: Store, ofPurged: TakenBaseline[]): Promise<void> {
  const stored = namesIn(join(rsaFolderOf(store.workspace), "files", "baselines"));
  if (stored.length === 0) return;
  const now = Date.now();
  const runs = await findRuns(store, undefined);
  // A baseline that this ledger never named may be one of another ledger that is used in this workspace.
  const isOnlyLedger = !store.options.ledger && mirrorsOnly(store.workspace, runs);
  // A baseline goes only if it was last taken by the time given here. A later taking is a step that may yet be stored.
  const unused = new Map(isOnlyLedger ? stored.map((id) => [id, now - ABANDONED_MS]) : []);
  for (const [id, at] of ofPurged.toSorted(([, a], [, b]) => a - b))
    unused.set(id, Math.min(now, Math.max(at + STEP_MS, now - STEP_MS)));
  try {
    for (const { skill, runId } of runs) {
      if (unused.size === 0) return;
      const head = await store.findHead(skill, runId);
      for (const [id] of head ? await baselinesOf(store, head) : []) unused.delete(id);
    }
  } catch (error) {
    // A run that cannot be read may need any of them.
    if (error instanceof RsaError) return;
    throw error;
  }
  if (unused.size > 0) await forgetBaselines(store.workspace, unused);
}
