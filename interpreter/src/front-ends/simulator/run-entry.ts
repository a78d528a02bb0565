import type { Head } from "../../history/head.ts";
import { statusOf } from "../../history/status.ts";
import { summaryOf } from "../../operations/find.ts";
import type { RunEntry } from "./protocol.ts";

export function entryOfRun(run: Parameters<typeof summaryOf>[0]): RunEntry {
  const { skill, run_id: id, state, seq, done, active, archived, waiting_for, created_at } = summaryOf(run);
  return { skill, id, state, seq, done, active, archived, waitingFor: waiting_for, createdAt: created_at };
}

export function entryOfHead(head: Head): RunEntry {
  const { skill, runId: id, seq, archived } = head;
  const { state, done, waitingFor } = statusOf(head);
  return { skill, id, state, seq, done, archived, waitingFor: archived ? [] : waitingFor };
}
