// Each run has a token and a status. Only an interpreter can work a status out, so a run that lacks one gets an empty
// state here, and is listed in `runs_without_status` until `setStatus` fills it in.
import { IS_RARE_IN_SQLITE } from "../format.ts";
import { HAS_WORK, IS_OPEN_CHILD } from "../status.ts";
import { forbid } from "./format-1.ts";

const NOT_PURGING = "NOT EXISTS (SELECT 1 FROM purging)";

// `runs` is made anew with the checkpoint last, since SQLite reaches a column only by reading the pages of those before it.
// Earlier ledgers had one of two indexes by type. `unscrubbed` has a row for each purge whose bytes may still be in the file.
const sqlite = `
  CREATE TABLE runs_without_status (run INTEGER PRIMARY KEY) STRICT;
  INSERT INTO runs_without_status SELECT id FROM runs WHERE state IS NULL;
  ALTER TABLE runs RENAME TO earlier_runs;
  CREATE TABLE runs (
    id INTEGER PRIMARY KEY, skill TEXT NOT NULL, run_id TEXT NOT NULL, token TEXT NOT NULL, definition TEXT NOT NULL,
    created_at TEXT NOT NULL, archived INTEGER NOT NULL DEFAULT 0, seq INTEGER NOT NULL,
    state TEXT NOT NULL, done INTEGER NOT NULL, waiting TEXT NOT NULL, parent TEXT, due INTEGER,
    checkpoint TEXT NOT NULL, UNIQUE (skill, run_id)
  ) STRICT;
  INSERT INTO runs SELECT
    id, skill, run_id,
    coalesce((SELECT body ->> 'id' FROM events WHERE events.id = (earlier_runs.id << 32) + 1 AND json_valid(body)), ''),
    definition, created_at, archived, seq, coalesce(state, ''), coalesce(done, 0), coalesce(waiting, ''), parent, due,
    checkpoint
  FROM earlier_runs;
  DROP TABLE earlier_runs;
  CREATE INDEX runs_by_skill ON runs (skill);
  CREATE INDEX runs_by_due ON runs (due) WHERE ${HAS_WORK};
  CREATE INDEX runs_by_parent ON runs (parent, state) WHERE ${IS_OPEN_CHILD};
  ${forbid("runs", "DELETE", NOT_PURGING)}
  DROP TRIGGER IF EXISTS events_delete;
  ${forbid("events", "DELETE", NOT_PURGING)}
  DROP INDEX IF EXISTS events_by_type;
  CREATE INDEX events_by_type ON events (type) WHERE ${IS_RARE_IN_SQLITE};
  CREATE TABLE unscrubbed (purge TEXT NOT NULL) STRICT;`;

// The id is an event's first key. It is found by a pattern, since PostgreSQL's JSON refuses an event that holds a NUL.
// A table that is published for replication takes no update unless it has a primary key.
const postgres = `
  ALTER TABLE rsa_format ADD PRIMARY KEY (version);
  CREATE TABLE rsa_runs_without_status (run uuid PRIMARY KEY);
  INSERT INTO rsa_runs_without_status SELECT id FROM rsa_runs WHERE state IS NULL;
  ALTER TABLE rsa_runs ADD token text;
  UPDATE rsa_runs SET
    token = coalesce((SELECT substring(body FROM '"id":"([^"]*)"') FROM rsa_events WHERE run = id AND seq = 1), ''),
    state = coalesce(state, ''), done = coalesce(done, 0), waiting = coalesce(waiting, '');
  ALTER TABLE rsa_runs
    ALTER token SET NOT NULL, ALTER state SET NOT NULL, ALTER done SET NOT NULL, ALTER waiting SET NOT NULL;`;

export const FORMAT_4 = { sqlite, postgres };
