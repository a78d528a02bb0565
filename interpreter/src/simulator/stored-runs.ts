import { statSync } from "node:fs";
import { findRuns } from "../manage/find.ts";
import { definitionAt } from "../runs/definition-at.ts";
import type { RunEvent } from "../runs/events.ts";
import { Host } from "../runs/host.ts";
import { storeOf } from "../workspace/store.ts";
import type { RunEntry } from "./protocol.ts";
import type { History } from "./scene.ts";

/** Reads a workspace's runs. It goes to the ledger itself, since a `Run` mends the JSONL mirror as it reads. */
export class StoredRuns {
  readonly #workspace: string;
  #host: Host;
  #storeBorn: number | undefined;
  /** Of the run last asked for. History only grows, so only its end is read again. */
  #known: RunEvent[] = [];

  constructor(workspace: string) {
    this.#workspace = workspace;
    this.#host = new Host({ workspace });
  }

  async skills(): Promise<string[]> {
    return [...new Set((await findRuns(await this.#currentHost(), undefined)).map(({ skill }) => skill))];
  }

  async list(skill: string): Promise<RunEntry[]> {
    const runs = await findRuns(await this.#currentHost(), skill);
    return runs
      .toReversed()
      .map(({ runId: id, status: { state }, seq, active, archived }) => ({ id, state, seq, active, archived }));
  }

  async history(skill: string, runId: string): Promise<History> {
    const host = await this.#currentHost();
    const head = await host.head({ skill, runId });
    // By the first event, since a purged run's name may be used again.
    const [first] = await host.events(head, { limit: 1 });
    const known = this.#known[0]?.id === first?.id ? this.#known : [];
    const events = known.concat(await host.events(head, { after: known.length }));
    this.#known = events;
    const modelAt: History["modelAt"] = async (seq) => (await definitionAt(host, head, seq)).model;
    return { skill, runId, archived: head.archived, model: head.model, modelAt, events };
  }

  close(): Promise<void> {
    return this.#host.close();
  }

  /** An author who deletes `.rsa` to start afresh must not be shown the deleted ledger for ever. */
  async #currentHost(): Promise<Host> {
    const born = statSync(storeOf(this.#workspace), { throwIfNoEntry: false })?.birthtimeMs;
    if (born !== this.#storeBorn) {
      const stale = this.#host;
      this.#host = new Host({ workspace: this.#workspace });
      this.#storeBorn = born;
      this.#known = [];
      await stale.close();
    }
    return this.#host;
  }
}
