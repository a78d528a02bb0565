// The floor of a durable step: XState and SQLite, doing only what a run's guarantees need.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { appendFileSync, statSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { transition } from "xstate";
import { handWrittenToggle, next } from "../skills.mjs";

/**
 * A durable step of the toggle with none of our code: it reads the run, steps it, stores the three events of a step,
 * looks that the ledger's files are still there, and extends a mirror. The steps of one turn share a commit.
 * Without a folder it touches no disk.
 */
export function leastRuns(folder, runs) {
  const db = new Database(folder ? join(folder, "least.db") : ":memory:");
  db.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
    CREATE TABLE events (id INTEGER PRIMARY KEY, body); CREATE TABLE runs (id INTEGER PRIMARY KEY, seq, checkpoint)`);
  for (let run = 0; run < runs; run++)
    db.prepare("INSERT INTO runs VALUES (?, 0, ?)").run(run, JSON.stringify({ value: "S0", context: {} }));
  const read = db.prepare("SELECT seq, checkpoint FROM runs WHERE id = ?");
  const save = db.prepare("UPDATE runs SET seq = seq + 3, checkpoint = ? WHERE id = ? AND seq = ?");
  const append = db.prepare("INSERT INTO events VALUES (? << 32 | ?, ?)");
  const store = db.transaction((group) => {
    for (const { run, seq, checkpoint, lines } of group) {
      assert(save.run(checkpoint, run, seq).changes);
      for (const [index, line] of lines.entries()) append.run(run, seq + index, line);
    }
  });
  const waiting = [];
  function flush() {
    const group = waiting.splice(0);
    if (folder) for (const suffix of ["", "-wal", "-shm"]) statSync(db.name + suffix);
    store.immediate(group);
    for (const { resolve } of group) resolve();
  }

  async function step(count, run = 0) {
    const { seq, checkpoint } = read.get(run);
    const before = JSON.parse(checkpoint);
    const signal = next(count);
    const [{ value, context }] = transition(handWrittenToggle, handWrittenToggle.resolveState(before), signal);
    const [timestamp, cause] = [new Date().toISOString(), randomUUID()];
    const lines = Object.entries({
      SIGNAL_EMITTED: { ...signal.payload, signal: signal.type },
      GUARD_EVALUATED: { guard: "payload.count >= 0", passed: true, target: value, handledAt: before.value },
      STATE_TRANSITION: { from: before.value, to: value, signal: signal.type, contextUpdates: context },
    }).map(([type, payload], index) =>
      JSON.stringify({
        id: index === 0 ? cause : randomUUID(),
        seq: seq + index,
        timestamp,
        type,
        state: before.value,
        source: "runtime",
        skill_id: "toggle",
        run_id: `run-${run}`,
        parent_run_id: null,
        causation_id: index === 0 ? null : cause,
        idempotency_key: null,
        payload,
      }),
    );
    await new Promise((resolve) => {
      const commit = { run, seq, checkpoint: JSON.stringify({ value, context }), lines, resolve };
      if (waiting.push(commit) === 1) setImmediate(flush);
    });
    if (folder) appendFileSync(join(folder, `least-${run}.jsonl`), `${lines.join("\n")}\n`);
  }
  return { step, close: () => db.close() };
}
