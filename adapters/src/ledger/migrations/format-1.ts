// Runs, their events and their definitions.
import { IS_RARE_IN_POSTGRES } from "../format.ts";

/** "RSAL", in the file's header. */
export const APPLICATION_ID = 0x5253414c;

export const KEY_TAKEN = "events are append-only: the idempotency key is taken";

export function forbid(table: string, action: string, when = "1"): string {
  return `CREATE TRIGGER ${table}_${action.toLowerCase()} BEFORE ${action} ON ${table} WHEN ${when}
    BEGIN SELECT RAISE(ABORT, '${table} are append-only'); END;`;
}

// An event's row id packs its run and number, so the table is its own index: a commit writes one page of events and
// one of runs. REPLACE deletes without firing delete triggers, so insert triggers refuse whatever it would displace.
const sqlite = `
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
  ${forbid("events", "UPDATE")}
  ${forbid("events", "INSERT", "EXISTS (SELECT 1 FROM events WHERE id = NEW.id)")}
  CREATE TRIGGER events_key BEFORE INSERT ON events
    WHEN NEW.key IS NOT NULL AND EXISTS (SELECT 1 FROM events WHERE run = NEW.id >> 32 AND key = NEW.key)
    BEGIN SELECT RAISE(ABORT, '${KEY_TAKEN}'); END;
  ${forbid("definitions", "UPDATE")}
  ${forbid("definitions", "DELETE")}
  ${forbid("definitions", "INSERT", "EXISTS (SELECT 1 FROM definitions WHERE id = NEW.id OR hash = NEW.hash)")}
  PRAGMA application_id = ${APPLICATION_ID};`;

export const ONE_ACTIVE_RUN = "rsa_one_active_run";

function forbidInPostgres(table: string, actions: string): string {
  return `CREATE TRIGGER append_only BEFORE ${actions} ON ${table} EXECUTE FUNCTION rsa_refuse();
    ALTER TABLE ${table} ENABLE ALWAYS TRIGGER append_only;`;
}

// Names and keys are indexed by their digests, since an index entry holds under 3 kB.
// JSON is text, since jsonb reorders keys and refuses NUL.
const postgres = `
  CREATE TABLE rsa_format (version integer NOT NULL);
  INSERT INTO rsa_format VALUES (1);
  CREATE TABLE rsa_definitions (hash text PRIMARY KEY, body text NOT NULL);
  CREATE TABLE rsa_runs (
    id uuid PRIMARY KEY, position bigint GENERATED ALWAYS AS IDENTITY, skill text NOT NULL, run_id text NOT NULL,
    skill_key uuid NOT NULL, definition text NOT NULL, created_at text NOT NULL,
    archived boolean NOT NULL DEFAULT false, seq integer NOT NULL, checkpoint text NOT NULL
  ) WITH (fillfactor = 70);
  CREATE INDEX rsa_runs_by_skill ON rsa_runs (skill_key);
  CREATE TABLE rsa_active_runs (skill_key uuid CONSTRAINT ${ONE_ACTIVE_RUN} PRIMARY KEY, run uuid NOT NULL);
  CREATE TABLE rsa_events (
    run uuid, seq integer, type text NOT NULL, key uuid, body text NOT NULL, PRIMARY KEY (run, seq)
  );
  CREATE UNIQUE INDEX rsa_events_by_key ON rsa_events (run, key) WHERE key IS NOT NULL;
  CREATE INDEX rsa_events_by_type ON rsa_events (run, type, seq) WHERE ${IS_RARE_IN_POSTGRES};
  CREATE TABLE rsa_shared_values (key uuid PRIMARY KEY, value text);
  CREATE TABLE rsa_leases (
    run uuid PRIMARY KEY, token uuid NOT NULL, holder text NOT NULL, expires_at timestamptz NOT NULL
  );
  CREATE OR REPLACE FUNCTION rsa_refuse() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN RAISE EXCEPTION '% is append-only', TG_TABLE_NAME; END $$;
  ${forbidInPostgres("rsa_events", "UPDATE OR DELETE OR TRUNCATE")}
  ${forbidInPostgres("rsa_definitions", "UPDATE OR DELETE OR TRUNCATE")}
  ${forbidInPostgres("rsa_runs", "DELETE OR TRUNCATE")}`;

export const FORMAT_1 = { sqlite, postgres };
