import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { Rolldown } from "tsdown";
import { expect, onTestFinished, test, vi } from "vitest";
import { rawImports } from "../../../tsdown.config.ts";
import { buildWorker, closedAfterTest, ready, startWorker, storageFault, tempFolder } from "./fixtures/harness.ts";
import { appendNext, commit, event, manyRuns, newRun, RUN } from "./fixtures/samples.ts";
import { Connection } from "./sqlite/connection.ts";
import { GroupCommit } from "./sqlite/group-commit.ts";
import { openSqliteLedger } from "./sqlite.ts";

const open = (file: string) => closedAfterTest(openSqliteLedger(file));

/** A closed ledger with one run of two events. */
async function ledgerFile() {
  const file = join(tempFolder(), "ledger.db");
  const ledger = await open(file);
  await ledger.createRun(newRun());
  await appendNext(ledger, { idempotency_key: "k" });
  await ledger.close();
  return file;
}

function otherProgram(file: string) {
  const db = new Database(file);
  onTestFinished(() => void db.close());
  return db;
}

test("a reopened ledger is in WAL mode and syncs in full", async () => {
  const db = await Connection.open(await ledgerFile());
  expect(db.sql("PRAGMA journal_mode").get()).toEqual({ journal_mode: "wal" });
  expect(db.sql("PRAGMA synchronous").get()).toEqual({ synchronous: 2 });
  db.close();
});

test.each([
  "UPDATE events SET body = '{}'",
  "DELETE FROM events",
  "REPLACE INTO events (id, type, body) SELECT id, type, '{}' FROM events",
  "REPLACE INTO events (id, type, key, body) SELECT id + 1, type, key, '{}' FROM events WHERE key = 'k'",
  "UPDATE definitions SET body = '{}'",
  "DELETE FROM definitions",
  "REPLACE INTO definitions (hash, body) VALUES ('abc', '{}')",
  "REPLACE INTO definitions VALUES (1, 'other', '{}')",
  "DELETE FROM runs",
])("the database refuses %s", async (sql) => {
  const db = otherProgram(await ledgerFile());
  expect(() => db.exec(sql)).toThrow(/append-only/);
});

test("an ordinary commit writes two pages", async () => {
  const file = await ledgerFile();
  const ledger = await open(file);
  await ledger.append(RUN, 2, commit(event(3), event(4, { type: "GUARD_EVALUATED" }), event(5)));
  expect(Math.floor(statSync(`${file}-wal`).size / 4096)).toBe(2);
});

test("commits at once share a transaction, and none is acknowledged before it has ended", async () => {
  const file = await ledgerFile();
  const ledger = await open(file);
  const runs = await manyRuns(ledger, 64);
  const seen = otherProgram(file).prepare("SELECT count(*) FROM runs WHERE run_id LIKE 'run-%' AND seq = 2").pluck();
  const counts = await Promise.all(runs.map((run) => ledger.append(run, 1, commit(event(2))).then(() => seen.get())));
  expect(counts).toEqual(runs.map(() => 64));
});

test("a caller who never pauses leaves the event loop a turn after each commit", async () => {
  const ledger = await open(await ledgerFile());
  for (let count = 0; count < 5; count++) {
    let hasTurned = false;
    setImmediate(() => (hasTurned = true));
    await appendNext(ledger);
    expect(hasTurned).toBe(true);
  }
});

test("a commit ends while the timers are faked, and before the ledger closes", async () => {
  const file = await ledgerFile();
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const ledger = await open(file);
  await appendNext(ledger);
  await appendNext(ledger);
  const last = ledger.append(RUN, 4, commit(event(5)));
  await ledger.close();
  expect([await last, (await (await open(file)).findRun("demo"))?.seq]).toEqual([true, 5]);
});

test("of commits at once, only the one that does not fit on the disk fails", async () => {
  const db = await Connection.open(await ledgerFile());
  onTestFinished(() => db.close());
  db.sql("PRAGMA max_page_count = 100").get();
  const commits = new GroupCommit(db);
  const store = (size: number) =>
    commits.add(() => db.sql("INSERT INTO shared_values VALUES (?, ?)").run(`${size}`, "x".repeat(size)).changes > 0);
  const outcomes = await Promise.all([1, 2, 1e6, 3].map((size) => store(size).catch((error) => error)));
  expect(outcomes).toEqual([true, true, storageFault(/Free some disk space/), true]);
  expect(db.sql("SELECT key FROM shared_values").pluck().all()).toEqual(["1", "2", "3"]);
});

