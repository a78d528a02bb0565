// Finding and purging runs. The rest of this format is in the list.
import { IS_OPEN_CHILD, OWES } from "../status.ts";

// A run that format 1 left with work to do is due. Where its context only looks so, the first tick corrects that.
const indexDue = (table: string): string => `
  UPDATE ${table} SET due = 0 WHERE checkpoint LIKE '%"actionDue":%' OR checkpoint LIKE '%"childrenDue":[{%';
  CREATE INDEX ${table}_by_due ON ${table} (due) WHERE ${OWES};`;

const unlessPurging = (table: string): string => `
  DROP TRIGGER IF EXISTS ${table}_delete;
  CREATE TRIGGER ${table}_delete BEFORE DELETE ON ${table} WHEN NOT EXISTS (SELECT 1 FROM purging)
    BEGIN SELECT RAISE(ABORT, '${table} are append-only'); END;`;

// The table is made anew, since SQLite reaches a column only by reading the pages of those before it.
// `purging` has a row only within the transaction of a purge.
export const SQLITE_RUNS = `
  ALTER TABLE runs RENAME TO runs_1;
  CREATE TABLE runs (
    id INTEGER PRIMARY KEY, skill TEXT NOT NULL, run_id TEXT NOT NULL, definition TEXT NOT NULL,
    created_at TEXT NOT NULL, archived INTEGER NOT NULL DEFAULT 0, seq INTEGER NOT NULL,
    state TEXT, done INTEGER, waiting TEXT, parent TEXT, due INTEGER, checkpoint TEXT NOT NULL,
    UNIQUE (skill, run_id)
  ) STRICT;
  INSERT INTO runs (id, skill, run_id, definition, created_at, archived, seq, checkpoint) SELECT * FROM runs_1;
  DROP TABLE runs_1;
  CREATE INDEX runs_by_skill ON runs (skill);
  ${indexDue("runs")}
  CREATE INDEX runs_by_parent ON runs (parent, state) WHERE ${IS_OPEN_CHILD};
  CREATE TABLE purging (run INTEGER) STRICT;
  ${unlessPurging("runs")}
  ${unlessPurging("events")}`;

// No index holds `state`, which would cost every move a new entry in each of them.
export const POSTGRES_RUNS = `
  ALTER TABLE rsa_runs ADD state text, ADD done integer, ADD waiting text, ADD parent text, ADD due float8;
  ${indexDue("rsa_runs")}
  CREATE INDEX rsa_runs_by_parent ON rsa_runs (parent) WHERE parent IS NOT NULL;
  DROP INDEX rsa_runs_by_skill;
  CREATE INDEX rsa_runs_by_skill ON rsa_runs (skill_key, position);
  CREATE OR REPLACE FUNCTION rsa_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF TG_OP = 'DELETE' AND current_setting('rsa.purging', true) = 'on' THEN RETURN NULL; END IF;
    RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
  END $$;`;
