import { IS_RARE } from "../format.ts";

export const ONE_ACTIVE_RUN = "rsa_one_active_run";

function forbid(table: string, actions: string): string {
  return `CREATE TRIGGER append_only BEFORE ${actions} ON ${table} EXECUTE FUNCTION rsa_refuse();
    ALTER TABLE ${table} ENABLE ALWAYS TRIGGER append_only;`;
}

// Names and keys are indexed by their digests, since an index entry holds under 3 kB.
// JSON is text, since jsonb reorders keys and refuses NUL.
export const POSTGRES_TABLES = `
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
  CREATE INDEX rsa_events_by_type ON rsa_events (run, type, seq) WHERE ${IS_RARE};
  CREATE TABLE rsa_shared_values (key uuid PRIMARY KEY, value text);
  CREATE TABLE rsa_leases (
    run uuid PRIMARY KEY, token uuid NOT NULL, holder text NOT NULL, expires_at timestamptz NOT NULL
  );
  CREATE OR REPLACE FUNCTION rsa_refuse() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN RAISE EXCEPTION '% is append-only', TG_TABLE_NAME; END $$;
  ${forbid("rsa_events", "UPDATE OR DELETE OR TRUNCATE")}
  ${forbid("rsa_definitions", "UPDATE OR DELETE OR TRUNCATE")}
  ${forbid("rsa_runs", "DELETE OR TRUNCATE")}`;
