import type { Database } from "better-sqlite3";
import { storageError } from "../format.ts";
import { APPLICATION_ID } from "./format-1.ts";
import { FORMAT, migrationsAfter } from "./list.ts";

/** Readies a connection, and brings its database to the current format in one transaction. One that has it is only read. */
export function prepareLedger(db: Database): void {
  const missing = () => migrationsAfter(formatOf(db), db.name);
  const isCurrent = db.transaction(missing)().length === 0;
  // On macOS a plain `fsync` leaves the data in the drive's cache. Elsewhere `fullfsync` changes nothing.
  db.exec("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA journal_mode = WAL");
  if (isCurrent) return;
  db.transaction(() => {
    // Asked again under the write lock, since another process may have been first.
    for (const { sqlite } of missing()) db.exec(sqlite);
    db.exec(`PRAGMA user_version = ${FORMAT}`);
  }).immediate();
}

/** Returns undefined for an empty database, and throws for another program's. */
function formatOf(db: Database): number | undefined {
  const application = db.pragma("application_id", { simple: true });
  if (application === APPLICATION_ID) return db.pragma("user_version", { simple: true }) as number;
  if (application === 0 && !db.prepare("SELECT 1 FROM sqlite_schema").get()) return undefined;
  throw storageError(`${db.name} is another program's database, not a ledger. Move it aside. Nothing was changed.`);
}
