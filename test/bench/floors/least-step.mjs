// The floor of a durable step: XState and SQLite, doing only what a run's guarantees need.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { appendFileSync, statSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { createActor } from "xstate";
import { openSqliteLedger } from "../../../dist/lib/adapters.js";
import { handWrittenToggle, next } from "../skills.mjs";

/**
 * A durable step of the toggle with none of our code, on a ledger's tables. It reads the run, steps a live actor, stores
 * the three events of a step, looks that the ledger's files are still there, and extends a mirror.
 */
export async function leastStep(folder) {
  const file = join(folder, "least.db");
  await (await openSqliteLedger(file)).close();
  const db = new Database(file);
  db.exec(`PRAGMA synchronous = FULL; INSERT INTO runs (id, skill, run_id, definition, created_at, seq, checkpoint)
    VALUES (1, 'toggle', 'run', '', '', 0, '{"value":"S0"}')`);
  const read = db.prepare("SELECT seq, checkpoint FROM runs WHERE id = 1");
  const save = db.prepare("UPDATE runs SET seq = seq + 3, checkpoint = ?, state = ? WHERE id = 1 AND seq = ?");
  const append = db.prepare("INSERT INTO events (id, type, body) VALUES (1 << 32 | ?, ?, ?)");
  const store = db.transaction((seq, after, rows) => {
    assert(save.run(JSON.stringify(after), after.value, seq).changes);
    for (const row of rows) append.run(row);
  });
  const actor = createActor(handWrittenToggle).start();

  function step(count) {
    const { seq, checkpoint } = read.get();
    const before = JSON.parse(checkpoint);
    const signal = next(count);
    actor.send(signal);
    const { value, context } = actor.getSnapshot();
    const [timestamp, cause] = [new Date().toISOString(), randomUUID()];
    const rows = Object.entries({
      SIGNAL_EMITTED: { ...signal.payload, signal: signal.type },
      GUARD_EVALUATED: { guard: "payload.count >= 0", passed: true, target: value, handledAt: before.value },
      STATE_TRANSITION: { from: before.value, to: value, signal: signal.type, contextUpdates: context },
    }).map(([type, payload], index) => {
      const event = {
        id: index === 0 ? cause : randomUUID(),
        seq: seq + index + 1,
        timestamp,
        type,
        state: before.value,
        source: "runtime",
        skill_id: "toggle",
        run_id: "run",
        parent_run_id: null,
        causation_id: index === 0 ? null : cause,
        idempotency_key: null,
        payload,
      };
      return [event.seq, type, JSON.stringify(event)];
    });
    for (const path of [folder, file]) statSync(path);
    store.immediate(seq, { value, context }, rows);
    appendFileSync(join(folder, "least.jsonl"), rows.map(([, , line]) => `${line}\n`).join(""));
  }
  return { step, close: () => db.close() };
}
