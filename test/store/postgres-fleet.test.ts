import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync, rmSync } from "node:fs";
import { createInterface } from "node:readline";
import { openPostgresLedger } from "@rsa/adapters";
import { createInterpreter } from "@rsa/interpreter";
import ts from "typescript";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { startJev } from "../support/jev-server.ts";
import { EXAMPLE, PLAIN_ENV, packedApp } from "../support/packed.ts";
import { startPostgres } from "../support/postgres.ts";
import { relayTo } from "../support/relay.ts";
import { RSA, workspaceWith } from "../support/workspace.ts";

const [WORKERS, RUNS] = [4, 1000];
const FLEET_MS = 600_000;

/**
 * The kernel's lock tells whether two attempts ever overlap. While `hold` exists, the action does not end. It fails once
 * for each file named `fail…`.
 */
const ACTION = `exec 9>lock; flock -n 9 || echo >>overlapped; echo $RSA_ACTION_KEY >>keys; echo $PPID >>attempts
  for file in fail*; do [ -e $file ] && rm $file && exit 1; done
  sleep 0.02; while [ -e hold ]; do sleep 0.05; done`;

const FLEET_SKILL = {
  name: "fleet",
  initial_state: "OPEN",
  states: {
    OPEN: { transitions: { NOTE: "OPEN", BUILD: "BUILDING" } },
    BUILDING: {
      runtime_action: {
        ...{ kind: "command", command: "sh", args: ["-c", ACTION], timeout_ms: FLEET_MS },
        ...{ retry: { attempts: 3, delay: "10ms", factor: 2 }, on_success: "BUILT", on_failure: "BROKEN" },
      },
      transitions: { BUILT: "READY", BROKEN: "ERROR" },
    },
    READY: { transitions: { NOTE: "READY", SHIP: "DONE" } },
    DONE: { transitions: { NOTE: "DONE" } },
    ERROR: {},
  },
};

const server = await startPostgres();
afterAll(() => server?.stop());

async function fleetApp() {
  const app = await packedApp(["pg"]);
  app.write("fleet/skill.yaml", JSON.stringify(FLEET_SKILL));
  await app.output(app.bin("rsa-compile"), ["fleet"]);
  app.write("skill.machine.js", ts.transpile(app.read("fleet/skill.machine.ts"), { target: ts.ScriptTarget.ES2022 }));
  rmSync(app.path("fleet"), { recursive: true });
  cpSync(new URL("../support/fleet-worker.mjs", import.meta.url), app.path("worker.mjs"));
  return app;
}

