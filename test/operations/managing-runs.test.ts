import { execFileSync } from "node:child_process";
import { copyFileSync, readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { openPostgresLedger, openSqliteLedger } from "@rsa/adapters";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { runSql, startPostgres } from "../support/postgres.ts";
import { RSA, workspaceWith } from "../support/workspace.ts";

const server = await startPostgres();
afterAll(() => server?.stop());

const STATES = `
  A:
    transitions: { ASK: REVIEW, END: DONE }
  REVIEW:
    initial_substate: FIRST
    substates:
      FIRST:
        human_gate: { type: approval }
        transitions: { USER_APPROVED: DONE }
  DONE:`;
const TOP = "context_keys: [note]";

const LEDGERS = {
  SQLite: () => openSqliteLedger(":memory:"),
  PostgreSQL: server && (async () => openPostgresLedger(await server.createDatabase())),
};

async function populated(ledger) {
  onTestFinished(() => ledger.close());
  const w = workspaceWith(STATES, TOP);
  const interpreter = w.interpreter({ ledger });
  const signals = { a: undefined, b: "ASK", c: "END", d: "ASK", e: "ASK", f: "END" };
  for (const [job, type] of Object.entries(signals)) {
    const run = await interpreter.start("demo", { job });
    if (type) await run.emit({ type });
  }
  await interpreter.reset("demo", { job: "d" });
  const ids = async (filter = {}) => (await interpreter.runs("demo", filter)).map(({ run_id }) => run_id).join("");
  return { w, interpreter, ids };
}

describe("finding", () => {
  const CASES = [
    [{}, "abcdef"],
    [{ state: "REVIEW" }, "bde"],
    [{ state: "REVIEW.FIRST", after: "b" }, "de"],
    [{ state: "REV" }, ""],
    [{ done: true }, "cf"],
    [{ done: false, limit: 2 }, "ab"],
    [{ waiting: true }, "be"],
    [{ waiting: "person", after: "c", limit: 1 }, "e"],
    [{ waiting: false }, "acdf"],
    [{ limit: 0 }, ""],
  ];

  test.each(Object.entries(LEDGERS).filter(([, open]) => open))("filters and pages in %s", async (_, open) => {
    const { ids } = await populated(await open());
    for (const [filter, found] of CASES) expect(await ids(filter), JSON.stringify(filter)).toBe(found);
    await expect(ids({ after: "z" })).rejects.toMatchObject({ code: "no-run" });
    await expect(ids({ done: "yes" })).rejects.toMatchObject({ code: "bad-filter" });
  });

  test("rsa jobs takes the same flags", async () => {
    const w = workspaceWith(STATES);
    for (const job of ["a", "b", "c"]) await (await w.start({ job })).emit({ type: job === "a" ? "END" : "ASK" });
    const paged = await w.rsa("jobs", "--no-done", "--waiting", "--state=REVIEW", "--after=b", "--limit=1", "--json");
    expect(paged.json()).toMatchObject([{ run_id: "c", waiting: true, waiting_for: ["person"] }]);
    expect((await w.rsa("jobs", "--done", "--waiting=person")).stdout).toBe("No run matches.\n");
  });
});

function filesHolding(w, text) {
  const entries = readdirSync(join(w.dir, ".rsa"), { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
  // In another process, since closing a handle here would drop this one's locks on the ledger.
  const holds = (file) => file.includes(text) || execFileSync("cat", [file], { maxBuffer: 2 ** 28 }).includes(text);
  return files.filter(holds);
}

describe("forgetting", () => {
  const NOISY = `
  A:
    transitions: { GO: { target: B, files: { unchanged: "*.lock" } } }
  B:
    runtime_action: { kind: command, command: echo, args: [{ from: context.note }], timeout_ms: 60000, on_success: OK, on_failure: NO }
    transitions: { OK: DONE, NO: A }
  DONE:`;

  test("leaves no byte of a run in .rsa, and all of the others", async () => {
    const w = workspaceWith(NOISY, TOP);
    execFileSync("git", ["init", "-q"], { cwd: w.dir });
    w.env.CLAUDE_CODE_SESSION_ID = "one";
    const interpreter = w.interpreter();
    const kept = await interpreter.start("demo", { job: "purgeable.jsonl", input: { note: "stays" } });
    await w.rsa("invoke", "--job=purgeable-run", `--payload={"note":"${"private ".repeat(3000)}"}`);
    await w.rsa("emit", "GO", "--job=purgeable-run");
    w.write(".rsa/demo/purgeable-run.jsonl.17.old", "private");
    expect(filesHolding(w, "purgeable-run").join()).toMatch(/\.sessions.*\.logs|\.logs.*\.sessions/);

    expect(await interpreter.purge("demo", { job: "purgeable-run" })).toEqual(["purgeable-run"]);
    expect([...filesHolding(w, "private"), ...filesHolding(w, "purgeable-run")]).toEqual([]);
    expect(readdirSync(join(w.dir, ".rsa/ledger.db-leases"))).toEqual([]);
    // The two runs shared a baseline.
    expect((await kept.emit({ type: "GO" })).view.state).toBe("DONE");
    expect((await kept.replay()).matches).toBe(true);

    await interpreter.purge("demo", { job: kept.id });
    expect(readdirSync(join(w.dir, ".rsa/files/baselines"))).toEqual([]);
    await expect(kept.view()).rejects.toMatchObject({ code: "no-run" });
    await expect(interpreter.purge("demo", { job: kept.id })).rejects.toMatchObject({ code: "no-run" });
    expect((await (await interpreter.start("demo", { job: kept.id })).events())[0].seq).toBe(1);
  });

  test.skipIf(!server)("leaves no row in PostgreSQL, which still refuses any other deletion", async () => {
    const url = await server.createDatabase();
    const ledger = await openPostgresLedger(url);
    const { interpreter, ids } = await populated(ledger);
    await ledger.storeEvidence({ skill: "demo", runId: "a" }, "id", "text");
    await ledger.activate(await ledger.findRun("demo", "a"));
    for (const job of "abcdef") await interpreter.purge("demo", { job });
    expect(await ids()).toBe("");
    const tables = await runSql(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
    const filled = [];
    for (const { tablename } of tables)
      if ((await runSql(url, `SELECT FROM ${tablename}`)).length > 0) filled.push(tablename);
    expect(filled.sort()).toEqual(["rsa_definitions", "rsa_format"]);
    await expect(runSql(url, "DELETE FROM rsa_events")).rejects.toThrow("append-only");
  });

  test.each(["SQLite", ...(server ? ["PostgreSQL"] : [])])("goes by when a run finished, in %s", async (name) => {
    const ledger = await LEDGERS[name]();
    const { interpreter, ids } = await populated(ledger);
    await new Promise((resolve) => setTimeout(resolve, 5));
    const finishedBefore = new Date();
    await (await interpreter.open("demo", { job: "a" })).emit({ type: "END" });
    await (await interpreter.open("demo", { job: "c" })).emit({ type: "LATE" });
    expect(await interpreter.purge("demo", { finishedBefore, dryRun: true })).toEqual(["c", "f"]);
    expect(await ledger.purge([{ ...(await ledger.findRun("demo", "c")), seq: 1 }])).toEqual([]);
    expect(await ids()).toBe("abcdef");
    expect(await interpreter.purge("demo", { finishedBefore })).toEqual(["c", "f"]);
    expect(await ids()).toBe("abde");
    for (const options of [{}, { finishedBefore: "30" }, { finishedBefore, job: "a" }]) {
      await expect(interpreter.purge("demo", options)).rejects.toMatchObject({ code: "bad-filter" });
    }
  });

  test("refuses a run whose action is running", async () => {
    const action = `{ kind: command, command: sh, args: [-c, "until [ -e end ]; do sleep .02; done"], timeout_ms: 60000, on_success: OK, on_failure: NO }`;
    const w = workspaceWith(`\n  A: { runtime_action: ${action}, transitions: { OK: DONE, NO: DONE } }\n  DONE:`);
    const interpreter = w.interpreter();
    const starting = interpreter.start("demo", { job: "a" });
    await vi.waitUntil(() => w.has(".rsa/ledger.db-leases"), 30_000);
    await expect(interpreter.purge("demo", { job: "a" })).rejects.toMatchObject({ code: "busy" });
    w.write("end", "");
    await starting;
  });

  test.each([["--job=old"], ["--finished-before=2999-01-01"]])("%s is finished by its retry", async (flag) => {
    // Dies once the rows are gone, before the file is written anew.
    const die = `const { prototype } = require(${JSON.stringify(RSA)} + "/../../../node_modules/better-sqlite3");
      const { exec } = prototype;
      prototype.exec = function (sql) { return sql === "VACUUM" ? process.kill(process.pid, "SIGKILL") : exec.call(this, sql); };`;
    for (const start of ['ulimit -f 1000; exec node "$@"', 'exec node --require ./die.cjs "$@"']) {
      const w = workspaceWith(NOISY, TOP);
      execFileSync("git", ["init", "-q"], { cwd: w.dir });
      w.write("die.cjs", die);
      const interpreter = w.interpreter();
      await (await interpreter.start("demo", { job: "old", input: { note: "private" } })).emit({ type: "GO" });
      w.write("other.txt", "This gives the next runs another baseline.");
      for (const job of "abcdef") await interpreter.start("demo", { job, input: { note: "x".repeat(1e5) } });
      await interpreter.close();
      const baselines = () => readdirSync(join(w.dir, ".rsa/files/baselines")).length;
      const before = baselines();

      expect((await w.launch("sh", ["-c", start, "sh", RSA, "purge", "demo", flag, "--yes"]).ended).code).not.toBe(0);
      expect((await w.rsa("jobs", "--done", "--json")).json()).toEqual([]);
      expect(filesHolding(w, "private")).not.toEqual([]);
      expect((await w.rsa("purge", flag, "--yes", "--json")).json()).toEqual({ purged: ["old"] });
      expect([filesHolding(w, "private"), readdirSync(join(w.dir, ".rsa/.purges"))]).toEqual([[], []]);
      expect(baselines()).toBe(before - 1);
    }
  });

  test("removes the baseline of an interrupted step, unless another ledger may need it", async () => {
    const w = workspaceWith(NOISY, TOP);
    execFileSync("git", ["init", "-q"], { cwd: w.dir });
    const interpreter = w.interpreter();
    const live = await interpreter.start("demo", { input: { note: "stays" } });
    const folder = join(w.dir, ".rsa/files/baselines");
    const [used] = readdirSync(folder);
    for (const id of ["abandoned", "recent"]) copyFileSync(join(folder, used), join(folder, id));
    for (const id of [used, "abandoned"]) utimesSync(join(folder, id), 1, 1);
    const left = () =>
      interpreter.purge("demo", { finishedBefore: "2999-01-01" }).then(() => readdirSync(folder).sort());

    w.write(".rsa/demo/elsewhere.jsonl", "");
    expect(await left()).toHaveLength(3);
    await interpreter.purge("demo", { job: "elsewhere" });
    expect(await left()).toEqual([used, "recent"]);
    expect((await live.emit({ type: "GO" })).view.state).toBe("DONE");
  });

  test("rsa purge asks first", async () => {
    const w = workspaceWith(STATES);
    for (const job of ["a", "b"]) await (await w.start({ job })).emit({ type: "END" });
    const unasked = await w.rsa("purge", "--finished-before=0d");
    expect(unasked).toMatchObject({ code: 2, stderr: expect.stringContaining("2 runs: a, b") });
    for (const [answer, isKept] of Object.entries({ no: true, yes: false })) {
      const { child, ended } = w.launch("script", ["-qec", `node '${RSA}' purge demo --job a`, "/dev/null"]);
      child.stdin.write(`${answer}\n`);
      await ended;
      expect(w.has(".rsa/demo/a.jsonl")).toBe(isKept);
    }
    expect((await w.rsa("purge", "--finished-before=0d", "--yes", "--json")).json()).toEqual({ purged: ["b"] });
  });
});

test("a parent is found by what it waits for, and goes on when its children are purged", async () => {
  const w = workspaceWith(`
  A:
    after: { delay: 1d, signal: LATE }
    call: { skill: ../part, for_each: "[1, 2, 3]", on_success: OK, on_failure: NO }
    transitions: { OK: DONE, NO: ABORTED, LATE: ABORTED }
  DONE:
  ABORTED:`);
  w.write(
    "skills/part/skill.yaml",
    "name: part\ninitial_state: A\nstates: { A: { transitions: { END: DONE } }, DONE: }",
  );
  const interpreter = w.interpreter();
  const parent = await interpreter.start("demo");
  expect(await interpreter.runs("demo", { waiting: "children" })).toMatchObject([
    { waiting_for: ["timer", "children"] },
  ]);
  const working = async () => ({ job: (await interpreter.runs("part", { done: false }))[0].run_id });

  const first = await working();
  await (await interpreter.open("part", first)).emit({ type: "END" });
  expect(await interpreter.purge("part", { finishedBefore: "2999-01-01" })).toEqual([first.job]);
  await interpreter.tick();
  expect((await parent.view()).children.map(({ done }) => done)).toEqual([true, false]);

  await interpreter.purge("part", await working());
  expect([(await parent.view()).state, (await parent.replay()).matches]).toEqual(["ABORTED", true]);
  expect([await interpreter.runs("part"), await interpreter.runs("demo", { waiting: true })]).toEqual([[], []]);
});

describe("purging a parent", () => {
  const calling = (skill) => `
  A:
    call: { skill: ../${skill}, input: { note: context.note }, on_success: OK, on_failure: NO }
    transitions: { OK: B, NO: ABORTED }
  B: { transitions: { END: DONE, HAND_OVER: { target: DONE, invoke: skills/leaf } } }
  DONE:
  ABORTED:`;

  /** `demo` calls `part`, which calls `leaf`. */
  async function family() {
    const w = workspaceWith(calling("part"), TOP);
    const head = (name) =>
      `name: ${name}\ninitial_state: A\nvariables: { note: { type: string, input: true } }\nstates:`;
    w.write("skills/part/skill.yaml", head("part") + calling("leaf"));
    w.write("skills/leaf/skill.yaml", `${head("leaf")} { A: { transitions: { END: DONE } }, DONE: }`);
    const interpreter = w.interpreter();
    const parent = await interpreter.start("demo", { job: "order", input: { note: "private" } });
    const finish = async (skill) => {
      const [{ run_id }] = await interpreter.runs(skill, { done: false });
      await (await interpreter.open(skill, { job: run_id })).emit({ type: "END" });
    };
    async function purge(options) {
      const relatives = [];
      await interpreter.purge("demo", {
        ...options,
        onRelative: (one) => relatives.push(`${one.outcome} ${one.skill}`),
      });
      return relatives.sort();
    }
    return { w, interpreter, parent, finish, purge };
  }

  test("takes its working children and grandchildren, and no other run's", async () => {
    const { w, interpreter, purge } = await family();
    await interpreter.start("demo", { input: { note: "stays" } });
    expect(await purge({ job: "order", dryRun: true })).toEqual(["purged leaf", "purged part"]);
    expect(await interpreter.runs(undefined, { done: false })).toHaveLength(6);
    expect(await purge({ job: "order" })).toEqual(["purged leaf", "purged part"]);
    expect(filesHolding(w, "private")).toEqual([]);
    expect((await interpreter.runs()).map(({ archived }) => archived)).toEqual([false, false, false]);
  });

  test.each([
    [{ job: "order" }, false, "purged"],
    [{ finishedBefore: "2999-01-01" }, true, "purged"],
    [{ finishedBefore: "2999-01-01" }, false, "recent"],
  ])("by %j, an invoked child (finished: %s) is %s", async (options, isFinished, outcome) => {
    const { w, interpreter, parent, finish, purge } = await family();
    for (const skill of ["leaf", "part"]) await finish(skill);
    await parent.emit({ type: "HAND_OVER" });
    if (isFinished) await finish("leaf");
    expect(await purge(options)).toEqual(["purged leaf", "purged part", `${outcome} leaf`].sort());
    expect(await interpreter.runs()).toHaveLength(outcome === "purged" ? 0 : 1);
    expect(filesHolding(w, "private").length === 0).toBe(outcome === "purged");
  });

  test.each([
    ["order", "copy"],
    ["copy", "order"],
  ])("a child that a fork shares is named with %s, and goes with %s", async (first, last) => {
    const { w, interpreter, parent, finish, purge } = await family();
    for (const skill of ["leaf", "part"]) await finish(skill);
    await parent.fork((await parent.view()).seq, { job: "copy" });
    const [child] = await interpreter.runs("part");
    const { stdout } = await w.rsa("purge", `--job=${first}`, "--yes");
    expect(stdout).toMatch(new RegExp(`Left.*: ${last} of demo.\\nLeft.*: ${child.run_id} of part`));
    expect(await interpreter.runs()).toHaveLength(3);
    expect(await purge({ job: last })).toEqual(["purged leaf", "purged part"]);
    expect(filesHolding(w, "private")).toEqual([]);
  });

  test("a fork in mid-call has children of its own", async () => {
    const { interpreter, parent, purge } = await family();
    await parent.fork((await parent.view()).seq, { job: "copy" });
    expect(await purge({ job: "order" })).toEqual(["fork demo", "purged leaf", "purged part"]);
    expect(await purge({ job: "copy" })).toEqual(["purged leaf", "purged part"]);
    expect(await interpreter.runs()).toEqual([]);
  });
});

test("a signal to a run that is purged meanwhile does not reach the new run of its name", async () => {
  const w = workspaceWith(STATES, TOP);
  const ledger = await openSqliteLedger(":memory:");
  onTestFinished(() => ledger.close());
  const [one, other] = [w.interpreter({ ledger }), w.interpreter({ ledger })];
  const run = await one.start("demo", { job: "a" });
  const append = ledger.append.bind(ledger);
  vi.spyOn(ledger, "append").mockImplementationOnce(async (...args) => {
    await other.purge("demo", { job: "a" });
    await other.start("demo", { job: "a" });
    return append(...args);
  });
  await expect(run.emit({ type: "END" })).rejects.toMatchObject({ code: "no-run" });
  expect(await other.runs("demo")).toMatchObject([{ state: "A" }]);
});
