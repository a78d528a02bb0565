// Durable runs, through the public library.
import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { createActor } from "xstate";
import { createInterpreter } from "../../dist/lib/interpreter.js";

import { atMost, sideBySide } from "./measure.mjs";
import { handWrittenToggle, next, TOGGLE, writeSkill } from "./skills.mjs";

const BATCH = 40;

export async function signal(run, count) {
  assert((await run.emit(next(count))).transitioned);
}

/** An XState step, then one commit of an event row and the snapshot. */
function bareStepOn(db) {
  db.pragma("journal_mode = WAL");
  db.pragma("synchronous = FULL");
  db.exec("CREATE TABLE events (seq INTEGER PRIMARY KEY, body TEXT); CREATE TABLE runs (id PRIMARY KEY, snapshot)");
  const append = db.prepare("INSERT INTO events (body) VALUES (?)");
  const save = db.prepare("INSERT INTO runs VALUES (1, ?) ON CONFLICT DO UPDATE SET snapshot = excluded.snapshot");
  const actor = createActor(handWrittenToggle).start();
  const commit = db.transaction((event) => {
    append.run(JSON.stringify(event));
    save.run(JSON.stringify(actor.getPersistedSnapshot()));
  });
  return (count) => {
    const event = next(count);
    actor.send(event);
    commit(event);
  };
}

const batchOf = (step) => async () => {
  for (let count = 0; count < BATCH; count++) await step(count);
};

export async function step(workspace) {
  writeSkill(workspace, TOGGLE);
  const interpreter = createInterpreter({ workspace, mirror: true });
  const run = await interpreter.start("toggle");

  const db = new Database(join(workspace, "bare.db"));
  const works = {
    ours: batchOf((count) => signal(run, count)),

    bare: batchOf(bareStepOn(db)),
  };
  const ms = await sideBySide(works, { rounds: 201, warmUp: 100, per: BATCH });
  for (const open of [interpreter, db]) await open.close();
  return [atMost(2.6, "Warm durable step", ms.ours, "bare XState step and commit", ms.bare)];
}

/** Stores `runs` runs of at least `events` events. Each call of the result opens the store afresh and signals one. */
async function resumerOf(workspace, runs, events) {
  mkdirSync(workspace);
  writeSkill(workspace, TOGGLE);
  const writer = createInterpreter({ workspace });
  for (let index = 0; index < runs; index++) {
    const run = await writer.start("toggle", { job: `run-${index}` });
    for (let seq = 0; seq < events; ) seq = (await run.emit(next(seq))).view.seq;
  }
  await writer.close();
  let calls = 0;
  return async () => {
    const interpreter = createInterpreter({ workspace });
    await signal(await interpreter.open("toggle", { job: `run-${calls++ % runs}` }), 1);
    await interpreter.close();
  };
}

/** A new interpreter opens the store, sends one signal, and closes. */
export async function resume(workspace) {
  const [rounds, warmUp] = [41, 5];
  // A short run for each round, since resuming one makes it longer.
  const short = await resumerOf(join(workspace, "short"), rounds + warmUp, 100);
  const long = await resumerOf(join(workspace, "long"), 1, 100_000);
  const ms = await sideBySide({ short, long }, { rounds, warmUp });
  return [atMost(1.5, "Resuming a run of 100,000 events", ms.long, "100 events", ms.short)];
}
