import { statSync } from "node:fs";
import type { RunEvent } from "../runs/events.ts";
import { Host } from "../runs/host.ts";
import { readCheckpoint } from "../runs/migrations/checkpoint.ts";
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
    const ledger = await (await this.#currentHost()).existingLedger();
    return [...new Set((await ledger?.listRuns())?.map(({ skill }) => skill))];
  }

  async list(skill: string): Promise<RunEntry[]> {
    const ledger = await (await this.#currentHost()).existingLedger();
    return ((await ledger?.listRuns(skill)) ?? []).toReversed().map(({ runId, checkpoint, seq, active, archived }) => {
      const { state } = readCheckpoint(checkpoint);
      return { id: runId, state, seq, active, archived };
    });
  }

  async history(skill: string, runId: string): Promise<History> {
    const host = await this.#currentHost();
    const head = await host.head({ skill, runId });
    const known = this.#known[0]?.skill_id === skill && this.#known[0].run_id === runId ? this.#known : [];
    const events = known.concat(await host.events(head, { after: known.length }));
    this.#known = events;
    return { skill, runId, archived: head.archived, model: head.model, events };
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
