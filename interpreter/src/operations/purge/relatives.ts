// Which runs go with a purged run. A child holds what its parent passed to it, so it goes too. A fork is a run of its
// own with a copy of the history, so it stays, and so do the children whose outcomes are in that copy.
import { basename } from "node:path";
import type { RunKey } from "@rsa/schemas";
import type { Head } from "../../history/head.ts";
import type { Store } from "../../store/store.ts";
import { findChild } from "../../work/family.ts";
import { findRuns } from "../find.ts";

/** A run that a purge did not ask for, and that may hold the purged runs' data. */
export interface PurgeRelative {
  skill: string;
  run_id: string;
  /**
   * `purged` is a child that goes too. The others stay: a `fork` shares history with a purged run, a `shared` child
   * belongs to such a fork too, and a `recent` child had not finished before `finishedBefore`.
   */
  outcome: "purged" | "fork" | "shared" | "recent";
}

export interface PurgePlan {
  /** Children come before their parents, so that an interrupted purge leaves no child that cannot be found again. */
  runs: Head[];
  relatives: PurgeRelative[];
}

export const nameOf = ({ skill, runId }: RunKey): string => JSON.stringify([skill, runId]);

/** Returns the runs that a transition's `invoke` has started, or is about to. */
async function invokedBy(store: Store, run: Head): Promise<RunKey[]> {
  const started = (await store.events(run, { types: ["CHILD_RUN_STARTED"] })).flatMap(({ type, payload }) =>
    type === "CHILD_RUN_STARTED" ? { skill: payload.skill, runId: payload.child_run_id } : [],
  );
  const owed = run.checkpoint.owed.filter((work) => work.kind === "child");
  return [...started, ...owed.map(({ skill, runId }) => ({ skill: basename(skill), runId }))];
}

/** Returns the children that a run's history names, and that still exist. */
async function childrenOf(store: Store, run: Head): Promise<Head[]> {
  const children: (Head | undefined)[] = [];
  let call = { skill: "", count: 0 };
  for (const { type, payload } of await store.events(run, { types: ["CALL_STARTED", "CALL_FORKED"] })) {
    if (type === "CALL_STARTED") call = payload;
    else if (type !== "CALL_FORKED") continue;
    for (let index = 0; index < call.count; index++)
      children.push(await findChild(store, { skill: call.skill, id: payload.id }, index));
  }
  for (const { skill, runId } of await invokedBy(store, run)) children.push(await store.findHead(skill, runId));
  // One without a parent has only taken the name of a purged child.
  return children.filter((child): child is Head => child?.checkpoint.parentRunId !== undefined);
}

/** Returns the ids of the children that a run has invoked, or whose outcome it has taken. */
async function childIdsUsedBy(store: Store, run: Head): Promise<string[]> {
  const ended = (await store.events(run, { types: ["CALL_CHILD_ENDED"] })).flatMap(({ type, payload }) =>
    type === "CALL_CHILD_ENDED" ? payload.result.run_id : [],
  );
  return [...ended, ...(await invokedBy(store, run)).map(({ runId }) => runId)];
}

/** Returns what a run has in common with its forks and its source: their first events differ only in ids. */
async function originOf(store: Store, run: RunKey): Promise<string> {
  const [first] = await store.events(run, { limit: 1 });
  return JSON.stringify([first?.timestamp, first?.payload]);
}

/** Returns the other runs that share history with `runs`: their forks, their sources, and the forks of those. */
async function forksOf(store: Store, runs: Head[]): Promise<Head[]> {
  const names = new Set(runs.map(nameOf));
  const linked = new Set(runs.flatMap(({ runId, checkpoint }) => [runId, checkpoint.parentRunId ?? runId]));
  const origins = new Set<string>();
  for (const run of runs) origins.add(await originOf(store, run));
  const forks: Head[] = [];
  for (const skill of new Set(runs.map((run) => run.skill))) {
    // The oldest come first, so a source is linked before its forks are reached.
    for (const run of await findRuns(store, skill)) {
      const isLinked = linked.has(run.runId) || linked.has(run.status.parentRunId ?? "");
      if (!isLinked || names.has(nameOf(run)) || !origins.has(await originOf(store, run))) continue;
      linked.add(run.runId);
      const fork = await store.findHead(skill, run.runId);
      if (fork) forks.push(fork);
    }
  }
  return forks;
}

/** Returns `roots` with their descendants, but for the children that a fork needs or that `mayGo` refuses. */
export async function planPurge(store: Store, roots: Head[], mayGo: (child: Head) => Promise<boolean>) {
  const plan: PurgePlan = { runs: [], relatives: [] };
  const seen = new Set(roots.map(nameOf));
  const note = (run: Head, outcome: PurgeRelative["outcome"]): void => {
    seen.add(nameOf(run));
    plan.relatives.push({ skill: run.skill, run_id: run.runId, outcome });
  };
  for (let generation = roots; generation.length > 0; ) {
    plan.runs = [...generation, ...plan.runs];
    const forks = (await forksOf(store, generation)).filter((fork) => !seen.has(nameOf(fork)));
    const shared = new Set<string>();
    for (const fork of forks) {
      note(fork, "fork");
      for (const id of await childIdsUsedBy(store, fork)) shared.add(id);
    }
    const next: Head[] = [];
    for (const parent of generation) {
      for (const child of await childrenOf(store, parent)) {
        if (seen.has(nameOf(child))) continue;
        const isShared = shared.has(child.runId) || forks.some(({ runId }) => runId === child.checkpoint.parentRunId);
        const outcome = isShared ? "shared" : (await mayGo(child)) ? "purged" : "recent";
        note(child, outcome);
        if (outcome === "purged") next.push(child);
      }
    }
    generation = next;
  }
  return plan;
}
