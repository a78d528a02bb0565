import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Lease, RunKey } from "@rsa/schemas";
import type { Database } from "better-sqlite3";
import { digest } from "../digest.ts";
import { closedError } from "../format.ts";
import type { Connection } from "./connection.ts";
import { IN_MEMORY, openDatabase, sqliteCode } from "./driver.ts";

/**
 * A lease is the write lock of an empty database beside the ledger. The system drops that lock when its process dies,
 * and hands it to no child. Such a file is locked or deleted only under the ledger's own write lock. Otherwise one
 * process could lock a file that was just deleted, and another the new file of that name.
 */
export class FileLeases {
  readonly #db: Connection;
  readonly #folder: string | undefined;
  readonly #held = new Map<string, { lock: Database; loss: AbortController }>();

  constructor(db: Connection) {
    this.#db = db;
    this.#folder = db.file === IN_MEMORY ? undefined : `${db.file}-leases`;
  }

  take({ skill, runId }: RunKey): Promise<Lease | undefined> {
    const name = digest(skill, runId);
    return this.#db.write(() => {
      const lock = this.#held.has(name) ? undefined : lockFile(this.#prepareFile(name));
      if (!lock) return undefined;
      const loss = new AbortController();
      this.#held.set(name, { lock, loss });
      const release = async (): Promise<void> => {
        if (!lock.open) return;
        this.#held.delete(name);
        lock.close();
        this.removeUnusedFiles();
      };
      return { lost: loss.signal, release };
    });
  }

  /** Removes the file of each lease that nobody holds, such as one whose holder was killed. */
  removeUnusedFiles(): void {
    const folder = this.#folder;
    if (!folder || !existsSync(folder)) return;
    try {
      this.#db.writeNow(() => {
        for (const name of readdirSync(folder)) {
          const file = join(folder, name);
          if (!this.#held.has(name) && lockFile(file)?.close()) rmSync(file);
        }
      });
    } catch {
      // The files are empty, and the next release removes them.
    }
  }

  close(): void {
    if (this.#held.size === 0) return;
    for (const { lock, loss } of this.#held.values()) {
      loss.abort(closedError());
      lock.close();
    }
    this.#held.clear();
    this.removeUnusedFiles();
  }

  #prepareFile(name: string): string {
    if (!this.#folder) return IN_MEMORY;
    // The folder is open to those who may read the ledger.
    const { mode } = statSync(this.#db.file);
    mkdirSync(this.#folder, { recursive: true, mode: (mode & 0o666) | ((mode & 0o444) >> 2) });
    return join(this.#folder, name);
  }
}

/** Returns undefined if another connection has the lock. */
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
