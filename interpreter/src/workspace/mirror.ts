import {
  closeSync,
  constants,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readFileSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { type Ledger, type LedgerEvent, messageOf, type RunKey } from "@rsa/schemas";
import { fileNameOf } from "./run-names.ts";
import { prepareStore, storeOf } from "./store.ts";

export const linesOf = (events: LedgerEvent[]): string => events.map((event) => `${JSON.stringify(event)}\n`).join("");

/**
 * A run's history as a JSONL file. Each event has a fixed offset in it, which the run's checkpoint tracks.
 * Processes that race therefore write the same bytes to the same places and need no lock,
 * and a file of the wrong size is known to need healing.
 */
export class Mirror {
  readonly #workspace: string;
  readonly #ledger: Ledger;

  constructor(workspace: string, ledger: Ledger) {
    this.#workspace = workspace;
    this.#ledger = ledger;
  }

  /** Adds `lines`, which belong at `offset`. Returns a warning on failure, since the ledger has the events already. */
  async extend(run: RunKey, offset: number, lines: string): Promise<string | undefined> {
    let file: number | undefined;
    try {
      file = this.#open(run);
      // A full disk may take only a part, and then healing meets the error.
      const isAdded = fstatSync(file).size === offset && writeSync(file, lines, offset) === Buffer.byteLength(lines);
      if (!isAdded) await this.#heal(run, file);
      return undefined;
    } catch (error) {
      return `The JSONL mirror is behind (${messageOf(error)}). The ledger is whole, and the mirror heals once it can be written.`;
    } finally {
      if (file !== undefined) closeSync(file);
    }
  }

  async #heal(run: RunKey, file: number): Promise<void> {
    const path = this.#pathOf(run);
    // Read before the history is, so that it holds none of the events that another process adds meanwhile.
    const before = readFileSync(path);
    const whole = Buffer.from(linesOf(await this.#ledger.events(run)));
    const lines = before.subarray(0, before.lastIndexOf("\n") + 1);
    // After a ledger was lost or restored from a backup, these lines may be the last copy of their events.
    if (!lines.equals(whole.subarray(0, lines.length))) writeFileSync(`${path}.${Date.now()}.old`, before);
    for (let at = 0; at < whole.length; ) at += writeSync(file, whole, at, whole.length - at, at);
    if (before.length > whole.length) ftruncateSync(file, whole.length);
  }

  #pathOf({ skill, runId }: RunKey): string {
    return join(storeOf(this.#workspace), skill, `${fileNameOf(runId)}.jsonl`);
  }

  #open(run: RunKey): number {
    const path = this.#pathOf(run);
    try {
      return openSync(path, constants.O_WRONLY);
    } catch {
      prepareStore(this.#workspace);
      mkdirSync(dirname(path), { recursive: true });
      return openSync(path, constants.O_WRONLY | constants.O_CREAT);
    }
  }
}
