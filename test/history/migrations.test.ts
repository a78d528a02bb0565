import { cpSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { openPostgresLedger, openSqliteLedger } from "@rsa/adapters";
import Database from "better-sqlite3";
import pg from "pg";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { NOT_STARTED } from "../../interpreter/src/history/checkpoint.ts";
import { runSql, startPostgres } from "../support/postgres.ts";
import { RSA, workspaceWith } from "../support/workspace.ts";

// Each dump was written by the released commit of its format: see make.mjs there.
const fixture = (name: string) => new URL(`../fixtures/released-ledgers/${name}`, import.meta.url);
const dump = (format: number, database: string) => readFileSync(fixture(`${format}.${database}.sql`), "utf8");
const STATES = { gate: "GATE", undecided: "A", finished: "DONE", acting: "BUILD", delegating: "BUILD" };
const FORMAT = 4;

const server = await startPostgres();
afterAll(() => server?.stop());

function oldWorkspace() {
  const w = workspaceWith("");
  cpSync(fixture("skills"), join(w.dir, "skills"), { recursive: true });
  w.write("ready", "");
  return w;
}

/** Dies once the format is raised, before that is committed. */
const DIE_IN_MIGRATION = `
const { prototype } = require(${JSON.stringify(RSA)} + "/../../../node_modules/better-sqlite3");
const { exec } = prototype;
prototype.exec = function (sql) {
  exec.call(this, sql);
  if (this.inTransaction && this.pragma("user_version", { simple: true }) === ${FORMAT}) process.kill(process.pid, "SIGKILL");
};`;

async function oldSqlite(w, format?: number) {
  mkdirSync(join(w.dir, ".rsa"));
  const file = join(w.dir, ".rsa/ledger.db");
  if (format) new Database(file).exec(dump(format, "sqlite")).close();
  function rows(sql: string) {
    const db = new Database(file);
    const all = db.prepare(sql).all();
    db.close();
    return all;
  }
  return {
    open: () => openSqliteLedger(file),
    schema: async () => rows("SELECT name, replace(sql, '  ', '') AS sql FROM sqlite_schema ORDER BY name"),
    run: async (sql: string) => void new Database(file).exec(sql).close(),
    format: async () => rows("PRAGMA user_version")[0].user_version,
    rows: async (table: string) => rows(`SELECT * FROM ${table} ORDER BY 1, 2`),
    async killInMigration() {
      w.write("die.cjs", DIE_IN_MIGRATION);
      const { child, ended } = w.launch(process.execPath, ["--require", "./die.cjs", RSA, "jobs", "demo"]);
      await ended;
      expect(child.signalCode).toBe("SIGKILL");
    },
  };
}

const POSTGRES_SCHEMA = `
  SELECT concat_ws(' ', table_name, column_name, ordinal_position, data_type, is_nullable, column_default)
    FROM information_schema.columns WHERE table_schema = 'public'
  UNION SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
  UNION SELECT pg_get_triggerdef(oid) || tgenabled::text FROM pg_trigger
  UNION SELECT prosrc FROM pg_proc WHERE proname LIKE 'rsa_%'
  ORDER BY 1`;

async function oldPostgres(w, format?: number) {
  const url = await server.createDatabase();
  if (format) await runSql(url, dump(format, "postgres"));
  w.env.RSA_DATABASE_URL = url;
  return {
    open: () => openPostgresLedger(url),
    schema: () => runSql(url, POSTGRES_SCHEMA),
    run: (sql: string) => runSql(url, sql.replace("UPDATE ", "UPDATE rsa_")),
    format: async () => (await runSql(url, "SELECT version FROM rsa_format"))[0].version,
    rows: (table: string) => runSql(url, `SELECT * FROM rsa_${table} ORDER BY 1, 2`),
    async killInMigration() {
      const blocker = new pg.Client(url);
      await blocker.connect();
      await blocker.query(`
        CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS
          'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
        CREATE TRIGGER stall AFTER UPDATE ON rsa_format FOR EACH ROW WHEN (NEW.version = ${FORMAT})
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

const ADDED = ["token", "state", "done", "waiting", "parent", "due"];

/** Without the columns that migrations add and fill. */
async function contentsOf(store) {
  const tables = await Promise.all(["runs", "events", "definitions", "active_runs"].map(store.rows));
  const isOld = ([column]) => !ADDED.includes(column);
  return tables.map((rows) => rows.map((row) => Object.entries(row).filter(isOld)));
}

/** Each run of the fixture opens where it stood, replays, forks, and goes on to its end. */
async function expectRunsToGoOn(w, ledger) {
  const interpreter = w.interpreter({ ledger });
  const open = (job: string) => interpreter.open("demo", { job });
  const listed = await interpreter.runs("demo");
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
  expect((await interpreter.runs("helper")).at(-1)).toMatchObject({ parent_run_id: "delegating" });
  expect((await (await interpreter.open("helper")).view()).context).toEqual({ note: "it's é \0" });
  for (const job of ["gate", "acting", "delegating", "gate-fork"]) {
    const reply = await (await open(job)).respond({ choice: "yes", approved: true }, { fromPerson: true });
    expect(reply.view.state).toBe("DONE");
  }
  for (const job of Object.keys(STATES)) expect((await (await open(job)).replay()).matches).toBe(true);
  expect((await ledger.findRun("demo", "acting")).checkpoint).toMatchObject({ version: NOT_STARTED.version, owed: [] });
}

/** The fixture's call and timer, which formats 2 and 3 have, go on to their ends. */
async function expectFlowsToGoOn(w, ledger) {
  const interpreter = w.interpreter({ ledger });
  const waits = (await interpreter.runs("flow")).map(({ waiting_for }) => waiting_for);
  expect(waits).toEqual([["timer"], ["children"]]);
  for (const _ of ["second", "third"]) {
    const { run_id } = (await interpreter.runs("helper", { done: false })).at(-1);
    await (await interpreter.open("helper", { job: run_id })).emit({ type: "FINISH" });
  }
  const [{ created_at }] = await interpreter.runs("flow");
  vi.setSystemTime(Date.parse(created_at) + 2 * 3_600_000);
  try {
    expect(await interpreter.tick({ skills: ["flow"] })).toMatchObject([{ run_id: "waiting", state: "DONE" }]);
  } finally {
    vi.useRealTimers();
  }
  const runs = [...(await interpreter.runs("flow")), ...(await interpreter.runs("helper"))];
  expect(runs.map(({ state }) => state)).toEqual(Array(5).fill("DONE"));
  for (const { skill, run_id } of runs)
    expect((await (await interpreter.open(skill, { job: run_id })).replay()).matches).toBe(true);
}

describe.each([["SQLite", oldSqlite], ...(server ? [["PostgreSQL", oldPostgres]] : [])])("in %s", (_name, restore) => {
  async function opened(store) {
    const ledger = await store.open();
    onTestFinished(() => ledger.close());
    return ledger;
  }

  test.each([1, 2, 3])("a ledger of format %i opens whole, and its runs go on", async (format) => {
    const w = oldWorkspace();
    const store = await restore(w, format);
    const before = await contentsOf(store);
    expect(await store.format()).toBe(format);
    const ledger = await opened(store);
    expect([await store.format(), await contentsOf(store)]).toEqual([FORMAT, before]);

    const created = await restore(oldWorkspace());
    await opened(created);
    expect(await store.schema()).toEqual(await created.schema());

    for (const run of await ledger.findRuns({})) expect(run.token).toBe((await ledger.events(run))[0].id);
    const byType = await ledger.events({ skill: "demo", runId: "acting" }, { types: ["RUNTIME_ACTION_STARTED"] });
    expect(byType).toMatchObject([{ payload: { state: "BUILD" } }]);
    if (format > 1) await expectFlowsToGoOn(w, ledger);
    await expectRunsToGoOn(w, ledger);
  });

  test.each([1, 2, 3])(
    "a kill in the upgrade of format %i loses nothing, and many may then open it",
    async (format) => {
      const w = oldWorkspace();
      const store = await restore(w, format);
      const before = await contentsOf(store);
      await store.killInMigration();
      expect([await store.format(), await contentsOf(store)]).toEqual([format, before]);
      const results = await Promise.all(
        ["gate", "finished", "acting"].map((job) => w.rsa("state", "--job", job, "--json")),
      );
      expect(results.map(({ stderr, json }) => stderr || json().state)).toEqual(["GATE", "DONE", "BUILD"]);
      expect([await store.format(), await contentsOf(store)]).toEqual([FORMAT, before]);
    },
  );

  test("statuses that were not stored are filled in by the next interpreter, whose tick finds what is due", async () => {
    const w = oldWorkspace();
    const ledger = await opened(await restore(w, 1));
    const store = ledger.setStatus.bind(ledger);
    vi.spyOn(ledger, "setStatus").mockImplementationOnce(async (runs) => {
      await store(runs.slice(0, 2));
      throw new Error("stopped");
    });
    await expect(w.interpreter({ ledger }).runs()).rejects.toThrow("stopped");
    expect(await ledger.runsWithoutStatus()).toHaveLength(3);
    const ticked = await w.interpreter({ ledger }).tick();
    expect(ticked.map(({ run_id, state }) => `${run_id} ${state}`).sort()).toEqual(["acting GATE", "delegating GATE"]);
    expect(await ledger.runsWithoutStatus()).toEqual([]);
  });

  test("a damaged run keeps no other from its status", async () => {
    const w = oldWorkspace();
    const store = await restore(w, 1);
    await store.run("UPDATE runs SET checkpoint = '{' WHERE run_id = 'gate'");
    const interpreter = w.interpreter({ ledger: await opened(store) });
    expect((await interpreter.runs()).map(({ state }) => state)).toEqual(Object.values({ ...STATES, gate: "" }));
    await expect(interpreter.open("demo", { job: "gate" })).rejects.toThrow("damaged");
  });
});

/** A ledger as a user might write one, with the fixture's rows and no migrations. It has the methods that these runs need. */
function ownLedger() {
  const db = new Database(":memory:").exec(dump(1, "sqlite"));
  const all = (table: string) => db.prepare(`SELECT * FROM ${table}`).all();
  const definitions = new Map(all("definitions").map(({ hash, body }) => [hash, body]));
  const runs = all("runs").map(({ id, skill, run_id, definition, seq, checkpoint }) => ({
    skill,
    runId: run_id,
    token: JSON.parse(all("events").find(({ run }) => run === id).body).id,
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
      runs.push({
        ...run,
        token: run.events[0].id,
        definitionHash: definition.hash,
        seq: run.events.length,
        active: activate,
      });
      return true;
    },
    async append(key, seq, { events, checkpoint, status }) {
      const run = find(key);
      if (run.seq !== seq) return false;
      Object.assign(run, { seq: seq + events.length, checkpoint, status, events: [...run.events, ...events] });
      return true;
    },
    findRun: async (skill, runId) => find({ skill, runId }),
    findRuns: async ({ skill }) => runs.filter((run) => run.skill === skill),
    runsWithoutStatus: async () => runs.filter(({ status }) => !status),
    setStatus: async (some) => some.map(({ status, ...key }) => Object.assign(find(key), { status })),
    keptCheckpoint: async () => undefined,
    events: async (key, { after = 0, limit } = {}) => find(key).events.slice(after).slice(0, limit),
    eventByKey: async (key, name) => find(key).events.find(({ idempotency_key }) => idempotency_key === name),
    definition: async (hash) => definitions.get(hash),
    lease: async () => ({ lost: new AbortController().signal, async release() {} }),
  };
}

test("runs go on in a user's own ledger that holds checkpoints without a version", () =>
  expectRunsToGoOn(oldWorkspace(), ownLedger()));

test("a ledger that was written for an earlier release is told what it lacks", async () => {
  const ledger = { ...ownLedger(), runsWithoutStatus: undefined };
  await expect(oldWorkspace().interpreter({ ledger }).runs("demo")).rejects.toThrow(/lacks .*runsWithoutStatus/);
});

test("a checkpoint of a later version is refused", async () => {
  const ledger = ownLedger();
  (await ledger.findRun("demo", "gate")).checkpoint = { version: 99 };
  const opening = oldWorkspace().interpreter({ ledger }).open("demo", { job: "gate" });
  await expect(opening).rejects.toThrow(/version 99.*Upgrade/);
});
