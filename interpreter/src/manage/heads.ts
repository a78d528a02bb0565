import type { Head, Host } from "../runs/host.ts";
import { findRuns } from "./find.ts";

/** Each run of a skill, oldest first, with one checkpoint in memory at a time. One that is purged meanwhile is left out. */
export async function* headsOf(host: Host, skill: string): AsyncGenerator<{ head: Head; createdAt: string }> {
  for (const { runId, createdAt } of await findRuns(host, skill)) {
    const head = await host.findHead(skill, runId);
    if (head) yield { head, createdAt };
  }
}
