import type { Head } from "../history/head.ts";
import type { Store } from "../store/store.ts";
import { findRuns } from "./find.ts";

/** Each run of a skill, oldest first, with one checkpoint in memory at a time. One that is purged meanwhile is left out. */
export async function* headsOf(store: Store, skill: string): AsyncGenerator<{ head: Head; createdAt: string }> {
  for (const { runId, createdAt } of await findRuns(store, skill)) {
    const head = await store.findHead(skill, runId);
    if (head) yield { head, createdAt };
  }
}
