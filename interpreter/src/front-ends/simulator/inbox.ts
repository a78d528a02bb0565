import { clip } from "@rsa/compiler/diagram";
import { getOrMake, RsaError } from "@rsa/schemas";
import QuickLRU from "quick-lru";
import { type FoundWaiting, findWaiting, otherWorkspaces, waitingRunOf } from "../waiting/list.ts";
import type { InboxList } from "./protocol.ts";
import { revisionOf } from "./run-entry.ts";
import { StoredRuns } from "./stored-runs.ts";

const LONGEST_GIST = 240;
const CACHED_ROWS = 5000;

/** What waits for a person in a workspace, and in the other worktrees of its repository. */
export class Inbox {
  readonly own: StoredRuns;
  readonly #workspace: string;
  readonly #others = new Map<string, StoredRuns>();
  /** By the run's revision, so that a question is worded again only when its run has changed. */
  readonly #rows = new QuickLRU<string, InboxList["runs"][number]>({ maxSize: CACHED_ROWS });

  constructor(workspace: string) {
    this.#workspace = workspace;
    this.own = new StoredRuns(workspace);
  }

  /** A request can name only a worktree that git lists, so it leads to no other folder. */
  runsIn(worktree: string | undefined): StoredRuns {
    if (worktree === undefined) return this.own;
    if (otherWorkspaces(this.#workspace).includes(worktree)) return this.#other(worktree);
    throw new RsaError("no-workspace", `${worktree} is no worktree of this repository that has runs.`);
  }

  async count(): Promise<number> {
    return (await this.#find()).found.length;
  }

  async list(limit: number): Promise<InboxList> {
    const { found, unread } = await this.#find();
    const runs: InboxList["runs"] = [];
    for (const one of found.slice(0, limit)) {
      const key = `${revisionOf(one.run)} ${one.store.workspace}`;
      const row = this.#rows.get(key) ?? (await this.#rowOf(one));
      if (!row) continue;
      this.#rows.set(key, row);
      runs.push(row);
    }
    return { runs, unlisted: Math.max(0, found.length - limit), unread };
  }

  async close(): Promise<void> {
    await Promise.all([this.own, ...this.#others.values()].map((runs) => runs.close()));
  }

  async #find(): Promise<FoundWaiting> {
    return findWaiting(await this.own.currentStore(), (dir) => this.#other(dir).currentStore());
  }

  #other(dir: string): StoredRuns {
    return getOrMake(this.#others, dir, () => new StoredRuns(dir));
  }

  async #rowOf({ store, run }: FoundWaiting["found"][number]): Promise<InboxList["runs"][number] | undefined> {
    const head = await store.findHead(run.skill, run.runId);
    const waiting = head && (await waitingRunOf(store, head, true));
    if (!waiting) return undefined;
    const { skill, run_id: id, workspace, goal, since, items, question } = waiting;
    const gist = clip(items[0] ?? question.split("\n").at(-1) ?? "", LONGEST_GIST);
    return { skill, id, worktree: this.#others.has(workspace) ? workspace : undefined, goal, since, gist };
  }
}
