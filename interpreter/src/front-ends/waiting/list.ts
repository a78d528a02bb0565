// What waits for a person, as `rsa approve` and `rsa view` both list it.

import { realPath } from "@rsa/compiler/node";
import { type FoundRun, messageOf, RsaError } from "@rsa/schemas";
import { type Head, proposalAt } from "../../history/head.ts";
import { findRuns } from "../../operations/find.ts";
import { withContents } from "../../step/evidence.ts";
import type { Store } from "../../store/store.ts";
import { questionOf } from "../../views/question.ts";
import { hasLedger } from "../../workspace/rsa-folder.ts";
import { worktreesOf } from "../../workspace/worktrees.ts";
import { shellWord } from "../wording/step-names.ts";
import { userCommand } from "../wording/user-commands.ts";
import { goalOf } from "./goal.ts";
import type { WaitingRun } from "./types.ts";

export interface FoundWaiting {
  /** The newest first, each with the store that holds it. */
  found: { store: Store; run: FoundRun }[];
  /** Why the runs of another worktree are missing. */
  unread: string[];
}

/** A session that starts in another git worktree stores its runs there, unless all share a database. */
export function otherWorkspaces(workspace: string): string[] {
  const dirs = process.env.RSA_DATABASE_URL ? [] : worktreesOf(workspace).map(({ dir }) => dir);
  return dirs.filter((dir) => dir !== realPath(workspace) && hasLedger(dir));
}

/** Finds the runs of all skills that wait for a person, in a workspace and in its repository's other worktrees. */
export async function findWaiting(own: Store, storeAt: (dir: string) => Store | Promise<Store>): Promise<FoundWaiting> {
  const waitingIn = async (store: Store): Promise<FoundWaiting["found"]> =>
    (await findRuns(store, undefined, { waiting: "person" })).map((run) => ({ store, run }));
  const lists = [await waitingIn(own)];
  const unread: string[] = [];
  for (const dir of otherWorkspaces(own.workspace)) {
    try {
      lists.push(await waitingIn(await storeAt(dir)));
    } catch (error) {
      unread.push(`The runs in the worktree ${dir} cannot be read. ${messageOf(error)}`);
    }
  }
  const found = lists.flat().reverse();
  return { found: found.sort((a, b) => Date.parse(b.run.createdAt) - Date.parse(a.run.createdAt)), unread };
}

/** Returns what a run asks, if anything. With `isElsewhere`, the command works from any folder. */
export async function waitingRunOf(store: Store, stored: Head, isElsewhere: boolean): Promise<WaitingRun | undefined> {
  const faults: string[] = [];
  // Lost evidence must not hide this run, or the others.
  const head = await withContents(store, stored).catch((error: unknown) => {
    if (!(error instanceof RsaError)) throw error;
    faults.push(messageOf(error));
    return stored;
  });
  const { skill, runId, checkpoint } = head;
  // These have fields of their own here, so the question is worded without them.
  const { filesReason, reviewReason, proposal: _, ...rest } = checkpoint;
  const question = await questionOf({ ...head, checkpoint: rest });
  if (!question) return undefined;
  const isGate = question.kind === "gate";
  const proposal = isGate ? proposalAt(head) : undefined;
  const [raised] = await store.events(head, { after: question.id - 1, limit: 1 });
  const words = `approve ${shellWord(skill)} --job ${shellWord(runId)}`;
  return (
    raised && {
      skill,
      run_id: runId,
      workspace: store.workspace,
      state: checkpoint.state,
      goal: goalOf(head),
      since: raised.timestamp,
      reasons: [...faults, ...(isGate ? [filesReason, reviewReason] : [])].filter((one) => one !== undefined),
      items: proposal?.lines ?? [],
      diff: proposal?.diff || undefined,
      question: question.text.trim(),
      payload: isGate ? undefined : question.payload,
      command: userCommand("rsa", words, store.workspace, isElsewhere),
    }
  );
}