test("opening and reading need no write lock, and a write waits for it", async () => {
  const file = await ledgerFile();
  const rival = otherProgram(file).exec("BEGIN IMMEDIATE");
  const ledger = await open(file);
  expect(await ledger.events(RUN)).toHaveLength(2);
  expect(statSync(`${file}-wal`).size).toBe(0);
  const appended = ledger.append(RUN, 2, commit(event(3)));
  await sleep(100);
  rival.exec("COMMIT");
  expect(await appended).toBe(true);
});

test("a lock that is never freed ends in an error", async () => {
  const file = await ledgerFile();
  otherProgram(file).exec("BEGIN IMMEDIATE");
  const ledger = await open(file);
  const appended = [1, 2, 3].map(() => ledger.append(RUN, 2, commit(event(3))).catch((error) => error));
  await sleep(50);
  vi.setSystemTime(Date.now() + 60_000);
  onTestFinished(() => void vi.useRealTimers());
  expect(await Promise.all(appended)).toEqual(appended.map(() => storageFault(/kept it locked/)));
});

test.each<[string, (file: string) => unknown, RegExp]>([
  ["a newer format", (file) => new Database(file).exec("PRAGMA user_version = 99").close(), /format 99.*Upgrade/],
  ["a text file", (file) => writeFileSync(file, "notes\n".repeat(100)), /not a ledger/],
  ["a cut file", (file) => writeFileSync(file, readFileSync(file).subarray(0, 6000)), /damaged/],
  ["overwritten pages", (file) => writeFileSync(file, readFileSync(file).fill(7, 4096)), /damaged/],
  [
    "another program's database",
    (file) => {
      rmSync(file);
      new Database(file).exec("CREATE TABLE events (name)").close();
    },
    /another program/,
  ],
])("%s is refused and left as it is", async (_name, spoil, message) => {
  const file = await ledgerFile();
  spoil(file);
  const before = readFileSync(file);
  await expect(open(file).then((ledger) => appendNext(ledger))).rejects.toEqual(storageFault(message));
  expect(readFileSync(file).equals(before)).toBe(true);
});

test("a record that is not JSON is reported as damage", async () => {
  const file = await ledgerFile();
  otherProgram(file).exec("UPDATE runs SET checkpoint = '{'");
  await expect((await open(file)).findRun("demo")).rejects.toEqual(storageFault(/damaged/));
});

test("a path that cannot hold a database is explained", async () => {
  await expect(open(tempFolder())).rejects.toEqual(storageFault(/that it is a file/));
  await expect(open(join(await ledgerFile(), "ledger.db"))).rejects.toEqual(storageFault(/its folder/));
});

test("a read-only folder is explained", async () => {
  const file = await ledgerFile();
  const asRoot = process.geteuid?.() === 0;
  chmodSync(dirname(file), 0o555);
  // Root may write anywhere.
  if (asRoot) process.seteuid?.(65534);
  const outcome = await open(file)
    .then((ledger) => appendNext(ledger))
    .catch((error) => error);
  if (asRoot) process.seteuid?.(0);
  chmodSync(dirname(file), 0o755);
  expect(outcome).toEqual(storageFault(/may write to it and to its folder/));
  expect(await (await open(file)).events(RUN)).toHaveLength(2);
});

test("running out of room is explained, and keeps exactly what was acknowledged", async () => {
  const file = await ledgerFile();
  const worker = [process.execPath, await buildWorker(), file, "flood"];
  const lines = await (await ready("sh", "-c", 'ulimit -f 400; exec "$@"', "sh", ...worker))().rest();
  expect(lines.pop()).toMatch(/^RsaError: .*Free some disk space/);
  expect(lines).not.toEqual([]);
  const ledger = await open(file);
  expect((await ledger.events(RUN, { after: 2 })).map((stored) => stored.idempotency_key)).toEqual(lines);
  await appendNext(ledger);
});

test.each(["", "-wal", "-shm"])("nothing is acknowledged once ledger.db%s is deleted", async (suffix) => {
  const file = await ledgerFile();
  const ledger = await open(file);
  rmSync(file + suffix);
  await expect(ledger.eventByKey(RUN, "k")).rejects.toEqual(storageFault(/deleted or replaced/));
  await expect(ledger.append(RUN, 2, commit(event(3)))).rejects.toEqual(storageFault(/deleted or replaced/));
});

