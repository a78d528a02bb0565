import { reportProgress } from "@rsa/compiler/node";
import type { Head } from "../history/head.ts";
import type { Store } from "../store/store.ts";
import { findRuns } from "./find.ts";

/** Each run of a skill, oldest first, with one checkpoint in memory at a time. One that is purged meanwhile is left out. */
export async function* headsOf(store: Store, skill: string): AsyncGenerator<{ head: Head; createdAt: string }> {
  const runs = await findRuns(store, skill);
  for (const [index, { runId, createdAt }] of runs.entries()) {
    reportProgress(`run ${index + 1} of ${runs.length}`);
    const head = await store.findHead(skill, runId);
    if (head) yield { head, createdAt };
  }
}
