import { statSync } from "node:fs";
import type { FoundRun } from "@rsa/schemas";
import { getOrMake } from "@rsa/schemas";
import QuickLRU from "quick-lru";
import type { RunEvent } from "../../history/events.ts";
import { findRuns, type RunFilter } from "../../operations/find.ts";
import { definitionAt } from "../../store/definition-at.ts";
import { Store } from "../../store/store.ts";
import { rsaFolderOf } from "../../workspace/rsa-folder.ts";
import { diffInQuestion, diffText, wholeChange } from "../waiting/change.ts";
import { waitingRunOf } from "../waiting/list.ts";
import { factsOf, testResults } from "./facts.ts";
import { familyOf } from "./family.ts";
import type { Api, Family, Measured, RunEntry, RunsRequest } from "./protocol.ts";
import { entryOfHead, entryOfRun, revisionOf } from "./run-entry.ts";
import type { History } from "./scene.ts";
import { hasWords } from "./search.ts";
import { StoredStats } from "./stored-stats.ts";

const CACHED_ENTRIES = 20_000;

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
  readonly #stats = new Map<string, StoredStats>();
  /** What only a run's checkpoint tells, by the run's revision. */
  readonly #entries = new QuickLRU<string, RunEntry>({ maxSize: CACHED_ENTRIES });

  constructor(workspace: string) {
    this.#workspace = workspace;
    this.#store = new Store({ workspace });
  }

  async skills(): Promise<string[]> {
    return [...new Set((await findRuns(await this.currentStore(), undefined)).map(({ skill }) => skill))];
  }

  async list({ skill, show, search, counted, limit }: RunsRequest): Promise<Api["runs"]["reply"]> {
    const store = await this.currentStore();
    const all = (await findRuns(store, skill, FILTERS[show])).filter(
      ({ archived }) => !archived || show !== "unfinished",
    );
    const found = (counted ? await this.#statsOf(store, skill).behind(counted, all) : all).reverse();
    const isSearch = search.trim() !== "";
    const entries: RunEntry[] = [];
    for (const run of isSearch ? found : found.slice(0, limit)) entries.push(await this.#entryOf(store, run));
    const runs = entries.filter(({ id, state, goal = "" }) => hasWords(`${id} ${state} ${goal}`, search));
    return { runs: runs.slice(0, limit), matching: isSearch ? runs.length : found.length };
  }

  async current(skill: string, id?: string): Promise<Api["run"]["reply"]> {
    const store = await this.currentStore();
    const named = await store.findHead(skill, id);
    const newest = named || id !== undefined ? undefined : (await findRuns(store, skill)).at(-1);
    const head = named ?? (newest && (await store.findHead(skill, newest.runId)));
    return { run: head && entryOfHead(head) };
  }

  async question(skill: string, runId: string): Promise<Api["question"]["reply"]> {
    const store = await this.currentStore();
    const head = await store.findHead(skill, runId);
    const waiting = head && (await waitingRunOf(store, head, true));
    if (!head || !waiting) return {};
    const facts = factsOf(head, (await this.history(skill, head.runId)).events);
    const change = (await diffInQuestion(store, head)) ? "in question" : wholeChange(head) && "at hand";
    return { asked: { waiting, facts, change } };
  }

  async diff(skill: string, runId: string): Promise<string> {
    const store = await this.currentStore();
    const head = await store.head({ skill, runId });
    const rule = (await diffInQuestion(store, head)) ?? wholeChange(head);
    return rule ? diffText(store, head, rule) : "";
  }

  /** The run is looked up first, so that a request can lead to no other file than a run's own. */
  async tests({ skill, id, started, search }: Api["tests"]["request"]): Promise<Api["tests"]["reply"]> {
    const head = await (await this.currentStore()).head({ skill, runId: id });
    return testResults(this.#workspace, head, started, search);
  }

  async family(skill: string, runId?: string): Promise<Family> {
    const store = await this.currentStore();
    return familyOf(store, await store.head({ skill, runId }));
  }

  async stats(skill: string): Promise<Measured> {
    return this.#statsOf(await this.currentStore(), skill).measure();
  }

  async history(skill: string, runId: string): Promise<History> {
    const store = await this.currentStore();
    const head = await store.head({ skill, runId });
    // By the first event, since a purged run's name may be used again.
    const [first] = await store.events(head, { limit: 1 });
    const known = this.#known[0]?.id === first?.id ? this.#known : [];
    const events = known.concat(await store.events(head, { after: known.length }));
    this.#known = events;
    const modelAt: History["modelAt"] = async (seq) => (await definitionAt(store, head, seq)).model;
    const asks = await waitingRunOf(store, head, true);
    return { skill, runId, archived: head.archived, model: head.model, modelAt, events, asks };
  }

  close(): Promise<void> {
    return this.#store.close();
  }

  #statsOf(store: Store, skill: string): StoredStats {
    return getOrMake(this.#stats, skill, () => new StoredStats(store, skill));
  }

  async #entryOf(store: Store, run: FoundRun): Promise<RunEntry> {
    let entry = this.#entries.get(revisionOf(run));
    const head = entry ? undefined : await store.findHead(run.skill, run.runId);
    if (head) {
      entry = entryOfHead(head);
      this.#entries.set(revisionOf(run), entry);
    }
    return { ...entryOfRun(run), ...entry };
  }

  /** An author who deletes `.rsa` to start afresh must not be shown the deleted ledger for ever. */
  async currentStore(): Promise<Store> {
    const createdAt = statSync(rsaFolderOf(this.#workspace), { throwIfNoEntry: false })?.birthtimeMs;
    if (createdAt !== this.#folderCreatedAt) {
      const stale = this.#store;
      this.#store = new Store({ workspace: this.#workspace });
      this.#folderCreatedAt = createdAt;
      this.#known = [];
      this.#stats.clear();
      await stale.close();
    }
    return this.#store;
  }
}
