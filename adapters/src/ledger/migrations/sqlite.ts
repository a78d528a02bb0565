import type { Database } from "better-sqlite3";
import { storageError } from "../format.ts";
import { APPLICATION_ID } from "../sqlite/schema.ts";
import { type Migration, nextMigration } from "./list.ts";

/** Holds for one connection only, so each that writes must run it. */
export const FLUSH_EACH_COMMIT = "PRAGMA synchronous = FULL";

/** Readies a connection, and brings its database to the current format. One that has it is only read. */
export function prepareLedger(db: Database): void {
  let due = db.transaction(dueIn)(db);
  db.exec(`${FLUSH_EACH_COMMIT}; PRAGMA journal_mode = WAL`);
  while (due) {
    db.transaction(() => {
      // Asked again under the write lock, since another process may have been first.
      due = dueIn(db);
      if (due) db.exec(`${due.sqlite ?? ""}; PRAGMA user_version = ${due.format}`);
    }).immediate();
  }
}

/** Throws for a database that this release must not touch. */
function dueIn(db: Database): Migration | undefined {
  const application = db.pragma("application_id", { simple: true });
  if (application === APPLICATION_ID)
    return nextMigration(db.pragma("user_version", { simple: true }) as number, db.name);
  if (application === 0 && !db.prepare("SELECT 1 FROM sqlite_schema").get()) return nextMigration(undefined, db.name);
  throw storageError(`${db.name} is another program's database, not a ledger. Move it aside. Nothing was changed.`);
}
