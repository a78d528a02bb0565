import { appendFileSync, existsSync, mkdirSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { getOrMake } from "@rsa/schemas";
import type { Database, Statement, Transaction } from "better-sqlite3";
import { closedError, storageError } from "../format.ts";
import { prepareLedger } from "../migrations/sqlite.ts";
import { IN_MEMORY, openDatabase } from "./driver.ts";
import { retryOnBusy } from "./faults.ts";
import { LedgerFiles } from "./ledger-files.ts";

/** Long enough to sit out another's commit. Longer waits yield to the event loop. */
const BLOCK_MS = 20;

/** Payloads may hold secrets, so only its owner can read a new ledger. SQLite gives its log the same mode. */
function createPrivately(file: string): void {
  // A file that exists must not be opened here: closing it would drop the locks that this process has on it.
  if (existsSync(file)) return;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  appendFileSync(file, "", { mode: 0o600 });
}

/** One open ledger file. */
export class Connection {
  /** With links resolved, so that every process names it alike. */
  readonly file: string;
  readonly #db: Database;
  readonly #files: LedgerFiles | undefined;
  readonly #statements = new Map<string, Statement>();
  readonly #transaction: Transaction<(work: () => unknown) => unknown>;

  static open(file: string): Promise<Connection> {
    const path = file === IN_MEMORY ? file : resolve(file);
    return retryOnBusy(path, () => {
      if (path !== IN_MEMORY) createPrivately(path);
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
    // The log exists from the first read on.
    db.pragma("user_version");
    this.#files = db.memory ? undefined : new LedgerFiles(db.name, this.file);
    this.#transaction = db.transaction((work) => work());
  }

  /** Prepared on first use, since a command needs few of the statements. */
  sql<Row = unknown>(text: string): Statement<unknown[], Row> {
    return getOrMake(this.#statements, text, () => this.#db.prepare(text)) as Statement<unknown[], Row>;
  }

  read<T>(work: () => T): Promise<T> {
    return retryOnBusy(this.file, () => {
      if (!this.#db.open) throw closedError();
      return work();
    });
  }

  /** Runs `work` in one transaction, which holds the write lock from its start. */
  write<T>(work: () => T): Promise<T> {
    return this.read(() => this.writeNow(work));
  }

  /** As `write`, but throws at once where that would wait. */
  writeNow<T>(work: () => T): T {
    this.checkFiles();
    return this.#transaction.immediate(work) as T;
  }

  /** Writes the file anew and empties its log, since free pages and old frames keep the bytes of deleted rows. */
  async scrub(): Promise<void> {
    await this.read(() => this.#db.exec("VACUUM"));
    await this.read(() => {
      const isBusy = this.#db.pragma("wal_checkpoint(TRUNCATE)", { simple: true });
      if (isBusy) throw Object.assign(new Error("its log still holds purged runs"), { code: "SQLITE_BUSY" });
    });
  }

  close(): void {
    this.#db.close();
  }

  /** SQLite would go on acknowledging commits to a deleted file, where no other process can find them. */
  checkFiles(): void {
    const lost = this.#files?.lost();
    if (lost === undefined) return;
    throw storageError(`The ledger's file ${lost} was deleted or replaced while in use. Start this program again.`);
  }
}
