import { cpSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { openPostgresLedger, openSqliteLedger } from "@rsa/adapters";
import Database from "better-sqlite3";
import pg from "pg";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { runSql, startPostgres } from "../support/postgres.ts";
import { RSA, workspaceWith } from "../support/workspace.ts";

const fixture = (name: string) => new URL(`../fixtures/format-1/${name}`, import.meta.url);
const dump = (name: string) => readFileSync(fixture(name), "utf8");
const STATES = { gate: "GATE", undecided: "A", finished: "DONE", acting: "BUILD", delegating: "BUILD" };

const server = await startPostgres();
afterAll(() => server?.stop());

function oldWorkspace() {
  const w = workspaceWith("");
  cpSync(fixture("skills"), join(w.dir, "skills"), { recursive: true });
  w.write("ready", "");
  return w;
}

/** Dies once the format is raised to `format`, before that is committed. */
const dieInMigration = (format: number) => `
const { prototype } = require(${JSON.stringify(RSA)} + "/../../../node_modules/better-sqlite3");
const { exec } = prototype;
prototype.exec = function (sql) {
  exec.call(this, sql);
  if (this.inTransaction && this.pragma("user_version", { simple: true }) === ${format}) process.kill(process.pid, "SIGKILL");
};`;

async function oldSqlite(w) {
  mkdirSync(join(w.dir, ".rsa"));
  const file = join(w.dir, ".rsa/ledger.db");
  new Database(file).exec(dump("sqlite.sql")).close();
  function rows(sql: string) {
    const db = new Database(file);
    const all = db.prepare(sql).all();
    db.close();
    return all;
  }
  return {
    open: () => openSqliteLedger(file),
    format: async () => rows("PRAGMA user_version")[0].user_version,
    rows: async (table: string) => rows(`SELECT * FROM ${table} ORDER BY 1, 2`),
    async killInMigration(format: number) {
      w.write("die.cjs", dieInMigration(format));
      const { child, ended } = w.launch(process.execPath, ["--require", "./die.cjs", RSA, "jobs", "demo"]);
      await ended;
      expect(child.signalCode).toBe("SIGKILL");
    },
  };
}

async function oldPostgres(w) {
  const url = await server.createDatabase();
  await runSql(url, dump("postgres.sql"));
  w.env.RSA_DATABASE_URL = url;
  return {
    open: () => openPostgresLedger(url),
    format: async () => (await runSql(url, "SELECT version FROM rsa_format"))[0].version,
    rows: (table: string) => runSql(url, `SELECT * FROM rsa_${table} ORDER BY 1, 2`),
    async killInMigration(format: number) {
      const blocker = new pg.Client(url);
      await blocker.connect();
      await blocker.query(`
        CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS
          'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
        CREATE TRIGGER stall AFTER UPDATE ON rsa_format FOR EACH ROW WHEN (NEW.version = ${format})
          EXECUTE FUNCTION stall();
        SELECT pg_advisory_lock(1)`);
      const { child, ended } = w.spawnRsa("jobs");
      const waiting =
        "SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%UPDATE rsa_format%'";
      await vi.waitFor(async () => expect(await runSql(url, waiting)).toHaveLength(1), { timeout: 60_000 });
      child.kill("SIGKILL");
      await ended;
      await blocker.end();
    },
  };
}

/** Without the columns that a migration adds. It fills only `due`. */
async function contentsOf(store) {
  const tables = await Promise.all(["runs", "events", "definitions", "active_runs"].map(store.rows));
  const isOld = ([column, value]) => value !== null && column !== "due";
  return tables.map((rows) => rows.map((row) => Object.entries(row).filter(isOld)));
}

/** Each run of the fixture opens where it stood, replays, forks, and goes on to its end. */
async function expectRunsToGoOn(w, ledger) {
  const interpreter = w.interpreter({ ledger });
  const open = (job: string) => interpreter.open("demo", { job });
  const listed = await interpreter.runs();
  expect(Object.fromEntries(listed.map(({ run_id, state }) => [run_id, state]))).toEqual(STATES);

  for (const { run_id, state, seq } of listed) {
    const run = await open(run_id);
    expect(await run.replay()).toEqual({ matches: true, events: seq });
    const fork = await run.fork(seq, { job: `${run_id}-fork` });
    expect((await fork.view()).state).toBe(state);
  }

  const retried = await (await interpreter.open("demo")).emit(
    { type: "SKIP", payload: { note: "it's é \0" } },
    { idempotencyKey: "once" },
  );
  expect(retried).toMatchObject({ transitioned: true, view: { run_id: "finished", done: true } });
  expect((await (await open("undecided")).decide({ approved: true })).view.state).toBe("DONE");
  for (const job of ["acting", "delegating", "acting-fork", "delegating-fork"]) {
    expect(await (await open(job)).resume()).toMatchObject({ state: "GATE", context: { build: { exit_code: 0 } } });
  }
  expect(await interpreter.runs("helper")).toMatchObject([{ parent_run_id: "delegating" }]);
  expect((await (await interpreter.open("helper")).view()).context).toEqual({ note: "it's é \0" });
  for (const job of ["gate", "acting", "delegating", "gate-fork"]) {
    const reply = await (await open(job)).respond({ choice: "yes", approved: true }, { fromPerson: true });
    expect(reply.view.state).toBe("DONE");
  }
  for (const job of Object.keys(STATES)) expect((await (await open(job)).replay()).matches).toBe(true);
  expect((await ledger.findRun("demo", "acting")).checkpoint).toMatchObject({ version: 2, owed: [] });
}

describe.each([["SQLite", oldSqlite], ...(server ? [["PostgreSQL", oldPostgres]] : [])])(
  "a %s ledger of format 1",
  (_name, restore) => {
    test("opens whole, and its runs go on", async () => {
      const w = oldWorkspace();
      const store = await restore(w);
      const before = await contentsOf(store);
      expect(await store.format()).toBe(1);
      const ledger = await store.open();
      onTestFinished(() => ledger.close());
      expect([await store.format(), await contentsOf(store)]).toEqual([3, before]);
      const byType = await ledger.events({ skill: "demo", runId: "acting" }, { types: ["RUNTIME_ACTION_STARTED"] });
      expect(byType).toMatchObject([{ payload: { state: "BUILD" } }]);
      expect((await ledger.dueRuns(Date.now())).map(({ runId }) => runId).sort()).toEqual(["acting", "delegating"]);
      await expectRunsToGoOn(w, ledger);
    });

    test.each([2, 3])("loses nothing to a kill in the migration to %i, and many may then open it", async (format) => {
      const w = oldWorkspace();
      const store = await restore(w);
      const before = await contentsOf(store);
      await store.killInMigration(format);
      expect([await store.format(), await contentsOf(store)]).toEqual([format - 1, before]);
      const results = await Promise.all(Object.keys(STATES).map((job) => w.rsa("state", "--job", job, "--json")));
      expect(results.map(({ stderr, json }) => stderr || json().state)).toEqual(Object.values(STATES));
      expect([await store.format(), await contentsOf(store)]).toEqual([3, before]);
    });
  },
);

test("a server of the earlier release that still runs keeps the index that it names", async () => {
  const w = oldWorkspace();
  const store = await oldSqlite(w);
  const running = new Database(join(w.dir, ".rsa/ledger.db"));
  onTestFinished(() => void running.close());
  const [condition] = /(?<=events_by_type ON events \(type\) WHERE )[^;]+/.exec(dump("sqlite.sql"));
  const query = running.prepare(`SELECT count(*) FROM events INDEXED BY events_by_type WHERE ${condition}`).pluck();
  const before = query.get();
  await (await store.open()).close();
  expect(before).toBeGreaterThan(0);
  expect([await store.format(), query.get()]).toEqual([3, before]);
});

/** A ledger as a user might write one, with the fixture's rows and no migrations. */
function ownLedger() {
  const db = new Database(":memory:").exec(dump("sqlite.sql"));
  const all = (table: string) => db.prepare(`SELECT * FROM ${table}`).all();
  const definitions = new Map(all("definitions").map(({ hash, body }) => [hash, body]));
  const runs = all("runs").map(({ id, skill, run_id, definition, seq, checkpoint }) => ({
    skill,
    runId: run_id,
    definitionHash: definition,
    seq,
    checkpoint: JSON.parse(checkpoint),
    active: all("active_runs").some(({ run }) => run === id),
    events: all("events").flatMap(({ run, body }) => (run === id ? JSON.parse(body) : [])),
  }));
  db.close();
  const find = ({ skill, runId }) =>
    runs.find((run) => run.skill === skill && (runId ? run.runId === runId : run.active));
  return {
    async createRun({ definition, activate, ...run }) {
      if (find(run)) return false;
      definitions.set(definition.hash, definition.body);
      runs.push({ ...run, definitionHash: definition.hash, seq: run.events.length, active: activate });
      return true;
    },
    async append(key, seq, { events, checkpoint }) {
      const run = find(key);
      if (run.seq !== seq) return false;
      Object.assign(run, { seq: seq + events.length, checkpoint, events: [...run.events, ...events] });
      return true;
    },
    findRun: async (skill, runId) => find({ skill, runId }),
    listRuns: async (skill) => runs.filter((run) => !skill || run.skill === skill),
    events: async (key, { after = 0, limit } = {}) => find(key).events.slice(after).slice(0, limit),
    eventByKey: async (key, name) => find(key).events.find(({ idempotency_key }) => idempotency_key === name),
    definition: async (hash) => definitions.get(hash),
    lease: async () => ({ lost: new AbortController().signal, async release() {} }),
  };
}

test("runs go on in a user's own ledger that holds checkpoints without a version", () =>
  expectRunsToGoOn(oldWorkspace(), ownLedger()));

test("a checkpoint of a later version is refused", async () => {
  const ledger = ownLedger();
  (await ledger.findRun("demo", "gate")).checkpoint = { version: 99 };
  const opening = oldWorkspace().interpreter({ ledger }).open("demo", { job: "gate" });
  await expect(opening).rejects.toThrow(/version 99.*Upgrade/);
});
