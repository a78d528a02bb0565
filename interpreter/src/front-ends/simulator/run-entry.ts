import type { FoundRun } from "@rsa/schemas";
import { isContained } from "../../history/checkpoint.ts";
import type { Head } from "../../history/head.ts";
import { statusOf } from "../../history/status.ts";
import { summaryOf } from "../../operations/find.ts";
import { goalOf } from "../waiting/goal.ts";
import type { RunEntry } from "./protocol.ts";

/** Returns a text that changes whenever the run does. */
export const revisionOf = ({ token, seq, archived }: FoundRun): string => `${token} ${seq} ${archived}`;

export function entryOfRun(run: FoundRun): RunEntry {
  const { skill, run_id: id, state, seq, done, active, archived, waiting_for, created_at } = summaryOf(run);
  return { skill, id, state, seq, done, active, archived, waitingFor: waiting_for, createdAt: created_at };
}

export function entryOfHead(head: Head): RunEntry {
  const { skill, runId: id, seq, archived, checkpoint } = head;
  const { state, done, waitingFor } = statusOf(head);
  const isPaused = checkpoint.actionStopped !== undefined || checkpoint.isPausedFork;
  const stopped = isContained(checkpoint) ? "contained" : isPaused && !archived ? "paused" : undefined;
  const waits = archived || stopped === "contained" ? [] : waitingFor;
  return { skill, id, state, seq, done, archived, waitingFor: waits, stopped, goal: goalOf(head) };
}
