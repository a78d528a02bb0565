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
import {
  areRare,
  boundsOf,
  type EventRow,
  escapeName,
  eventRows,
  IS_RARE_IN_SQLITE,
  type Kept,
  type KeptRow,
  type KeyRow,
  keepsCheckpoint,
  MAX_SEQ,
  parseStored,
  type RunRow,
  storageError,
  toKept,
  toKey,
  tokenOf,
  toRecord,
} from "./format.ts";
import { Connection } from "./sqlite/connection.ts";
import { GroupCommit } from "./sqlite/group-commit.ts";
import { FileLeases } from "./sqlite/leases.ts";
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

/** Opens the ledger in `file`, creating it and its folder if need be. `:memory:` gives one that touches no disk. */
export async function openSqliteLedger(file: string): Promise<Ledger> {
  return new SqliteLedger(await Connection.open(file));
}

const ACTIVE = "id IN (SELECT run FROM active_runs) AS active";
const FIND = "SELECT skill, run_id, token, definition, seq, checkpoint, archived, created_at FROM runs";
const FIND_ACTIVE = `${FIND} WHERE id = (SELECT run FROM active_runs WHERE skill = ?)`;
const FIND_NAMED = `${FIND} WHERE skill = ? AND run_id = ?`;
const SET_STATUS = `(${STATUS_COLUMNS}) = (?, ?, ?, ?, ?)`;
const IN_RANGE = `id > (:run << 32) + :after AND id <= (:run << 32) + ${MAX_SEQ}`;
const BY_TYPE = `events INDEXED BY events_by_type WHERE ${IS_RARE_IN_SQLITE}`;
const OF_TYPES = "type IN (SELECT value FROM json_each(:types))";

function eventsSql({ types }: EventQuery): string {
  if (!types) return `SELECT body FROM events WHERE ${IN_RANGE} ORDER BY id LIMIT :limit`;
  const source = areRare(types) ? `${BY_TYPE} AND` : "events WHERE";
  return `SELECT body FROM ${source} ${OF_TYPES} AND ${IN_RANGE} ORDER BY id LIMIT :limit`;
}

class SqliteLedger implements Ledger {
  readonly #db: Connection;
  readonly #commits: GroupCommit;
  readonly #leases: FileLeases;

  constructor(db: Connection) {
    this.#db = db;
    this.#commits = new GroupCommit(db);
    this.#leases = new FileLeases(db);
  }

