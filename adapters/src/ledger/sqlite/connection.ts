import { mkdirSync, realpathSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Database, Statement, Transaction } from "better-sqlite3";
import { closedError, storageError } from "../format.ts";
import { prepareLedger } from "../migrations/sqlite.ts";
import { IN_MEMORY, openDatabase } from "./driver.ts";
import { patiently } from "./faults.ts";

/** Long enough to sit out another's commit. Longer waits yield to the event loop. */
const BLOCK_MS = 20;

/** One open ledger file. */
export class Connection {
  /** With links resolved, so that every process names it alike. */
  readonly file: string;
  readonly #db: Database;
  readonly #inode: number | undefined;
  readonly #statements = new Map<string, Statement>();
  readonly #transaction: Transaction<(work: () => unknown) => unknown>;

  static open(file: string): Promise<Connection> {
    const path = file === IN_MEMORY ? file : resolve(file);
    return patiently(path, () => {
      if (path !== IN_MEMORY) mkdirSync(dirname(path), { recursive: true });
      const db = openDatabase(path, BLOCK_MS);
      try {
        prepareLedger(db);
        return new Connection(db);
      } catch (error) {
        db.close();
        throw error;
      }
    });
  }

  private constructor(db: Database) {
    this.#db = db;
    this.file = db.memory ? IN_MEMORY : realpathSync.native(db.name);
    this.#inode = this.#inodeOnDisk();
    this.#transaction = db.transaction((work) => work());
  }

  /** Prepared on first use, since a command needs few of the statements. */
  sql<Row = unknown>(text: string): Statement<unknown[], Row> {
    let statement = this.#statements.get(text);
    if (!statement) {
      statement = this.#db.prepare(text);
      this.#statements.set(text, statement);
    }
    return statement as Statement<unknown[], Row>;
  }

  read<T>(work: () => T): Promise<T> {
    return patiently(this.file, () => {
      if (!this.#db.open) throw closedError();
      return work();
    });
  }

  /** Runs `work` in one transaction, which holds the write lock from its start. */
  write<T>(work: () => T): Promise<T> {
    return this.read(() => {
      // SQLite would go on acknowledging commits to a deleted file.
      if (this.#inodeOnDisk() !== this.#inode) {
        throw storageError(`The ledger ${this.file} was deleted or replaced while in use. Start this program again.`);
      }
      return this.#transaction.immediate(work) as T;
    });
  }

  close(): void {
    this.#db.close();
  }

  #inodeOnDisk(): number | undefined {
    return this.file === IN_MEMORY ? undefined : statSync(this.file, { throwIfNoEntry: false })?.ino;
  }
}
