// What holds of every commit also holds under a load, when a second thread stores it.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import Database from "better-sqlite3";
import { expect, onTestFinished, test, vi } from "vitest";
import { closedAfterTest, startWorker, storageFault, tempFolder } from "../fixtures/harness.ts";
import { commit, event, manyRuns, newRun } from "../fixtures/samples.ts";
import { openSqliteLedger } from "../sqlite.ts";
import { Writer } from "./writer.ts";

function spyOn(object, method) {
  const spy = vi.spyOn(object, method);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

/** A ledger with 64 runs, whose writer has begun to work. */
async function loaded() {
  const file = join(tempFolder(), "ledger.db");
  const ledger = await closedAfterTest(openSqliteLedger(file));
  const other = new Database(file);
  onTestFinished(() => void other.close());
  const runs = await manyRuns(ledger, 64);
  const sent = spyOn(Writer.prototype, "store");
  async function move(run, fields = {}) {
    const { seq } = await ledger.findRun(run.skill, run.runId);
    return ledger.append(run, seq, commit(event(seq + 1, fields)));
  }
  const moveAll = (fields) => Promise.all(runs.map((run) => move(run, fields).catch((error) => error)));
  while (sent.mock.calls.length === 0) await moveAll();
  sent.mockClear();
  const { seq } = await ledger.findRun("demo", "run-0");
  return { file, ledger, other, runs, sent, seq, move, moveAll };
}

const all = (value) => Array(64).fill(value);

test("no commit is acknowledged before another program can read it", async () => {
  const { other, runs, sent, seq, move } = await loaded();
  const last = other.prepare("SELECT max(events.seq) FROM events JOIN runs ON run = runs.id WHERE run_id = ?").pluck();
  expect(await Promise.all(runs.map((run) => move(run).then(() => last.get(run.runId))))).toEqual(all(seq + 1));
  expect(sent.mock.calls.map(([chains]) => chains.length)).toEqual([32, 32]);
});

test("the writer's own connection syncs in full", async () => {
  const { file } = await loaded();
  const writer = Writer.start(file);
  onTestFinished(() => writer.close());
  await vi.waitUntil(() => writer.isReady, 10_000);
  const syncsAt = (level) => [["SELECT 1 FROM pragma_synchronous WHERE synchronous = ?", [level]]];
  expect(await writer.store([syncsAt(1), syncsAt(2)])).toEqual([false, true]);
});

test("of two commits to one run the first wins, and an archived run takes none", async () => {
  const { ledger, runs, seq } = await loaded();
  await ledger.archive(runs[0]);
  const append = (state) => runs.map((run) => ledger.append(run, seq, commit(event(seq + 1, { state }))));
  expect(await Promise.all([...append("FIRST"), ...append("SECOND")])).toEqual([
    ...all(true).with(0, false),
    ...all(false),
  ]);
  expect(await ledger.events(runs[1], { after: seq })).toMatchObject([{ state: "FIRST" }]);
});

test("a faulty commit fails alone, and the others are stored once", async () => {
  const { ledger, runs, seq, move, moveAll } = await loaded();
  await move(runs[5], { idempotency_key: "k" });
  expect(await moveAll({ idempotency_key: "k" })).toEqual(all(true).with(5, storageFault(/idempotency key/)));
  expect((await ledger.listRuns()).map((run) => run.seq)).toEqual(all(seq + 1));
});

test("commits wait for another program's lock", async () => {
  const { other, moveAll } = await loaded();
  other.exec("BEGIN IMMEDIATE");
  const moved = moveAll();
  await sleep(150);
  other.exec("COMMIT");
  expect(await moved).toEqual(all(true));
});

/** Keeps what is sent to the writer from it, until the result is called. */
function holdMessages() {
  const post = Worker.prototype.postMessage;
  const held = [];
  const holding = spyOn(Worker.prototype, "postMessage").mockImplementation(function (message) {
    held.push(() => post.call(this, message));
  });
  return () => {
    holding.mockRestore();
    for (const release of held) release();
  };
}

test("commits that come one by one gather while the writer is busy", async () => {
  const { ledger, runs, sent, seq } = await loaded();
  const release = holdMessages();
  const append = (run) => ledger.append(run, seq, commit(event(seq + 1)));
  const asked = runs.slice(0, 60).map(append);
  for (const run of runs.slice(60)) await sleep(2).then(() => asked.push(append(run)));
  release();
  expect(await Promise.all(asked)).toEqual(all(true));
  expect(sent.mock.calls.map(([chains]) => chains.length)).toEqual([30, 30, 4]);
});

test.each([
  ["a new run", (ledger) => ledger.createRun(newRun())],
  ["an archiving", (ledger, run) => ledger.archive(run)],
  ["a shared value", (ledger) => ledger.updateValue("key", () => 1)],
])("%s waits for the writer, and not for its lock", async (_, write) => {
  const { ledger, runs, sent, moveAll } = await loaded();
  const release = holdMessages();
  const moved = moveAll();
  await vi.waitUntil(() => sent.mock.calls.length === 2);
  const written = write(ledger, runs[0]).then(() => "written");
  expect(await Promise.race([written, sleep(20, "waiting")])).toBe("waiting");
  release();
  expect([await moved, await written]).toEqual([all(true), "written"]);
});

test("a commit is answered after the one that it follows, though that could be read before its answer", async () => {
  const { ledger, runs, sent, seq } = await loaded();
  const answered = [];
  const append = (run, after) =>
    ledger.append(run, after, commit(event(after + 1))).then((stored) => answered.push([run, after, stored]));
  let following: Promise<unknown> | undefined;
  const last = runs.at(-1);
  // Asked for just as the writer's last answer comes.
  sent.mockRestore();
  const original = Writer.prototype.store;
  spyOn(Writer.prototype, "store").mockImplementation(async function (chains) {
    const results = await original.call(this, chains);
    if (this.load === 0) following ??= append(last, seq + 1);
    return results;
  });
  await Promise.all(runs.map((run) => append(run, seq)));
  await following;
  expect(answered.slice(-2)).toEqual([
    [last, seq, true],
    [last, seq + 1, true],
  ]);
});

test.each([
  [1, 1, 4],
  [1, 0, 17],
  [64, 1, 128],
])("%i callers who never pause, at %i ms a move, leave other work its turn within %i", async (callers, ms, most) => {
  const { runs, move } = await loaded();
  let [moves, movesAtTurn, longest] = [0, 0, 0];
  const began = Date.now();
  spyOn(Date, "now").mockImplementation(() => began + moves * ms);
  const drive = async (run) => {
    for (; moves < 1000; moves++) await move(run);
  };
  const driven = Promise.all(runs.slice(0, callers).map(drive));
  while (moves < 1000) {
    await nextTurn();
    [movesAtTurn, longest] = [moves, Math.max(longest, moves - movesAtTurn)];
  }
  await driven;
  expect(longest).toBeLessThanOrEqual(most);
});

test("nothing is acknowledged once the ledger is deleted", async () => {
  const { file, moveAll } = await loaded();
  rmSync(file);
  expect(await moveAll()).toEqual(all(storageFault(/deleted or replaced/)));
});

test("a thread that ends says that the outcome is unknown, and the ledger goes on without it", async () => {
  const { moveAll } = await loaded();
  spyOn(Worker.prototype, "postMessage").mockImplementation(function () {
    void this.terminate();
  });
  expect(await moveAll()).toEqual(all(storageFault(/may or may not be stored/)));
  expect(await moveAll()).toEqual(all(true));
});

test("a purge works beside it, and closing ends the commits first and leaves one file", async () => {
  const { file, ledger, other, runs, seq } = await loaded();
  other.close();
  expect(await ledger.purge([{ ...runs[0], seq }])).toHaveLength(1);
  const last = Promise.all(runs.map((run) => ledger.append(run, seq, commit(event(seq + 1)))));
  await ledger.close();
  expect([await last, existsSync(`${file}-wal`)]).toEqual([all(true).with(0, false), false]);
});

test.each([
  ["ends by itself", "crowd", [0, null]],
  ["exits in mid-commit", "crowdExits", [3, null]],
  ["exits while its writer waits for a lock", "crowdExitsLockedOut", [3, null]],
  ["is killed in mid-commit", "crowdIsKilled", [null, "SIGKILL"]],
])("a process that %s has stored what it acknowledged", async (_, task, end) => {
  const file = join(tempFolder(), "ledger.db");
  const worker = await startWorker(file, task);
  const acknowledged = new Map((await worker.rest()).map((line) => line.split(" ")));
  expect(await worker.exited).toEqual(end);
  const ledger = await closedAfterTest(openSqliteLedger(file));
  const runs = await ledger.listRuns();
  expect(runs).toHaveLength(64);
  for (const run of runs) {
    expect(run.seq).toBeGreaterThanOrEqual(Number(acknowledged.get(run.runId)));
    expect(await ledger.events(run)).toHaveLength(run.seq);
  }
});
