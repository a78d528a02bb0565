// Deleting runs and their files. Once a run's rows are gone, nothing in the ledger says which files were its own. So a
// purge first lists its runs in `.rsa/.purges/`, and any later purge finishes a list that is still there.

import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { countOf } from "@rsa/compiler/machine";
import { namesIn, reportProgress, writeAtomically } from "@rsa/compiler/node";
import { messageOf, orNothing, RsaError, type RunAt } from "@rsa/schemas";
import type { Head } from "../../history/head.ts";
import type { Store } from "../../store/store.ts";
import { rsaFolderOf } from "../../workspace/rsa-folder.ts";
import { unbind } from "../../workspace/session-bindings.ts";
import { baselinesOf, removeUnusedBaselines, type TakenBaseline } from "./baselines.ts";
import { removeFiles } from "./run-files.ts";

type Listed = RunAt & { baselines: TakenBaseline[] };

/** The lists of purges that did not finish, and those of their runs whose rows are gone. */
export interface Unfinished {
  lists: string[];
  runs: Listed[];
}

/** The dot keeps it apart from the folders of skills. */
const listsFolderOf = ({ workspace }: Store): string => join(rsaFolderOf(workspace), ".purges");

/** A list is gone if its purge has finished meanwhile. */
const readList = (file: string): Listed[] => orNothing(() => JSON.parse(readFileSync(file, "utf8"))) ?? [];

function writeList(store: Store, runs: Listed[]): string[] {
  if (runs.length === 0 || !existsSync(rsaFolderOf(store.workspace))) return [];
  const file = join(listsFolderOf(store), `${randomUUID()}.json`);
  try {
    writeAtomically(file, JSON.stringify(runs));
    return [file];
  } catch (error) {
    const mend = "Check that the disk has room and that you may write there, then purge again.";
    throw new RsaError("storage", `Nothing was deleted, since ${file} cannot be written: ${messageOf(error)}. ${mend}`);
  }
}

export async function findUnfinished(store: Store): Promise<Unfinished> {
  const folder = listsFolderOf(store);
  const lists = namesIn(folder).flatMap((name) => (name.endsWith(".json") ? join(folder, name) : []));
  const runs: Listed[] = [];
  for (const run of lists.flatMap(readList)) {
    if ((await store.findHead(run.skill, run.runId))?.token !== run.token) runs.push(run);
  }
  return { lists, runs };
}

/** Deletes each run that has not moved since it was read, and returns those. It also finishes the `earlier` purges. */
export async function erase(store: Store, heads: Head[], earlier: Unfinished): Promise<RunAt[]> {
  const runs: Listed[] = [];
  for (const head of heads) {
    const { skill, runId, token, seq } = head;
    runs.push({ skill, runId, token, seq, baselines: await baselinesOf(store, head) });
  }
  reportProgress(`deleting ${countOf(runs.length, "run")}`);
  const lists = [...earlier.lists, ...writeList(store, runs)];
  // These go first, since the ledger may need their room on the disk.
  removeFiles(store.workspace, earlier.runs);
  const purged = (await (await store.existingLedger())?.purge(runs)) ?? [];
  removeFiles(store.workspace, purged);
  const gone = [...earlier.runs, ...purged];
  const nameless = [...purged];
  // A session may be driving a new run that has taken the name since the earlier purge.
  for (const run of earlier.runs) if (!(await store.findHead(run.skill, run.runId))) nameless.push(run);
  unbind(store.workspace, nameless);
  await removeUnusedBaselines(
    store,
    gone.flatMap(({ baselines }) => baselines),
  );
  for (const list of lists) rmSync(list, { force: true });
  return purged;
}
