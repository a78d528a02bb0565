import type { Commit, EventQuery, Json, Lease, Ledger, LedgerEvent, NewRun, RunKey, RunRecord } from "@rsa/schemas";
import {
  areRare,
  boundsOf,
  type EventRow,
  escapeName,
  eventRows,
  IS_RARE,
  type ListedRunRow,
  MAX_SEQ,
  parseStored,
  type RunRow,
  toListedRecord,
  toRecord,
} from "./format.ts";
import { Connection } from "./sqlite/connection.ts";
import { FileLeases } from "./sqlite/leases.ts";

/** Opens the ledger in `file`, creating it and its folder if need be. `:memory:` gives one that touches no disk. */
export async function openSqliteLedger(file: string): Promise<Ledger> {
  return new SqliteLedger(await Connection.open(file));
}

const LIST = "SELECT runs.*, id IN (SELECT run FROM active_runs) AS active FROM runs";
const IN_RANGE = `id > (:run << 32) + :after AND id <= (:run << 32) + ${MAX_SEQ}`;
const OF_TYPES = "type IN (SELECT value FROM json_each(:types))";

function eventsSql({ types }: EventQuery): string {
  if (!types) return `SELECT body FROM events WHERE ${IN_RANGE} ORDER BY id LIMIT :limit`;
  const source = areRare(types) ? `events INDEXED BY events_by_type WHERE ${IS_RARE} AND` : "events WHERE";
  return `SELECT body FROM ${source} ${OF_TYPES} AND ${IN_RANGE} ORDER BY id LIMIT :limit`;
}

class SqliteLedger implements Ledger {
  readonly #db: Connection;
  readonly #leases: FileLeases;

  constructor(db: Connection) {
    this.#db = db;
    this.#leases = new FileLeases(db.file);
  }

  async createRun(run: NewRun): Promise<boolean> {
    const db = this.#db;
    const rows = eventRows(run, 0);
    const skill = escapeName(run.skill);
    const { hash, body } = run.definition;
    return db.write(() => {
      if (this.#idOf(run) !== undefined) return false;
      if (run.activate === "if-none" && db.sql("SELECT 1 FROM active_runs WHERE skill = ?").get(skill)) return false;
      if (!db.sql("SELECT 1 FROM definitions WHERE hash = ?").get(hash)) {
        db.sql("INSERT INTO definitions (hash, body) VALUES (?, ?)").run(hash, body);
      }
      const { lastInsertRowid } = db
        .sql("INSERT INTO runs (skill, run_id, definition, created_at, seq, checkpoint) VALUES (?, ?, ?, ?, ?, ?)")
        .run(skill, escapeName(run.runId), hash, new Date().toISOString(), rows.length, JSON.stringify(run.checkpoint));
      const id = Number(lastInsertRowid);
      this.#insertEvents(id, rows);
      if (run.activate) this.#setActive(id);
      return true;
    });
  }

  async append(run: RunKey, expectedSeq: number, commit: Commit): Promise<boolean> {
    const rows = eventRows(commit, expectedSeq);
    const checkpoint = JSON.stringify(commit.checkpoint);
    return this.#db.write(() => {
      const id = this.#idOf(run);
      if (id === undefined) return false;
      const advance = this.#db.sql("UPDATE runs SET seq = ?, checkpoint = ? WHERE id = ? AND seq = ? AND NOT archived");
      if (advance.run(expectedSeq + rows.length, checkpoint, id, expectedSeq).changes === 0) return false;
      this.#insertEvents(id, rows);
      return true;
    });
  }

  findRun(skill: string, runId?: string): Promise<RunRecord | undefined> {
    const db = this.#db;
    const name = escapeName(skill);
    return db.read(() => {
      const row =
        runId === undefined
          ? db.sql<RunRow>("SELECT * FROM runs WHERE id = (SELECT run FROM active_runs WHERE skill = ?)").get(name)
          : db.sql<RunRow>("SELECT * FROM runs WHERE skill = ? AND run_id = ?").get(name, escapeName(runId));
      return row && toRecord(row);
    });
  }

  listRuns(skill?: string): Promise<(RunRecord & { active: boolean })[]> {
    return this.#db.read(() => {
      const rows =
        skill === undefined
          ? this.#db.sql<ListedRunRow>(`${LIST} ORDER BY id`).all()
          : this.#db.sql<ListedRunRow>(`${LIST} WHERE skill = ? ORDER BY id`).all(escapeName(skill));
      return rows.map(toListedRecord);
    });
  }

  activate(run: RunKey): Promise<void> {
    return this.#db.write(() => {
      const id = this.#idOf(run);
      if (id === undefined) return;
      this.#db.sql("UPDATE runs SET archived = 0 WHERE id = ?").run(id);
      this.#setActive(id);
    });
  }

  archive(run: RunKey): Promise<void> {
    return this.#db.write(() => {
      const id = this.#idOf(run);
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
      const row = this.#db
        .sql<{ body: string }>("SELECT body FROM events WHERE run = ? AND key = ?")
        .get(this.#idOf(run) ?? null, escapeName(idempotencyKey));
      return row && parseStored<LedgerEvent>(row.body);
    });
  }

  definition(hash: string): Promise<string | undefined> {
    const db = this.#db;
    return db.read(() => db.sql<{ body: string }>("SELECT body FROM definitions WHERE hash = ?").get(hash)?.body);
  }

  storeEvidence({ skill, runId }: RunKey, id: string, text: string): Promise<void> {
    return this.#db.write(() => {
      this.#db
        .sql("INSERT OR IGNORE INTO evidence VALUES (?, ?, ?, ?)")
        .run(escapeName(skill), escapeName(runId), id, JSON.stringify(text));
    });
  }

  evidence({ skill, runId }: RunKey, id: string): Promise<string | undefined> {
    return this.#db.read(() => {
      const row = this.#db
        .sql<{ body: string }>("SELECT body FROM evidence WHERE skill = ? AND run_id = ? AND id = ?")
        .get(escapeName(skill), escapeName(runId), id);
      return row && parseStored<string>(row.body);
    });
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

  async lease(run: RunKey): Promise<Lease | undefined> {
    // Loaded here, since `node:crypto` slows the start of commands that run no action.
    const { digest } = await import("./digest.ts");
    return this.#db.read(() => this.#leases.take(digest(run.skill, run.runId)));
  }

  async close(): Promise<void> {
    this.#leases.close();
    this.#db.close();
  }

  #idOf({ skill, runId }: RunKey): number | undefined {
    return this.#db
      .sql<number>("SELECT id FROM runs WHERE skill = ? AND run_id = ?")
      .pluck()
      .get(escapeName(skill), escapeName(runId));
  }

  #insertEvents(run: number, rows: EventRow[]): void {
    const insert = this.#db.sql("INSERT INTO events (id, type, key, body) VALUES (? << 32 | ?, ?, ?, ?)");
    for (const { seq, type, key, body } of rows) insert.run(run, seq, type, key, body);
  }

  #setActive(run: number): void {
    this.#db.sql("REPLACE INTO active_runs SELECT skill, id FROM runs WHERE id = ?").run(run);
  }

  #valueOf(key: string): Json | undefined {
    const row = this.#db.sql<{ value: string }>("SELECT value FROM shared_values WHERE key = ?").get(escapeName(key));
    return row && parseStored<Json>(row.value);
  }
}
