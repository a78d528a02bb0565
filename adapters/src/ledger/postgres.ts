import type {
  ChildQuery,
  Commit,
  EventQuery,
  FoundRun,
  Json,
  Lease,
  Ledger,
  LedgerEvent,
  NewRun,
  RunAt,
  RunKey,
  RunQuery,
  RunRecord,
  RunRef,
  RunStatus,
} from "@rsa/schemas";
import { digest } from "./digest.ts";
import {
  areRare,
  boundsOf,
  escapeName,
  eventRows,
  IS_RARE_IN_POSTGRES,
  type Kept,
  type KeptRow,
  type KeyRow,
  keepsCheckpoint,
  parseStored,
  type RunRow,
  toKept,
  toKey,
  tokenOf,
  toRecord,
} from "./format.ts";
import { ONE_ACTIVE_RUN } from "./migrations/format-1.ts";
import { prepareLedger } from "./migrations/postgres.ts";
import { Connections, type Query } from "./postgres/connections.ts";
import { serverFault } from "./postgres/faults.ts";
import { RowLeases } from "./postgres/leases.ts";
import {
  FOUND_COLUMNS,
  type FoundRow,
  HAS_WORK,
  IS_OPEN_CHILD,
  STATUS_COLUMNS,
  type StateRow,
  statusCondition,
  statusValues,
  toFound,
  toStates,
} from "./status.ts";

const POOL_SIZE = 10;
const PURGED_AT_ONCE = 100;

/** Opens the ledger in the PostgreSQL database at `url`, creating or migrating it if need be. Needs the package `pg`. */
export async function openPostgresLedger(url: string): Promise<Ledger> {
  const db = await Connections.open(url, POOL_SIZE);
  try {
    await prepareLedger(db);
    return new PostgresLedger(db, new RowLeases(await Connections.open(url, 1)));
  } catch (error) {
    await db.close();
    throw error;
  }
}

// Each commit is one statement. Its `run` clause yields a row only if the commit may go ahead, and the other
// clauses hang on that row. $1 to $14 are `commitValues`.
const STORE_EVENTS = `stored AS (
  INSERT INTO rsa_events SELECT run.id, event.*
  FROM run, unnest($4::integer[], $5::text[], $6::uuid[], $7::text[]) AS event
), kept AS (INSERT INTO rsa_checkpoints SELECT id, $2, $3 FROM run WHERE $13::boolean)`;

const STATUS = "$8::text, $9::integer, $10::text, $11::text, $12::float8";
const DEFINE = "defined AS (INSERT INTO rsa_definitions SELECT $16, $17 FROM run ON CONFLICT DO NOTHING)";

const appendSql = (redefines: boolean): string => `
  WITH run AS (
    UPDATE rsa_runs SET seq = $2, checkpoint = $3, (${STATUS_COLUMNS}) = (${STATUS})${redefines ? ", definition = $16" : ""}
    WHERE id = $1 AND token = $14 AND seq = $15 AND NOT archived RETURNING id
  ), ${STORE_EVENTS}${redefines ? `, ${DEFINE}` : ""}
  SELECT FROM run`;

const ACTIVE = "id IN (SELECT run FROM rsa_active_runs) AS active";

const SET_ACTIVE = "INSERT INTO rsa_active_runs SELECT skill_key, id FROM run";
const OR_REPLACE = "ON CONFLICT (skill_key) DO UPDATE SET run = excluded.run";

function createSql(activate: NewRun["activate"]): string {
  const ifNone = activate === "if-none";
  return `
    WITH run AS (
      INSERT INTO rsa_runs (id, seq, checkpoint, ${STATUS_COLUMNS}, token, skill_key, definition, skill, run_id, created_at)
      SELECT $1, $2, $3, ${STATUS}, $14, $15, $16, $18, $19, $20
      ${ifNone ? "WHERE NOT EXISTS (SELECT FROM rsa_active_runs WHERE skill_key = $15)" : ""}
      ON CONFLICT DO NOTHING RETURNING id, skill_key
    ), ${STORE_EVENTS}, ${DEFINE}
    ${activate ? `, activated AS (${SET_ACTIVE} ${ifNone ? "" : OR_REPLACE})` : ""}
    SELECT FROM run`;
}

function idOf({ skill, runId }: RunKey): string {
  return digest(skill, runId);
}

function commitValues(run: RunRef, after: number, commit: Commit): unknown[] {
  const rows = eventRows(commit, after);
  const checkpoint = JSON.stringify(commit.checkpoint);
  return [
    idOf(run),
    after + rows.length,
    checkpoint,
    rows.map(({ seq }) => seq),
    rows.map(({ type }) => type),
    rows.map(({ key }) => (key === null ? null : digest(key))),
    rows.map(({ body }) => body),
    ...statusValues(commit.status),
    keepsCheckpoint(after, after + rows.length, checkpoint),
    run.token,
  ];
}