test.each(["", "-wal", "-shm"])("nor once ledger.db%s is replaced, in a folder that was long quiet", async (suffix) => {
  const file = await ledgerFile();
  const ledger = await open(file);
  await sleep(30);
  vi.setSystemTime(Date.now() + 60_000);
  onTestFinished(() => void vi.useRealTimers());
  await appendNext(ledger);
  rmSync(file + suffix);
  writeFileSync(file + suffix, "");
  for (const _ of ["at once", "and again"])
    await expect(ledger.append(RUN, 3, commit(event(4)))).rejects.toEqual(storageFault(/deleted or replaced/));
});

test("a copy made by VACUUM INTO is a ledger", async () => {
  const copy = join(tempFolder(), "copy.db");
  otherProgram(await ledgerFile()).exec(`VACUUM INTO '${copy}'`);
  const ledger = await open(copy);
  await appendNext(ledger);
  expect(await ledger.events(RUN)).toHaveLength(3);
});

test("a lease holds through a link to the ledger", async () => {
  const file = await ledgerFile();
  const link = join(tempFolder(), "link.db");
  symlinkSync(file, link);
  expect(await (await open(file)).lease(RUN)).toBeDefined();
  expect(await (await open(link)).lease(RUN)).toBeUndefined();
});

test("only its owner can read a new ledger, wherever it is", async () => {
  const umask = process.umask(0o022);
  onTestFinished(() => void process.umask(umask));
  const folder = join(tempFolder(), "new");
  const ledger = await open(join(folder, "ledger.db"));
  await ledger.createRun(newRun());
  await ledger.lease(RUN);
  const modes = ["", "ledger.db", "ledger.db-wal", "ledger.db-shm", "ledger.db-leases"].map((name) =>
    (statSync(join(folder, name)).mode & 0o777).toString(8),
  );
  expect(modes).toEqual(["700", "600", "600", "600", "700"]);
});

test("a release removes the files of all leases but those that are held", async () => {
  const file = await ledgerFile();
  const ledger = await open(file);
  const files = () => readdirSync(`${file}-leases`).length;
  const takeAndRelease = async () => (await ledger.lease({ ...RUN, runId: "two" }))?.release();
  const holder = await startWorker(file, "hold");
  expect(await holder.line()).toBe("true");
  await takeAndRelease();
  expect([files(), await ledger.lease(RUN)]).toEqual([1, undefined]);
  await holder.kill();
  await takeAndRelease();
  expect(files()).toBe(0);
});

test("a purge that a reader holds up is finished by the next", async () => {
  const file = await ledgerFile();
  const ledger = await open(file);
  await appendNext(ledger, { payload: { card: "private" } });
  const reader = otherProgram(file).exec("BEGIN; SELECT * FROM events");
  const purging = ledger.purge([{ ...RUN, seq: 3 }]).catch((error) => error);
  await vi.waitUntil(async () => !(await ledger.findRun("demo")));
  await sleep(100);
  vi.setSystemTime(Date.now() + 60_000);
  onTestFinished(() => void vi.useRealTimers());
  expect(await purging).toEqual(storageFault(/keeps their bytes until you purge again/));
  reader.exec("COMMIT");
  // In another process, since closing a handle here would drop this one's locks.
  const isKept = () => execFileSync("cat", [file, `${file}-wal`]).includes("private");
  expect([isKept(), await ledger.purge([]), isKept()]).toEqual([true, [], false]);
});

test("a ledger in memory writes no file", async () => {
  const [home, folder] = [process.cwd(), tempFolder()];
  process.chdir(folder);
  onTestFinished(() => process.chdir(home));
  const ledger = await open(":memory:");
  await ledger.createRun(newRun());
  await ledger.lease(RUN);
  expect(readdirSync(folder)).toEqual([]);
});

test("a driver that was not built is explained", async () => {
  const script = await buildWorker({ drivers: false });
  const driver = join(dirname(script), "node_modules", "better-sqlite3");
  mkdirSync(driver, { recursive: true });
  writeFileSync(join(driver, "index.js"), "module.exports = function () { throw new Error('No bindings file'); };");
  const worker = (await ready(process.execPath, script, ":memory:", "race"))();
  expect(await worker.line()).toMatch(/^RsaError: .*No bindings file.*npm rebuild better-sqlite3/);
});

test("a CommonJS bundle finds the driver", async () => {
  const file = join(dirname(await buildWorker()), "ledger.cjs");
  const input = { input: join(import.meta.dirname, "sqlite.ts"), plugins: [rawImports] };
  await Rolldown.build({ ...input, platform: "node", output: { file, format: "cjs", codeSplitting: false } });
  const ledger = await closedAfterTest(createRequire(file)(file).openSqliteLedger(":memory:"));
  expect(await ledger.createRun(newRun())).toBe(true);
});
