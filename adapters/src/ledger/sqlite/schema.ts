import { IS_NO_ROUTINE } from "../format.ts";

/** "RSAL", in the file's header. */
export const APPLICATION_ID = 0x5253414c;

export const KEY_TAKEN = "events are append-only: the idempotency key is taken";

function forbid(table: string, action: string, when = "1"): string {
  return `CREATE TRIGGER ${table}_${action.toLowerCase()} BEFORE ${action} ON ${table} WHEN ${when}
    BEGIN SELECT RAISE(ABORT, '${table} are append-only'); END;`;
}

// An event's row id packs its run and number, so the table is its own index: a commit writes one page of events and
// one of runs. REPLACE deletes without firing delete triggers, so insert triggers refuse whatever it would displace.
export const SQLITE_TABLES = `
  CREATE TABLE definitions (id INTEGER PRIMARY KEY, hash TEXT NOT NULL UNIQUE, body TEXT NOT NULL) STRICT;
  CREATE TABLE runs (
    id INTEGER PRIMARY KEY, skill TEXT NOT NULL, run_id TEXT NOT NULL, definition TEXT NOT NULL,
    created_at TEXT NOT NULL, archived INTEGER NOT NULL DEFAULT 0, seq INTEGER NOT NULL, checkpoint TEXT NOT NULL,
    UNIQUE (skill, run_id)
  ) STRICT;
  CREATE TABLE active_runs (skill TEXT PRIMARY KEY, run INTEGER NOT NULL) STRICT, WITHOUT ROWID;
  CREATE TABLE shared_values (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;
  CREATE TABLE events (
    id INTEGER PRIMARY KEY, run INTEGER AS (id >> 32), seq INTEGER AS (id & 0xffffffff),
    type TEXT NOT NULL, key TEXT, body TEXT NOT NULL
  ) STRICT;
  CREATE UNIQUE INDEX events_by_key ON events (run, key) WHERE key IS NOT NULL;
  CREATE INDEX events_by_type ON events (type) WHERE ${IS_NO_ROUTINE};
  ${forbid("events", "UPDATE")}
  ${forbid("events", "DELETE")}
  ${forbid("events", "INSERT", "EXISTS (SELECT 1 FROM events WHERE id = NEW.id)")}
  CREATE TRIGGER events_key BEFORE INSERT ON events
    WHEN NEW.key IS NOT NULL AND EXISTS (SELECT 1 FROM events WHERE run = NEW.id >> 32 AND key = NEW.key)
    BEGIN SELECT RAISE(ABORT, '${KEY_TAKEN}'); END;
  ${forbid("definitions", "UPDATE")}
  ${forbid("definitions", "DELETE")}
  ${forbid("definitions", "INSERT", "EXISTS (SELECT 1 FROM definitions WHERE id = NEW.id OR hash = NEW.hash)")}
  ${forbid("runs", "DELETE")}
  PRAGMA application_id = ${APPLICATION_ID};`;