  async createRun(run: NewRun): Promise<boolean> {
    const db = this.#db;
    const rows = eventRows(run, 0);
    const checkpoint = JSON.stringify(run.checkpoint);
    const skill = escapeName(run.skill);
    return this.#commits.add(() => {
      if (this.#idOf(run) !== undefined) return false;
      if (run.activate === "if-none" && db.sql("SELECT 1 FROM active_runs WHERE skill = ?").get(skill)) return false;
      const names = [
        skill,
        escapeName(run.runId),
        tokenOf(run),
        this.#define(run.definition),
        new Date().toISOString(),
      ];
      const { lastInsertRowid } = db
        .sql(`INSERT INTO runs (skill, run_id, token, definition, created_at, seq, checkpoint, ${STATUS_COLUMNS})
          VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`)
        .run(names, rows.length, checkpoint, statusValues(run.status));
      const id = Number(lastInsertRowid);
      this.#addEvents(id, 0, rows, checkpoint);
      if (run.activate) this.#setActive(id);
      return true;
    });
  }

  append(run: RunRef, expectedSeq: number, commit: Commit): Promise<boolean> {
    return this.redefine(run, expectedSeq, commit);
  }

  async redefine(run: RunRef, after: number, commit: Commit, definition?: NewRun["definition"]): Promise<boolean> {
    const db = this.#db;
    const rows = eventRows(commit, after);
    const checkpoint = JSON.stringify(commit.checkpoint);
    const move = `UPDATE runs SET seq = ?, checkpoint = ?, ${SET_STATUS} WHERE id = ? AND seq = ? AND NOT archived`;
    return this.#commits.add(() => {
      const id = this.#idOfSame(run);
      if (id === undefined) return false;
      const { changes } = db.sql(move).run(after + rows.length, checkpoint, statusValues(commit.status), id, after);
      if (changes === 0) return false;
      this.#addEvents(id, after, rows, checkpoint);
      if (definition) db.sql("UPDATE runs SET definition = ? WHERE id = ?").run(this.#define(definition), id);
      return true;
    });
  }

  findRun(skill: string, runId?: string): Promise<RunRecord | undefined> {
    return this.#db.read(() => {
      const row =
        runId === undefined
          ? this.#db.sql<RunRow>(FIND_ACTIVE).get(escapeName(skill))
          : this.#db.sql<RunRow>(FIND_NAMED).get(escapeName(skill), escapeName(runId));
      return row && toRecord(row);
    });
  }

  findRuns(query: RunQuery): Promise<FoundRun[]> {
    return this.#db.read(() => {
      const values: unknown[] = [];
      const bind = (value: unknown): string => (values.push(value) ? "?" : "");
      const { skill, after } = query;
      const where = [
        statusCondition(query, bind),
        skill === undefined ? "true" : `skill = ${bind(escapeName(skill))}`,
        after ? `id > ${bind(this.#idOf(after) ?? null)}` : "true",
      ];
      const sql = `SELECT ${FOUND_COLUMNS}, ${ACTIVE} FROM runs WHERE ${where.join(" AND ")} ORDER BY id LIMIT ?`;
      return this.#db
        .sql<FoundRow>(sql)
        .all(values, boundsOf({ limit: query.limit }).limit)
        .map(toFound);
    });
  }

  dueRuns(now: number): Promise<FoundRun[]> {
    const sql = `SELECT ${FOUND_COLUMNS}, ${ACTIVE} FROM runs WHERE ${HAS_WORK} AND due <= ? ORDER BY due`;
    return this.#db.read(() => this.#db.sql<FoundRow>(sql).all(now).map(toFound));
  }

  childStates({ skill, parentRunId, except }: ChildQuery): Promise<Map<string, string>> {
    const sql = `SELECT run_id, state FROM runs INDEXED BY runs_by_parent
      WHERE ${IS_OPEN_CHILD} AND parent = ? AND state <> ? AND skill = ?`;
    return this.#db.read(() => toStates(this.#db.sql<StateRow>(sql).all([parentRunId, except, skill].map(escapeName))));
  }

  runsWithoutStatus(): Promise<RunKey[]> {
    const sql = "SELECT skill, run_id FROM runs WHERE id IN (SELECT run FROM runs_without_status)";
    return this.#db.read(() => this.#db.sql<KeyRow>(sql).all().map(toKey));
  }

  setStatus(runs: (RunAt & { status: RunStatus })[]): Promise<void> {
    const db = this.#db;
    return db.write(() => {
      for (const run of runs) {
        const id = this.#idOfSame(run) ?? null;
        db.sql(`UPDATE runs SET ${SET_STATUS} WHERE id = ? AND seq = ?`).run(statusValues(run.status), id, run.seq);
        db.sql("DELETE FROM runs_without_status WHERE run = ?").run(id);
      }
    });
  }

  async purge<Run extends RunAt>(runs: Run[]): Promise<Run[]> {
    const db = this.#db;
    const { purged, unscrubbed } = await db.write(() => {
      db.sql("INSERT INTO purging DEFAULT VALUES").run();
      const purged = runs.filter((run) => this.#delete(run));
      db.sql("DELETE FROM purging").run();
      if (purged.length > 0) db.sql("INSERT INTO unscrubbed VALUES (hex(randomblob(16)))").run();
      return { purged, unscrubbed: db.sql<string>("SELECT purge FROM unscrubbed").pluck().all() };
    });
    this.#leases.removeUnusedFiles();
    if (unscrubbed.length === 0) return purged;
    await db.scrub().catch((error: Error) => {
      const outcome = "The runs are deleted, but the file keeps their bytes until you purge again.";
      throw storageError(`${outcome} ${error.message}`, error.cause);
    });
    await db.write(() => unscrubbed.map((purge) => db.sql("DELETE FROM unscrubbed WHERE purge = ?").run(purge)));
    return purged;
  }

  activate(run: RunRef): Promise<void> {
    return this.#db.write(() => {
      const id = this.#idOfSame(run);
      if (id === undefined) return;
      this.#db.sql("UPDATE runs SET archived = 0 WHERE id = ?").run(id);
      this.#setActive(id);
    });
  }

  archive(run: RunRef): Promise<void> {
    return this.#db.write(() => {
      const id = this.#idOfSame(run);
      if (id === undefined) return;
      this.#db.sql("UPDATE runs SET archived = 1 WHERE id = ?").run(id);
      this.#db.sql("DELETE FROM active_runs WHERE run = ?").run(id);
    });
  }

  events(run: RunKey, query: EventQuery = {}): Promise<LedgerEvent[]> {
    return this.#db.read(() => {
      const id = this.#idOf(run);
      if (id === undefined) return [];
      const values = { run: id, types: JSON.stringify(query.types), ...boundsOf(query) };
      const bodies = this.#db.sql<string>(eventsSql(query)).pluck().all(values);
      return bodies.map(parseStored<LedgerEvent>);
    });
  }

  eventByKey(run: RunKey, idempotencyKey: string): Promise<LedgerEvent | undefined> {
    return this.#db.read(() => {
      // A retry is acknowledged on the strength of this answer.
      this.#db.checkFiles();
      return this.#json(
        "SELECT body FROM events WHERE run = ? AND key = ?",
        this.#idOf(run) ?? null,
        escapeName(idempotencyKey),
      );
    });
  }

  keptCheckpoint(run: RunKey, seq: number): Promise<Kept | undefined> {
    const sql = `SELECT id & ${MAX_SEQ} AS seq, body FROM checkpoints
      WHERE id BETWEEN :run << 32 AND (:run << 32) + :seq ORDER BY id DESC LIMIT 1`;
    return this.#db.read(() => {
      const row = this.#db.sql<KeptRow>(sql).get({ run: this.#idOf(run) ?? null, seq });
      return row && toKept(row);
    });
  }

  definition(hash: string): Promise<string | undefined> {
    const db = this.#db;
    return db.read(() => db.sql<{ body: string }>("SELECT body FROM definitions WHERE hash = ?").get(hash)?.body);
  }

  storeEvidence({ skill, runId, token }: RunKey & Partial<RunRef>, id: string, text: string): Promise<void> {
    return this.#db.write(() => {
      if (token !== undefined && this.#idOfSame({ skill, runId, token }) === undefined) return;
      this.#db
        .sql("INSERT OR IGNORE INTO evidence VALUES (?, ?, ?, ?)")
        .run(escapeName(skill), escapeName(runId), id, JSON.stringify(text));
    });
  }

  evidence({ skill, runId }: RunKey, id: string): Promise<string | undefined> {
    const sql = "SELECT body FROM evidence WHERE skill = ? AND run_id = ? AND id = ?";
    return this.#db.read(() => this.#json(sql, escapeName(skill), escapeName(runId), id));
  }

  readValue(key: string): Promise<Json | undefined> {
    return this.#db.read(() => this.#valueOf(key));
  }

  updateValue(key: string, change: (current: Json | undefined) => Json): Promise<Json> {
    return this.#db.write(() => {
      const value = change(this.#valueOf(key));
      this.#db
        .sql("INSERT INTO shared_values VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value")
        .run(escapeName(key), JSON.stringify(value));
      return value;
    });
  }

  lease(run: RunKey): Promise<Lease | undefined> {
    return this.#leases.take(run);
  }

  async close(): Promise<void> {
    await this.#commits.close();
    this.#leases.close();
    this.#db.close();
  }

  #idOf({ skill, runId }: RunKey): number | undefined {
    return this.#db
      .sql<number>("SELECT id FROM runs WHERE skill = ? AND run_id = ?")
      .pluck()
      .get(escapeName(skill), escapeName(runId));
  }

  /** Returns undefined also where another run has taken the name. */
  #idOfSame({ skill, runId, token }: RunRef): number | undefined {
    return this.#db
      .sql<number>("SELECT id FROM runs WHERE skill = ? AND run_id = ? AND token = ?")
      .pluck()
      .get(escapeName(skill), escapeName(runId), token);
  }

  #addEvents(run: number, after: number, rows: EventRow[], checkpoint: string): void {
    const add = this.#db.sql("INSERT INTO events (id, type, key, body) VALUES ((? << 32) | ?, ?, ?, ?)");
    for (const { seq, type, key, body } of rows) add.run(run, seq, type, key, body);
    const last = after + rows.length;
    if (keepsCheckpoint(after, last, checkpoint))
      this.#db.sql("INSERT INTO checkpoints VALUES ((? << 32) | ?, ?)").run(run, last, checkpoint);
  }

  #define({ hash, body }: NewRun["definition"]): string {
    if (!this.#db.sql("SELECT 1 FROM definitions WHERE hash = ?").get(hash)) {
      this.#db.sql("INSERT INTO definitions (hash, body) VALUES (?, ?)").run(hash, body);
    }
    return hash;
  }

  #delete(run: RunAt): boolean {
    const db = this.#db;
    const id = this.#idOfSame(run) ?? null;
    if (db.sql("DELETE FROM runs WHERE id = ? AND seq = ?").run(id, run.seq).changes === 0) return false;
    for (const table of ["events", "checkpoints"])
      db.sql(`DELETE FROM ${table} WHERE ${IN_RANGE}`).run({ run: id, after: 0 });
    for (const table of ["active_runs", "runs_without_status"]) db.sql(`DELETE FROM ${table} WHERE run = ?`).run(id);
    db.sql("DELETE FROM evidence WHERE skill = ? AND run_id = ?").run(escapeName(run.skill), escapeName(run.runId));
    return true;
  }

  #setActive(run: number): void {
    this.#db.sql("REPLACE INTO active_runs SELECT skill, id FROM runs WHERE id = ?").run(run);
  }

  #valueOf(key: string): Json | undefined {
    return this.#json("SELECT value FROM shared_values WHERE key = ?", escapeName(key));
  }

  /** Returns the value in the JSON text that a query finds. */
  #json<Value>(sql: string, ...values: unknown[]): Value | undefined {
    const text = this.#db.sql<string>(sql).pluck().get(values);
    return text === undefined ? undefined : parseStored(text);
  }
}
