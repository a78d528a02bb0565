import { storageError } from "../format.ts";
import { POSTGRES_TABLES } from "../postgres/schema.ts";
import { SQLITE_TABLES } from "../sqlite/schema.ts";
import { POSTGRES_RUNS, SQLITE_RUNS } from "./format-2.ts";

/** The SQL that takes each database to `format` from the one before. It runs in one transaction. */
export interface Migration {
  format: number;
  sqlite?: string;
  postgres?: string;
}

/** In order. Once one is released, what it does to a stored ledger must not change: add another. */
const MIGRATIONS: Migration[] = [
  { format: 1, sqlite: SQLITE_TABLES, postgres: POSTGRES_TABLES },
  // Checkpoints may be of version 2, which earlier releases would misread. Evidence is kept as a JSON string.
  // In SQLite a kept checkpoint has the id of its last event.
  {
    format: 2,
    sqlite: `
      CREATE TABLE evidence (
        skill TEXT NOT NULL, run_id TEXT NOT NULL, id TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (skill, run_id, id)
      ) STRICT;
      CREATE TABLE checkpoints (id INTEGER PRIMARY KEY, body TEXT NOT NULL) STRICT;
      ${SQLITE_RUNS}`,
    postgres: `
      CREATE TABLE rsa_evidence (run uuid, id text, body text NOT NULL, PRIMARY KEY (run, id));
      CREATE TABLE rsa_checkpoints (run uuid, seq integer, body text NOT NULL, PRIMARY KEY (run, seq));
      ${POSTGRES_RUNS}`,
  },
  // A new SQLite ledger has an index by type that earlier releases cannot use. An older ledger keeps its own index,
  // without which a server of theirs that still runs would call it damaged.
  { format: 3 },
];

/** What a ledger of this format needs next, if anything. An empty database has no format. */
export function nextMigration(format: number | undefined, place: string): Migration | undefined {
  if (format === undefined || (format >= 1 && format <= MIGRATIONS.length)) return MIGRATIONS[format ?? 0];
  throw storageError(
    `The ledger ${place} has format ${format}, and this release reads format ${MIGRATIONS.length}. ` +
      "Upgrade rsa-statecharts to use it. Nothing was changed.",
  );
}
