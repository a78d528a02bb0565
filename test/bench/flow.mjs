// Timers and calls, through the public library.
import assert from "node:assert/strict";
import { join } from "node:path";
import Database from "better-sqlite3";
import { compileSkill } from "../../dist/lib/compiler.js";
import { createInterpreter } from "../../dist/lib/interpreter.js";
import { atMost, sideBySide } from "./measure.mjs";
import { writeSkill } from "./skills.mjs";

const DUE = 10;

/** Each timeout starts the other state's timer, which is due again by the next round. */
const timed = (name, delay) => ({
  name,
  initial_state: "A",
  states: {
    A: { after: { delay, signal: "LATE" }, transitions: { LATE: "B", STOP: "DONE" } },
    B: { after: { delay, signal: "LATE" }, transitions: { LATE: "A" } },
    DONE: {},
  },
});

/** Makes `count` runs of the ledger's only one, in SQL to save minutes. */
function multiply(workspace, count) {
  const db = new Database(join(workspace, ".rsa/ledger.db"));
  db.exec(`
    WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})
    INSERT INTO runs (skill, run_id, token, definition, created_at, seq, state, done, waiting, due, checkpoint)
    SELECT skill, 'run-' || i, token, definition, created_at, seq, state, done, waiting, due + i, checkpoint FROM runs, n;
    INSERT INTO events (id, type, body) SELECT runs.id << 32 | 1, type, body FROM runs, events WHERE runs.id > 1 AND events.id & 0xffffffff = 1;`);
  db.close();
}

/** All but `DUE` of the runs have a timer that is a year off. */
async function tickerAmong(workspace, runs) {
  writeSkill(workspace, timed("soon", "1ms"));
  writeSkill(workspace, timed("later", "365d"));
  const interpreter = createInterpreter({ workspace, mirror: false });
  await interpreter.start("later", { job: "first" });
  multiply(workspace, runs - DUE);
  for (let count = 0; count < DUE; count++) await interpreter.start("soon", { job: `soon-${count}` });
  return interpreter;
}

export async function tick(workspace) {
  const [many, few] = [
    await tickerAmong(join(workspace, "many"), 100_000),
    await tickerAmong(join(workspace, "few"), 100),
  ];
  // The clock has to move on between two ticks of one side.
  const once = (interpreter) => async () => {
    for (const until = Date.now() + 1; Date.now() <= until; );
    assert.equal((await interpreter.tick()).length, DUE);
  };
  const ms = await sideBySide({ many: once(many), few: once(few) }, { rounds: 41, warmUp: 10 });
  await Promise.all([many.close(), few.close()]);
  return [atMost(2, "A tick, 10 due of 100,000 runs", ms.many, "100 runs", ms.few)];
}

const RETRYING = {
  name: "retrying",
  initial_state: "CHARGE",
  states: {
    CHARGE: {
      runtime_action: {
        ...{ kind: "function", name: "charge", timeout_ms: 1000, retry: { attempts: 2, delay: "1d" } },
        ...{ on_success: "PAID", on_failure: "FAILED" },
      },
      transitions: { PAID: "DONE", FAILED: "ERROR" },
    },
    DONE: {},
    ERROR: {},
  },
};

/** Each of the runs has failed once, and is to be tried again in a day. */
async function retryingAmong(workspace, runs) {
  const model = compileSkill(writeSkill(workspace, RETRYING)).model;
  const skill = { name: RETRYING.name, definition: JSON.stringify({ model }) };
  const interpreter = createInterpreter({ workspace, mirror: false, actions: { charge: () => assert.fail("down") } });
  await interpreter.start(skill, { job: "first" });
  if (runs > 1) multiply(workspace, runs);
  assert.equal((await interpreter.runs(skill, { waiting: "timer" })).length, runs);
  return interpreter;
}

export async function retries(workspace) {
  const [many, one] = [
    await retryingAmong(join(workspace, "many"), 10_000),
    await retryingAmong(join(workspace, "one"), 1),
  ];
  const once = (interpreter) => async () => assert.deepEqual(await interpreter.tick(), []);
  const ms = await sideBySide({ many: once(many), one: once(one) }, { rounds: 401, warmUp: 100 });
  await Promise.all([many.close(), one.close()]);
  return [atMost(1.2, "A tick, with 10,000 runs that wait to retry", ms.many, "one run", ms.one)];
}

const TASK = {
  name: "task",
  initial_state: "WORK",
  variables: { goal: { type: "string", input: true }, summary: { type: "string", initial: "", output: true } },
  states: { WORK: { transitions: { FINISHED: { target: "DONE", assign: { summary: "context.goal" } } } }, DONE: {} },
};

const plan = (name, concurrency) => ({
  name,
  initial_state: "BUILD",
  variables: { tasks: { type: "array", input: true } },
  states: {
    BUILD: {
      call: {
        ...{ skill: "../task", for_each: "context.tasks", input: { goal: "item" }, concurrency, record_as: "built" },
        ...{ on_success: "BUILT", on_failure: "FAILED" },
      },
      transitions: { BUILT: "DONE", FAILED: "ERROR" },
    },
    DONE: {},
    ERROR: {},
  },
});

/** Drives calls as an agent does, by the child that each reply names. It yields after each request. */
async function* driving(interpreter, skill, items, calls) {
  const tasks = Array.from({ length: items }, (_, index) => `Task number ${index}`);
  for (let count = 0; count < calls; count++) {
    let view = await (await interpreter.start(skill, { input: { tasks } })).view();
    while (!view.done) {
      yield;
      const child = view.children.find(({ done }) => !done);
      view = (await (await interpreter.open(child.skill, { job: child.run_id })).emit({ type: "FINISHED" })).parent;
    }
    assert.equal(view.context.built.length, items);
  }
}

/** The total time of each. They take turns, since a call lasts long enough for the machine's load to change. */
async function inTurns(...sides) {
  const totals = sides.map(() => 0);
  for (let isDone = false; !isDone; ) {
    for (const [index, side] of sides.entries()) {
      const start = performance.now();
      isDone = (await side.next()).done;
      totals[index] += performance.now() - start;
    }
  }
  return totals;
}

/** One call on SQLite, with one signal for each child. Each reply lists every child, which shows on a disk with no flush. */
export async function call(workspace) {
  writeSkill(workspace, TASK);
  const interpreter = createInterpreter({ workspace });
  const rows = [];
  for (const [concurrency, how] of Object.entries({ 1: "one at a time", 10: "ten at a time", 1000: "all at once" })) {
    const skill = `plan-${concurrency}`;
    writeSkill(workspace, plan(skill, Number(concurrency)));
    await inTurns(driving(interpreter, skill, 100, 1));
    const [long, short] = await inTurns(driving(interpreter, skill, 1000, 1), driving(interpreter, skill, 100, 10));
    rows.push(atMost(12, `A call over 1,000, ${how}`, long, "100 items", short / 10));
  }
  await interpreter.close();
  return rows;
}
