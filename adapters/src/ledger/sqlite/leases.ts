import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Lease } from "@rsa/schemas";
import type { Database } from "better-sqlite3";
import { closedError } from "../format.ts";
import { IN_MEMORY, openDatabase, sqliteCode } from "./driver.ts";

/**
 * A lease is the write lock of an empty database beside the ledger. The system drops that lock when its process
 * dies, and hands it to no child. The files stay as long as their runs: deleting one would let two processes lock
 * two files of one name.
 */
export class FileLeases {
  readonly #folder: string | undefined;
  readonly #held = new Map<string, { lock: Database; loss: AbortController }>();

  constructor(ledgerFile: string) {
    this.#folder = ledgerFile === IN_MEMORY ? undefined : `${ledgerFile}-leases`;
  }

  /** `name` has to be fit for a file. */
  take(name: string): Lease | undefined {
    if (this.#held.has(name)) return undefined;
    if (this.#folder) mkdirSync(this.#folder, { recursive: true });
    const lock = lockFile(this.#folder ? join(this.#folder, name) : IN_MEMORY);
    if (!lock) return undefined;
    const loss = new AbortController();
    this.#held.set(name, { lock, loss });
    return {
      lost: loss.signal,
      release: async () => {
        if (lock.open) this.#held.delete(name);
        lock.close();
      },
    };
  }

  /** For a run that no longer exists. */
  forget(name: string): void {
    if (this.#folder) rmSync(join(this.#folder, name), { force: true });
  }

  close(): void {
    for (const { lock, loss } of this.#held.values()) {
      loss.abort(closedError());
      lock.close();
    }
  }
}

function lockFile(file: string): Database | undefined {
  const lock = openDatabase(file, 0);
  try {
    // Not EXCLUSIVE: two rivals for that can each see the other's read lock, and both give up.
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
    return lock;
  } catch (error) {
    lock.close();
    if (sqliteCode(error) === "BUSY") return undefined;
    throw error;
  }
}