/** Returns the ids of the runs that were still at their `seq`. */
async function deleteRuns(query: Query, runs: RunAt[]): Promise<string[]> {
  await query("SET LOCAL rsa.purging = 'on'");
  const deleted = await query<{ id: string }>(
    `DELETE FROM rsa_runs WHERE (id, token, seq) IN (SELECT * FROM unnest($1::uuid[], $2::text[], $3::integer[]))
     RETURNING replace(id::text, '-', '') AS id`,
    [runs.map(idOf), runs.map(({ token }) => token), runs.map(({ seq }) => seq)],
  );
  const ids = deleted.map(({ id }) => id);
  for (const table of ["events", "checkpoints", "active_runs", "evidence", "leases", "runs_without_status"]) {
    await query(`DELETE FROM rsa_${table} WHERE run = ANY ($1)`, [ids]);
  }
  return ids;
}

class PostgresLedger implements Ledger {
  readonly #db: Connections;
  readonly #leases: RowLeases;

  constructor(db: Connections, leases: RowLeases) {
    this.#db = db;
    this.#leases = leases;
  }

  async createRun(run: NewRun): Promise<boolean> {
    const { skill, runId, definition } = run;
    const names = [escapeName(skill), escapeName(runId), new Date().toISOString()];
    const values = [
      ...commitValues({ skill, runId, token: tokenOf(run) }, 0, run),
      digest(skill),
      definition.hash,
      definition.body,
      ...names,
    ];
    try {
      return (await this.#db.query(createSql(run.activate), values)).length > 0;
    } catch (error) {
      // Two callers both saw no active run, and the other was first.
      if (serverFault(error).constraint === ONE_ACTIVE_RUN) return false;
      throw error;
    }
  }

  append(run: RunRef, expectedSeq: number, commit: Commit): Promise<boolean> {
    return this.redefine(run, expectedSeq, commit);
  }

  async redefine(
    run: RunRef,
    expectedSeq: number,
    commit: Commit,
    definition?: NewRun["definition"],
  ): Promise<boolean> {
    const values = [...commitValues(run, expectedSeq, commit), expectedSeq];
    if (definition) values.push(definition.hash, definition.body);
    return (await this.#db.query(appendSql(definition !== undefined), values)).length > 0;
  }

  async findRun(skill: string, runId?: string): Promise<RunRecord | undefined> {
    const [id, value] =
      runId === undefined
        ? ["(SELECT run FROM rsa_active_runs WHERE skill_key = $1)", digest(skill)]
        : ["$1", idOf({ skill, runId })];
    const [row] = await this.#db.query<RunRow>(`SELECT * FROM rsa_runs WHERE id = ${id}`, [value]);
    return row && toRecord(row);
  }

  async findRuns(query: RunQuery): Promise<FoundRun[]> {
    const values: unknown[] = [boundsOf({ limit: query.limit }).limit];
    const bind = (value: string): string => `$${values.push(value)}`;
    const { skill, after } = query;
    const where = [
      statusCondition(query, bind),
      skill === undefined ? "true" : `skill_key = ${bind(digest(skill))}`,
      after ? `position > (SELECT position FROM rsa_runs WHERE id = ${bind(idOf(after))})` : "true",
    ];
    const sql = `SELECT ${FOUND_COLUMNS}, ${ACTIVE} FROM rsa_runs WHERE ${where.join(" AND ")} ORDER BY position LIMIT $1`;
    return (await this.#db.query<FoundRow>(sql, values)).map(toFound);
  }

  async dueRuns(now: number): Promise<FoundRun[]> {
    const isActive =
      "EXISTS (SELECT FROM rsa_active_runs a WHERE a.skill_key = r.skill_key AND a.run = r.id) AS active";
    const sql = `SELECT ${FOUND_COLUMNS}, ${isActive} FROM rsa_runs r WHERE ${HAS_WORK} AND due <= $1 ORDER BY due`;
    return (await this.#db.query<FoundRow>(sql, [now])).map(toFound);
  }

  async childStates({ skill, parentRunId, except }: ChildQuery): Promise<Map<string, string>> {
    const sql = `SELECT run_id, state FROM rsa_runs WHERE ${IS_OPEN_CHILD} AND parent = $1 AND state <> $2 AND skill = $3`;
    return toStates(await this.#db.query<StateRow>(sql, [parentRunId, except, skill].map(escapeName)));
  }

  async runsWithoutStatus(): Promise<RunKey[]> {
    const sql = "SELECT skill, run_id FROM rsa_runs_without_status JOIN rsa_runs ON id = run";
    return (await this.#db.query<KeyRow>(sql)).map(toKey);
  }

  async setStatus(runs: (RunAt & { status: RunStatus })[]): Promise<void> {
    const sql = `WITH listed AS (DELETE FROM rsa_runs_without_status WHERE run = $1)
      UPDATE rsa_runs SET (${STATUS_COLUMNS}) = ($4, $5, $6, $7, $8) WHERE id = $1 AND token = $2 AND seq = $3`;
    for (const run of runs) await this.#db.query(sql, [idOf(run), run.token, run.seq, ...statusValues(run.status)]);
  }

  async purge<Run extends RunAt>(runs: Run[]): Promise<Run[]> {
    const purged: Run[] = [];
    for (let from = 0; from < runs.length; from += PURGED_AT_ONCE) {
      const some = runs.slice(from, from + PURGED_AT_ONCE);
      const ids = await this.#db.transaction((query) => deleteRuns(query, some));
      purged.push(...some.filter((run) => ids.includes(idOf(run))));
    }
    return purged;
  }

  async activate(run: RunRef): Promise<void> {
    const restore = "UPDATE rsa_runs SET archived = false WHERE id = $1 AND token = $2 RETURNING id, skill_key";
    await this.#db.query(`WITH run AS (${restore}) ${SET_ACTIVE} ${OR_REPLACE}`, [idOf(run), run.token]);
  }

  archive(run: RunRef): Promise<void> {
    // Two statements, so that the second sees an activation which the first had to wait for.
    return this.#db.transaction(async (query) => {
      const sql = "UPDATE rsa_runs SET archived = true WHERE id = $1 AND token = $2 RETURNING id";
      const archived = await query(sql, [idOf(run), run.token]);
      if (archived.length > 0) await query("DELETE FROM rsa_active_runs WHERE run = $1", [idOf(run)]);
    });
  }

  async events(run: RunKey, query: EventQuery = {}): Promise<LedgerEvent[]> {
    const { after, limit } = boundsOf(query);
    const { types = null } = query;
    const rows = await this.#db.query<{ body: string }>(
      `SELECT body FROM rsa_events WHERE run = $1 AND seq > $2 AND ($3::text[] IS NULL OR type = ANY ($3))
       ${types && areRare(types) ? `AND ${IS_RARE_IN_POSTGRES}` : ""} ORDER BY seq LIMIT $4`,
      [idOf(run), after, types, limit],
    );
    return rows.map(({ body }) => parseStored<LedgerEvent>(body));
  }

  eventByKey(run: RunKey, idempotencyKey: string): Promise<LedgerEvent | undefined> {
    const key = digest(escapeName(idempotencyKey));
    return this.#json("SELECT body AS json FROM rsa_events WHERE run = $1 AND key = $2", [idOf(run), key]);
  }

  async keptCheckpoint(run: RunKey, seq: number): Promise<Kept | undefined> {
    const sql = "SELECT seq, body FROM rsa_checkpoints WHERE run = $1 AND seq <= $2 ORDER BY seq DESC LIMIT 1";
    const [row] = await this.#db.query<KeptRow>(sql, [idOf(run), seq]);
    return row && toKept(row);
  }

  async definition(hash: string): Promise<string | undefined> {
    const [row] = await this.#db.query<{ body: string }>("SELECT body FROM rsa_definitions WHERE hash = $1", [hash]);
    return row?.body;
  }

  async storeEvidence(run: RunKey & Partial<RunRef>, id: string, text: string): Promise<void> {
    // The lock makes a purge wait, so that it sees the new row.
    const sql = `INSERT INTO rsa_evidence SELECT $1::uuid, $2, $3
      WHERE $4::text IS NULL OR EXISTS (SELECT FROM rsa_runs WHERE id = $1 AND token = $4 FOR KEY SHARE)
      ON CONFLICT DO NOTHING`;
    await this.#db.query(sql, [idOf(run), id, JSON.stringify(text), run.token]);
  }

  evidence(run: RunKey, id: string): Promise<string | undefined> {
    return this.#json("SELECT body AS json FROM rsa_evidence WHERE run = $1 AND id = $2", [idOf(run), id]);
  }

  readValue(key: string): Promise<Json | undefined> {
    return this.#json("SELECT value AS json FROM rsa_shared_values WHERE key = $1", [digest(key)]);
  }

  updateValue(key: string, change: (current: Json | undefined) => Json): Promise<Json> {
    return this.#db.transaction(async (query) => {
      // Locks the row, even one that did not exist, so `change` runs once.
      const [row] = await query<{ value: string | null }>(
        "INSERT INTO rsa_shared_values VALUES ($1) ON CONFLICT (key) DO UPDATE SET key = $1 RETURNING value",
        [digest(key)],
      );
      const value = change(row?.value ? parseStored<Json>(row.value) : undefined);
      await query("UPDATE rsa_shared_values SET value = $2 WHERE key = $1", [digest(key), JSON.stringify(value)]);
      return value;
    });
  }

  lease(run: RunKey): Promise<Lease | undefined> {
    return this.#leases.take(idOf(run));
  }

  async close(): Promise<void> {
    await Promise.all([this.#leases.close(), this.#db.close()]);
  }

  async #json<T>(sql: string, values: unknown[]): Promise<T | undefined> {
    const [row] = await this.#db.query<{ json: string }>(sql, values);
    return row && parseStored<T>(row.json);
  }
}
