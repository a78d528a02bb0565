// Many callers, and long histories, through the public library.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { runnerImport } from "vite";
import { openPostgresLedger, openSqliteLedger } from "../../dist/lib/adapters.js";
import { createInterpreter } from "../../dist/lib/interpreter.js";
import { atMost, atOnce, fasterBy, ROOT, sideBySide, times } from "./measure.mjs";
import { signal } from "./runs.mjs";
import { next, TOGGLE, writeSkill } from "./skills.mjs";

const RUNS = 64;
const STEPS = 256;
/** Enough that each round pays for copying the log to the database. */
const STEADY = 4096;

async function manyRuns(interpreter) {
  const runs = await times(RUNS, (index) => interpreter.start("toggle", { job: `run-${index}` }));
  return (count, caller) => signal(runs[caller], count);
}

export async function together(workspace) {
  writeSkill(workspace, TOGGLE);
  const interpreter = createInterpreter({ workspace });
  const step = await manyRuns(interpreter);
  const works = {
    many: atOnce(RUNS, STEADY, step),
    one: atOnce(1, STEADY, step),
  };
  const ms = await sideBySide(works, { rounds: 9, warmUp: 2, per: STEADY });
  await interpreter.close();
  return [fasterBy(2.5, `A durable step, ${RUNS} runs at once`, ms.many, "one run", ms.one)];
}

export async function langgraph(workspace) {
  writeSkill(workspace, TOGGLE);
  const interpreter = createInterpreter({ workspace });
  // In this process, its AsyncLocalStorage would slow each promise of ours.
  const peer = fork(join(ROOT, "test/bench/langgraph/peer.mjs"), [join(workspace, "peer.db"), RUNS, STEPS]);
  const answer = () => once(peer, "message");
  const fail = (code) => peer.emit("error", new Error(`LangGraph's process gave ${code}.`));
  peer.on("exit", fail);
  await answer();
  const works = {
    ours: atOnce(RUNS, STEPS, await manyRuns(interpreter)),
    peer: () => peer.send("go") && answer(),
  };
  const ms = await sideBySide(works, { rounds: 15, warmUp: 12, per: STEPS });
  peer.off("exit", fail).disconnect();
  await interpreter.close();
  return [fasterBy(10, `A durable step, ${RUNS} runs at once`, ms.ours, "LangGraph, `synchronous=FULL`", ms.peer)];
}

/** 100 callers of one interpreter signal one toggle, on a private PostgreSQL. Without PostgreSQL there is no row. */
export async function callers(workspace) {
  const { module } = await runnerImport(join(ROOT, "test/support/postgres.ts"));
  const server = await module.startPostgres();
  if (!server) return [];
  try {
    writeSkill(workspace, TOGGLE);
    const ledger = await openPostgresLedger(server.url);
    const run = await createInterpreter({ workspace, ledger }).start("toggle");
    const step = (count) => signal(run, count);
    const works = { many: atOnce(100, 200, step), one: atOnce(1, 200, step) };
    const ms = await sideBySide(works, { rounds: 9, warmUp: 2, per: 200 });
    await ledger.close();
    return [atMost(3, "A signal, of 100 callers on one PostgreSQL run", ms.many, "one caller", ms.one)];
  } finally {
    await server.stop();
  }
}

/** The toggle, with a deliverable that only `REPORT` triggers. */
const REPORTING = {
  ...TOGGLE,
  deliverable_projections: [{ template: "report.hbs", output: "report.md", trigger_on: ["REPORT"] }],
  states: Object.fromEntries(
    Object.entries(TOGGLE.states).map(([name, state]) => [
      name,
      { ...state, transitions: { ...state.transitions, REPORT: name } },
    ]),
  ),
};

/** A step must cost no more in a long run. The deliverable reads neither `events` nor `transitions`, or it would read all. */
export async function lengthy(folder) {
  const [rounds, warmUp] = [101, 20];
  // In memory, so that no flush hides the difference.
  const ledger = await openSqliteLedger(":memory:");
  const [here, there] = ["here", "there"].map((name) => {
    const workspace = join(folder, name);
    writeFileSync(join(writeSkill(workspace, REPORTING), "report.hbs"), "{{currentState}} at {{count}}\n");
    return createInterpreter({ workspace, ledger, mirror: true });
  });
  const keyed = (run, count) => run.emit(next(count), { idempotencyKey: `key-${count}` });

  async function runOf(job, events) {
    const run = await here.start("toggle", { job });
    const steps = Math.ceil(events / 3);
    for (let count = 0; count < steps; count++) await keyed(run, count);
    const other = await there.open("toggle", { job });
    await other.view();
    // Only a file that has replaced another has its blocks on disk, as the long run's has from the second round on.
    for (const type of ["REPORT", "REPORT"]) await run.emit({ type });
    return { run, other, steps };
  }
  const long = await runOf("long", 100_000);
  // A short run for each round, since a step makes it longer.
  const shorts = await times(rounds + warmUp, (index) => runOf(`short-${index}`, 100));
  // Neither is the active run, whose deliverable is written twice.
  await here.start("toggle");

  const works = {
    "A retry with an old key": async ({ run, steps }, round) =>
      assert((await keyed(run, (round * 7919) % (steps - 1))).replayed),
    "A step with a deliverable": async ({ run }) => assert((await run.emit({ type: "REPORT" })).transitioned),
    "A step in each of two workspaces, with mirrors": async ({ run, other }) => {
      await signal(other, 1);
      await signal(run, 2);
    },
  };
  const rows = [];
  for (const [name, work] of Object.entries(works)) {
    const done = { long: 0, short: 0 };
    const sides = { long: () => work(long, done.long++), short: () => work(shorts[done.short], done.short++) };
    const ms = await sideBySide(sides, { rounds, warmUp });
    rows.push(atMost(1.5, `${name}, at 100,000 events`, ms.long, "100 events", ms.short));
  }
  await ledger.close();
  return rows;
}
