// Evidence, kept checkpoints, the status by which runs are found, and purging.
import { HAS_WORK } from "../status.ts";

// A kept checkpoint has the id of its last event. `purging` has a row only within the transaction of a purge.
const sqlite = `
  CREATE TABLE evidence (
    skill TEXT NOT NULL, run_id TEXT NOT NULL, id TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (skill, run_id, id)
  ) STRICT;
  CREATE TABLE checkpoints (id INTEGER PRIMARY KEY, body TEXT NOT NULL) STRICT;
  CREATE TABLE purging (run INTEGER) STRICT;
  ALTER TABLE runs ADD state TEXT;
  ALTER TABLE runs ADD done INTEGER;
  ALTER TABLE runs ADD waiting TEXT;
  ALTER TABLE runs ADD parent TEXT;
  ALTER TABLE runs ADD due INTEGER;`;

// No index holds `state`, which would cost every move a new entry in each of them.
const postgres = `
  CREATE TABLE rsa_evidence (run uuid, id text, body text NOT NULL, PRIMARY KEY (run, id));
  CREATE TABLE rsa_checkpoints (run uuid, seq integer, body text NOT NULL, PRIMARY KEY (run, seq));
  ALTER TABLE rsa_runs ADD state text, ADD done integer, ADD waiting text, ADD parent text, ADD due float8;
  CREATE INDEX rsa_runs_by_due ON rsa_runs (due) WHERE ${HAS_WORK};
  CREATE INDEX rsa_runs_by_parent ON rsa_runs (parent) WHERE parent IS NOT NULL;
  DROP INDEX rsa_runs_by_skill;
  CREATE INDEX rsa_runs_by_skill ON rsa_runs (skill_key, position);
  CREATE OR REPLACE FUNCTION rsa_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF TG_OP = 'DELETE' AND current_setting('rsa.purging', true) = 'on' THEN RETURN NULL; END IF;
    RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
  END $$;`;

export const FORMAT_2 = { sqlite, postgres };