describe.skipIf(!server)("with one PostgreSQL server", () => {
  test("four processes drive 1,000 runs through a kill and a restart", { timeout: FLEET_MS }, async () => {
    const [app, url] = [await fleetApp(), await server.createDatabase()];
    const jobs = Array.from({ length: RUNS }, (_, index) => `run-${index}`);
    const [killedIn, restartedIn] = [jobs[250], jobs[600]];
    for (const job of jobs) app.write(`runs/${job}/attempts`, "");
    for (const job of [killedIn, restartedIn]) app.write(`runs/${job}/hold`, "");
    // Every tenth run fails twice first, and those two are among them.
    const failures = (job) => (job.endsWith("0") ? 2 : 0);
    for (const job of jobs)
      for (let count = 0; count < failures(job); count++) app.write(`runs/${job}/fail${count}`, "");
    const attemptsAt = (job) => app.read(`runs/${job}/attempts`).split("\n").filter(Boolean).map(Number);

    const facts = [];
    const workers = Array.from({ length: WORKERS }, (_, index) => {
      const args = ["worker.mjs", index, WORKERS, RUNS].map(String);
      const env = { ...PLAIN_ENV, DATABASE_URL: url };
      const child = spawn(process.execPath, args, { cwd: app.dir, env, stdio: ["ignore", "pipe", "inherit"] });
      onTestFinished(() => void child.kill("SIGKILL"));
      createInterface(child.stdout).on("line", (line) => facts.push(JSON.parse(line)));
      return { child, ended: once(child, "close").then(([code, signal]) => signal ?? code) };
    });

    // Both blows fall while an action's third attempt is running.
    const attempt = (job, count) =>
      vi.waitUntil(() => attemptsAt(job)[count - 1] ?? workers.some(({ child }) => child.exitCode), FLEET_MS);
    async function killHolder() {
      const pid = await attempt(killedIn, 3);
      workers.find(({ child }) => child.pid === pid).child.kill("SIGKILL");
      await attempt(killedIn, 4);
      rmSync(app.path("runs", killedIn, "hold"));
    }
    async function restartServer() {
      await attempt(restartedIn, 3);
      await server.restart(() => vi.waitUntil(() => facts.some(({ fault }) => fault), FLEET_MS));
      rmSync(app.path("runs", restartedIn, "hold"));
    }
    await Promise.all([killHolder(), restartServer()]);
    expect((await Promise.all(workers.map(({ ended }) => ended))).sort()).toEqual([0, 0, 0, "SIGKILL"]);

    const ledger = await openPostgresLedger(url);
    onTestFinished(() => ledger.close());
    const interpreter = createInterpreter({ ledger, workspace: app.dir });
    expect((await interpreter.runs()).map(({ state }) => state)).toEqual(jobs.map(() => "DONE"));
    for (const job of jobs) {
      const run = await interpreter.open("fleet", { job });
      const events = await run.events();
      const ofType = (wanted) => events.filter(({ type }) => type === wanted);
      const sent = ofType("SIGNAL_EMITTED").filter(({ source }) => source === "caller");
      const acknowledged = facts.flatMap((fact) => (fact.job === job ? fact.key : []));
      const notes = sent.map(({ idempotency_key }) => idempotency_key).filter((key) => key.startsWith("note-"));
      const moves = ofType("STATE_TRANSITION").map(({ payload }) => payload.signal);

      expect(sent.map(({ idempotency_key }) => idempotency_key).sort(), job).toEqual(
        [...new Set([...acknowledged, ...notes])].sort(),
      );
      expect(moves.sort(), job).toEqual(["BUILD", "BUILT", ...notes.map(() => "NOTE"), "SHIP"]);
      expect(ofType("RUNTIME_ACTION_COMPLETED"), job).toHaveLength(1);
      expect(attemptsAt(job).length, job).toBeGreaterThan(failures(job));
      expect(ofType("RUNTIME_ACTION_RETRYING").length, job).toBeLessThanOrEqual(failures(job));
      expect(new Set(app.read(`runs/${job}/keys`).trim().split("\n")).size, job).toBe(1);
      expect(attemptsAt(job).length, job).toBeLessThanOrEqual(ofType("RUNTIME_ACTION_STARTED").length);
      expect(existsSync(app.path("runs", job, "overlapped")), job).toBe(false);
      if (job === killedIn) expect(ofType("RUNTIME_ACTION_STARTED").at(-1).payload.attempt).toBe(3);
      expect(await run.replay(), job).toEqual({ matches: true, events: events.length });
    }
  });

  test("four ticks see 1,000 parents and their children through a kill and a restart", {
    timeout: FLEET_MS,
  }, async () => {
    const child = {
      name: "part",
      initial_state: "A",
      states: { A: { after: { delay: "1ms", signal: "UP" }, transitions: { UP: "DONE" } }, DONE: {} },
    };
    const w = workspaceWith(
      `
  A: { after: { delay: 1ms, signal: UP }, transitions: { UP: BOTH } }
  BOTH:
    call: { skill: part, for_each: "[1, 2]", record_as: parts, on_success: JOINED, on_failure: FAILED }
    after: { delay: 1d, signal: FAILED_TO_END }
    transitions: { JOINED: DONE, FAILED: ERROR, FAILED_TO_END: ERROR }
  DONE:
  ERROR:`,
      "",
      { "part/skill.yaml": JSON.stringify(child) },
    );
    const url = await server.createDatabase();
    w.env.RSA_DATABASE_URL = url;
    const ledger = await openPostgresLedger(url);
    onTestFinished(() => ledger.close());
    const interpreter = w.interpreter({ ledger });
    const first = await interpreter.start("demo", { job: "run-0" });
    // A fork of a run's start is the same run, without compiling the skill again.
    for (let index = 1; index < RUNS; index++) await first.fork(1, { job: `run-${index}` });

    const ticks = Array.from({ length: WORKERS }, () =>
      w.launch(process.execPath, [RSA, "tick", "--watch", "--json", "--interval", "50"]),
    );
    for (const { child } of ticks) onTestFinished(() => void child.kill("SIGKILL"));
    const printed = (text) =>
      ticks.flatMap(({ output }) => output.stdout.split("\n")).filter((line) => line.includes(text)).length;
    const until = (test) => vi.waitUntil(test, { timeout: FLEET_MS, interval: 200 });
    await until(() => printed('"advanced"') > RUNS / 2);
    ticks[0].child.kill("SIGKILL");
    await until(() => printed('"advanced"') > 1.5 * RUNS);
    await server.restart(() => until(() => printed('"failed"') > 0));
    await until(() =>
      ledger.dueRuns(Date.now() + 1000).then(
        ({ length }) => length === 0,
        () => false,
      ),
    );
    for (const { child } of ticks) child.kill("SIGTERM");
    expect(await Promise.all(ticks.map(async ({ ended }) => (await ended).code))).toEqual([null, 0, 0, 0]);

    const [parents, parts] = [await interpreter.runs("demo"), await interpreter.runs("part")];
    expect([parents.length, parts.length]).toEqual([RUNS, 2 * RUNS]);
    const stepsOf = async (skill, runId) =>
      (await ledger.events({ skill, runId }, { types: ["TIMER_FIRED", "STATE_TRANSITION", "CALL_CHILD_ENDED"] })).map(
        ({ type, payload }) => payload.to ?? payload.result?.run_id ?? type,
      );
    for (const { run_id } of parents) {
      const own = parts.flatMap((part) => (part.parent_run_id === run_id ? part.run_id : []));
      expect(await stepsOf("demo", run_id)).toEqual(["TIMER_FIRED", "BOTH", ...own, "DONE"]);
      for (const id of own) expect(await stepsOf("part", id)).toEqual(["TIMER_FIRED", "DONE"]);
    }
  });

  /** `rsa` on a machine of its own. */
  async function host(env) {
    const app = (await packedApp(["pg"])).copy(EXAMPLE);
    const rsa = (verb, ...args) => app.run(app.bin("rsa"), [verb, "release-note", "--json", ...args], env);
    return Object.assign(app, { rsa, json: async (...args) => JSON.parse((await rsa(...args)).stdout) });
  }
  const submission = (text) => ["emit", "SUBMITTED", "--payload", JSON.stringify({ text })];

  test("RSA_DATABASE_URL shares a run and its definition with a host that lacks the skill", async () => {
    const env = { RSA_DATABASE_URL: await server.createDatabase() };
    const [first, second] = [await host(env), await host(env)];
    rmSync(second.path("skills"), { recursive: true });
    const { run_id } = await first.json("invoke");
    expect(await second.json(...submission("You can now export a report."))).toMatchObject({ transitioned: true });
    expect(await first.json("state")).toMatchObject({ run_id, state: "REVIEW" });
    for (const app of [first, second]) expect(existsSync(app.path(".rsa/ledger.db"))).toBe(false);
    const [mirror, other] = [first, second].map((app) => readFileSync(app.path(`.rsa/release-note/${run_id}.jsonl`)));
    expect(mirror).toEqual(other);
  });

  test("a breaker that two hosts opened spares a third the call", async () => {
    const jev = await startJev({ status: 500 });
    const env = { ...jev.env, RSA_DATABASE_URL: await server.createDatabase() };
    const reasons = [];
    for (const job of ["a", "b", "c"]) {
      const app = await host(env);
      await app.rsa("invoke", "--job", job);
      reasons.push((await app.json(...submission("Fixes."), "--job", job)).refusal_reason);
    }
    expect(jev.requests).toHaveLength(2);
    expect(reasons.map((reason) => reason.includes("breaker is open"))).toEqual([false, false, true]);
  });

  test("a signal whose reply was lost is a clear error, and its retry applies once", async () => {
    const relay = await relayTo(await server.createDatabase());
    const app = await host({ RSA_DATABASE_URL: relay.url.href });
    const emit = [...submission("You can now export a report."), "--idempotency-key", "once"];
    await app.rsa("invoke");

    relay.cutAfter = "INSERT INTO rsa_events";
    const { status, stdout, stderr } = await app.rsa(...emit);
    expect([status, stdout + stderr]).toEqual([2, expect.stringContaining("same idempotency key")]);
    expect(stdout + stderr).not.toContain(relay.url.password);
    relay.cutAfter = "";

    const stored = await app.json("events");
    expect(stored.filter(({ type }) => type === "STATE_TRANSITION")).toHaveLength(1);
    expect(await app.json(...emit)).toMatchObject({ transitioned: true, view: { state: "REVIEW" } });
    expect(await app.json("events")).toEqual(stored);
  });
});
