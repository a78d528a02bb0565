import { statSync } from "node:fs";
import { sha256 } from "@rsa/compiler/node";
import type { RunEvent } from "../../history/events.ts";
import { findRuns, type RunFilter } from "../../operations/find.ts";
import { statsOf } from "../../operations/stats/stats.ts";
import { definitionAt } from "../../store/definition-at.ts";
import { Store } from "../../store/store.ts";
import { rsaFolderOf } from "../../workspace/rsa-folder.ts";
import { familyOf } from "./family.ts";
import type { Api, Family, Measured, RunsRequest } from "./protocol.ts";
import { entryOfHead, entryOfRun } from "./run-entry.ts";
import type { History } from "./scene.ts";
import { statsDrawingOf } from "./stats-drawing.ts";

const FILTERS: Record<RunsRequest["show"], RunFilter> = {
  all: {},
  person: { waiting: "person" },
  unfinished: { done: false },
  finished: { done: true },
};

/** Reads a workspace's runs. It goes to the ledger itself, since a `Run` mends the JSONL mirror as it reads. */
export class StoredRuns {
  readonly #workspace: string;
  #store: Store;
  #folderCreatedAt: number | undefined;
  /** The events of the run last asked for. A history only grows, so only its end is read again. */
  #known: RunEvent[] = [];
  #measured: { revision: string; reply: Measured } | undefined;

  constructor(workspace: string) {
    this.#workspace = workspace;
    this.#store = new Store({ workspace });
  }

  async skills(): Promise<string[]> {
    return [...new Set((await findRuns(await this.#currentStore(), undefined)).map(({ skill }) => skill))];
  }

  async list({ skill, show, search, state, limit }: RunsRequest): Promise<Api["runs"]["reply"]> {
    const words = search.toLowerCase().split(/\s+/);
    const found = (await findRuns(await this.#currentStore(), skill, { ...FILTERS[show], state }))
      .filter(({ archived }) => !archived || show !== "unfinished")
      .filter(({ runId, status }) => words.every((word) => `${runId} ${status.state}`.toLowerCase().includes(word)));
    return { runs: found.slice(-limit).reverse().map(entryOfRun), matching: found.length };
  }

  async current(skill: string, id?: string): Promise<Api["run"]["reply"]> {
    const store = await this.#currentStore();
    const forPerson = (await findRuns(store, skill, FILTERS.person)).length;
    const head = await store.findHead(skill, id);
    const newest = head || id !== undefined ? undefined : (await findRuns(store, skill)).at(-1);
    return { run: head ? entryOfHead(head) : newest && entryOfRun(newest), forPerson };
  }

  async family(skill: string, runId?: string): Promise<Family> {
    const store = await this.#currentStore();
    return familyOf(store, await store.head({ skill, runId }));
  }

  /** Counted again only when a run has changed, since that reads every history. */
  async stats(skill: string): Promise<Measured> {
    const store = await this.#currentStore();
    const runs = await findRuns(store, skill);
    const revision = sha256(JSON.stringify([skill, runs.map((run) => [run.createdAt, run.seq, run.archived])]));
    if (this.#measured?.revision !== revision) {
      const stats = await statsOf(store, skill);
      const newest = runs.at(-1);
      const picture = newest && (await statsDrawingOf((await store.head(newest)).model, stats));
      this.#measured = { revision, reply: { stats, picture } };
    }
    return this.#measured.reply;
  }

  async history(skill: string, runId: string): Promise<History> {
    const store = await this.#currentStore();
    const head = await store.head({ skill, runId });
    // By the first event, since a purged run's name may be used again.
    const [first] = await store.events(head, { limit: 1 });
    const known = this.#known[0]?.id === first?.id ? this.#known : [];
    const events = known.concat(await store.events(head, { after: known.length }));
    this.#known = events;
    const modelAt: History["modelAt"] = async (seq) => (await definitionAt(store, head, seq)).model;
    return { skill, runId, archived: head.archived, model: head.model, modelAt, events };
  }

  close(): Promise<void> {
    return this.#store.close();
  }

  /** An author who deletes `.rsa` to start afresh must not be shown the deleted ledger for ever. */
  async #currentStore(): Promise<Store> {
    const createdAt = statSync(rsaFolderOf(this.#workspace), { throwIfNoEntry: false })?.birthtimeMs;
    if (createdAt !== this.#folderCreatedAt) {
      const stale = this.#store;
      this.#store = new Store({ workspace: this.#workspace });
      this.#folderCreatedAt = createdAt;
      this.#known = [];
      await stale.close();
    }
    return this.#store;
  }
}
