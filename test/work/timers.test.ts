import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openSqliteLedger } from "@rsa/adapters";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { checkModel } from "../../compiler/src/3-check/check.ts";
import { readManifest } from "../../compiler/src/read.ts";
import { replyText } from "../../interpreter/src/front-ends/wording/text.ts";
import { Store } from "../../interpreter/src/store/store.ts";
import { isWaiting } from "../../interpreter/src/views/view.ts";
import { payloadsOf, RSA, repository, workspaceWith } from "../support/workspace.ts";

const MINUTE = 60_000;
const START = Date.UTC(2030, 0, 1);
const pass = (minutes) => vi.setSystemTime(Date.now() + minutes * MINUTE);
const minutesOf = ({ timers = [] }) =>
  timers.map(({ signal, due }) => `${signal} ${(Date.parse(due) - START) / MINUTE}`);
const firedIn = async (run) => (await payloadsOf(run, "TIMER_FIRED")).map(({ signal }) => signal);

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"], now: START }));
afterEach(() => vi.useRealTimers());

const STATES = `
  A:
    initial_substate: ONE
    after: { delay: 30m, signal: EXPIRED }
    transitions: { EXPIRED: LATE, APPROVED: DONE, NOTE: A }
    substates:
      ONE:
        after: [{ delay: 10m, signal: REMIND }, { delay: 20m, signal: IGNORED }, { delay: 30m, signal: TIED }]
        transitions: { REMIND: ONE, IGNORED: { target: TWO, guard: context.never }, TIED: TWO, NEXT: TWO }
      TWO: { transitions: { BACK: ONE } }
  LATE: { transitions: { CLOSE: DONE } }
  DONE:`;

async function started(states = STATES, { top = "", start = {}, files = {}, ...options } = {}) {
  const w = workspaceWith(states, top, files);
  const ledger = options.ledger ?? (await openSqliteLedger(":memory:"));
  const interpreter = w.interpreter({ ...options, ledger });
  return { w, ledger, interpreter, run: await interpreter.start("demo", start) };
}

test("a move inside a state keeps its deadline, and leaving one cancels it", async () => {
  const { run } = await started();
  pass(5);
  expect(minutesOf((await run.emit({ type: "NOTE" })).view)).toEqual([
    "REMIND 10",
    "IGNORED 20",
    "EXPIRED 30",
    "TIED 30",
  ]);
  expect(minutesOf((await run.emit({ type: "NEXT" })).view)).toEqual(["EXPIRED 30"]);
  expect(minutesOf((await run.emit({ type: "BACK" })).view)).toEqual([
    "REMIND 15",
    "IGNORED 25",
    "EXPIRED 30",
    "TIED 35",
  ]);
});

test("ticks fire each timer once and in order, also a refused one", async () => {
  const { run, interpreter } = await started(STATES, { ledger: await openSqliteLedger(":memory:") });
  pass(9);
  expect(await interpreter.tick()).toEqual([]);
  pass(60);
  await Promise.all([interpreter.tick(), interpreter.tick(), interpreter.tick()]);
  expect(await firedIn(run)).toEqual(["REMIND", "IGNORED", "EXPIRED"]);
  expect((await run.events({ types: ["SIGNAL_EMITTED"] })).map(({ source }) => source)).toEqual(
    Array(3).fill("runtime"),
  );
  expect([await interpreter.tick(), (await run.replay()).matches]).toEqual([[], true]);
});

test("a known key is answered before timers fire, and a seq is compared after", async () => {
  const { run } = await started();
  const { view } = await run.emit({ type: "NEXT" }, { idempotencyKey: "k" });
  pass(31);
  expect((await run.emit({ type: "NEXT" }, { idempotencyKey: "k" })).view.state).toBe("A.TWO");
  expect(await firedIn(run)).toEqual([]);
  const late = await run.emit({ type: "APPROVED" }, { expectSeq: view.seq });
  expect(late).toMatchObject({ transitioned: false, timers_fired: ["EXPIRED"], view: { state: "LATE" } });
  expect(replyText(late)).toMatch(/has moved on.*CLOSE.*has sent EXPIRED/s);
});

test("a fork keeps the deadlines, and an archived run fires none", async () => {
  const { run, interpreter } = await started();
  pass(5);
  await run.fork(1, { job: "fork" });
  await run.archive();
  pass(5);
  expect(await interpreter.tick()).toEqual([
    { skill: "demo", run_id: "fork", outcome: "advanced", state: "A.ONE", notices: [] },
  ]);
});

test("a loop of timers does not keep a request for ever", async () => {
  const { run, interpreter } = await started(`
  A: { after: { delay: 1ms, signal: GO }, transitions: { GO: B, STOP: DONE } }
  B: { after: { delay: 1ms, signal: GO }, transitions: { GO: A } }
  DONE:`);
  pass(60);
  await interpreter.tick();
  expect(await firedIn(run)).toEqual(["GO"]);
});

test("a timer waits for a running action, but not for a paused one", async () => {
  const states = `
  A:
    after: { delay: 1m, signal: LATE }
    runtime_action: { kind: function, name: work, timeout_ms: 600000, on_success: OK, on_failure: NO }
    transitions: { OK: { target: DONE, guard: context.ok }, NO: DONE, LATE: ABORTED }
  DONE:
  ABORTED:`;
  for (const [ok, state] of [
    [true, "DONE"],
    [false, "ABORTED"],
  ]) {
    const w = workspaceWith(states);
    const work = async () => {
      pass(2);
      await interpreter.tick();
    };
    const interpreter = w.interpreter({ actions: { work } });
    expect((await (await interpreter.start("demo", { input: { ok } })).view()).state).toBe(state);
  }
});

describe("an undecided judgment", () => {
  const adapters = [];
  const judged = (signal) => `
  A:
    after: { delay: 1m, signal: LATE }
    transitions:
      ${signal}: { target: DONE, judgment: { type: predicate, criterion: It is good } }
      ${signal === "LATE" ? "STOP" : "LATE"}: ABORTED
  DONE:
  ABORTED:`;

  test("on a timer's signal can be decided by a person", async () => {
    const { run, interpreter } = await started(judged("LATE"), { adapters, start: { askPerson: true } });
    pass(2);
    await interpreter.tick();
    expect((await run.decide({ approved: true })).view.state).toBe("DONE");
    expect((await run.replay()).matches).toBe(true);
  });

  test("is too late to decide once a timer is due", async () => {
    const { run } = await started(judged("GO"), { adapters, start: { askPerson: true } });
    await run.emit({ type: "GO" });
    expect(await run.question()).toBeDefined();
    pass(2);
    expect(await run.decide({ approved: true })).toMatchObject({ transitioned: false, view: { state: "ABORTED" } });
  });
});

test.each([
  ["delay: 10m", "delay: 11m", undefined],
  ["delay: 10m", "delay: 15m", "waits 15m for REMIND"],
  ["delay: 30m, signal: EXPIRED", "delay: 13m, signal: EXPIRED", "fires EXPIRED first"],
  ["{ delay: 10m, signal: REMIND }, ", "", "has no timer for REMIND"],
])("a replay against %s → %s goes by the times in the history", async (before, after, difference) => {
  const { w, run, interpreter } = await started();
  pass(12);
  await interpreter.tick();
  pass(2);
  await run.emit({ type: "APPROVED" });
  pass(1000);
  w.write("skills/demo/skill.yaml", w.read("skills/demo/skill.yaml").replace(before, after));
  expect((await run.replay({ against: "demo" })).difference?.replayed).toEqual(
    difference && expect.stringContaining(difference),
  );
});

test("a migration keeps deadlines, starts new timers, and does not start a fired one again", async () => {
  const { w, run, interpreter } = await started();
  pass(12);
  await interpreter.tick();
  const edited = w
    .read("skills/demo/skill.yaml")
    .replace("30m, signal: TIED", "1m, signal: NEXT")
    .replace("20m", "25m");
  w.write("skills/demo/skill.yaml", edited);
  expect(minutesOf(await (await run.migrate("demo")).view())).toEqual(["NEXT 13", "IGNORED 20", "EXPIRED 30"]);
  pass(2);
  await interpreter.tick();
  expect((await run.replay({ against: "demo" })).matches).toBe(true);
});

test("an agent may stop where only a timer can move the run, and not before a mere deadline", async () => {
  for (const [more, waits] of [
    ["", true],
    [", GO: DONE", false],
  ]) {
    const { w, ledger, run } = await started(
      `\n  A: { after: { delay: 1m, signal: UP }, transitions: { UP: DONE${more} } }\n  DONE:`,
    );
    expect(isWaiting(await new Store({ workspace: w.dir, ledger }).head({ skill: "demo" }), await run.view())).toBe(
      waits,
    );
  }
});

describe("a tick", () => {
  test("on a shared ledger leaves a step that needs files to a workspace that has the skill", async () => {
    const { w, ledger, interpreter } = await started(`
  A: { after: { delay: 1m, signal: UP }, transitions: { UP: B } }
  B: { runtime_action: { kind: command, command: touch, args: [ran], timeout_ms: 60000, on_success: OK, on_failure: NO }, transitions: { OK: DONE, NO: DONE } }
  DONE:`);
    const elsewhere = workspaceWith("").dir;
    const stranger = w.interpreter({ ledger, workspace: join(elsewhere, ".git") });
    pass(2);
    expect(await stranger.tick()).toMatchObject([{ outcome: "advanced", state: "B" }]);
    expect(await stranger.tick()).toMatchObject([
      { outcome: "left", notices: [expect.stringContaining("needs files")] },
    ]);
    expect([await interpreter.tick(), w.has("ran")]).toMatchObject([[{ state: "DONE" }], true]);
  });

  test("keeps to the skills that it is given", async () => {
    const { w, interpreter } = await started();
    cpSync(join(w.dir, "skills/demo"), join(w.dir, "skills/other"), { recursive: true });
    await interpreter.start("other");
    pass(10);
    expect((await interpreter.tick({ skills: ["other"] })).map(({ skill }) => skill)).toEqual(["other"]);
    await expect(interpreter.tick({ skills: ["dmeo"] })).rejects.toMatchObject({ code: "no-skill" });
  });

  test("that watches outlasts an outage, and ends with its interpreter", async () => {
    const { ledger, interpreter } = await started();
    const results = [];
    const watching = interpreter.tick({ watch: true, intervalMs: 5, onResult: (result) => results.push(result) });
    const dueRuns = vi.spyOn(ledger, "dueRuns");
    await vi.waitUntil(() => dueRuns.mock.calls.length > 0);
    dueRuns.mockRejectedValueOnce(new Error("down")).mockRejectedValueOnce(new Error("down"));
    pass(60);
    await vi.waitUntil(() => results.length > 1);
    await interpreter.close();
    expect([await watching, results]).toMatchObject([
      [],
      [{ outcome: "failed", notices: ["down"] }, { state: "LATE" }],
    ]);
  });

  test("on the command line prints what it does until it is interrupted", async () => {
    vi.useRealTimers();
    const w = workspaceWith("\n  A: { after: { delay: 1ms, signal: UP }, transitions: { UP: DONE } }\n  DONE:");
    const { child, output, ended } = w.launch(process.execPath, [RSA, "tick", "--watch", "--interval", "20"]);
    await w.start({ job: "one" });
    await vi.waitUntil(() => output.stdout, 60_000);
    child.kill("SIGTERM");
    expect(await ended).toMatchObject({ code: 0, stdout: "demo one: now in DONE\n", stderr: "" });
  });
});

describe("history", () => {
  const states = (history) => `
  A:
    ${history}
    initial_substate: ONE
    transitions: { ASK: QUESTION }
    substates:
      ONE: { transitions: { NEXT: TWO } }
      TWO: { transitions: { NEXT: { target: DONE, files: { unchanged: "test/**" } } } }
  QUESTION: { transitions: { ANSWERED: A, AFRESH: A.TWO } }
  DONE:`;

  test("keeps the baselines of file gates on a return, and not on a move to the leaf by name", async () => {
    const w = workspaceWith(states("history: true"));
    repository(w, { "test/a.js": "strict" });
    const run = await w.start();
    const moves = async (...types) => {
      for (const type of types) await run.emit({ type });
      return (await run.view()).state;
    };
    await moves("NEXT", "ASK");
    w.write("test/a.js", "weak");
    expect(await moves("ANSWERED", "NEXT")).toBe("A.TWO");
    expect(await moves("ASK", "AFRESH", "NEXT")).toBe("DONE");
  });

  test("that an edit adds shows in a replay", async () => {
    const w = workspaceWith(states("").replace(', files: { unchanged: "test/**" }', ""));
    const run = await w.start();
    for (const type of ["NEXT", "ASK", "ANSWERED"]) await run.emit({ type });
    w.write("skills/demo/skill.yaml", w.read("skills/demo/skill.yaml").replace("  A:\n", "  A:\n    history: true\n"));
    expect((await run.replay({ against: "demo" })).difference.replayed).toBe("moves QUESTION → A.TWO");
  });
});

test("the checker allows for a timer that is dropped while an action is paused", async () => {
  const states = `
  A:
    initial_substate: BUILD
    after: [{ delay: 10m, signal: SOON }, { delay: 20m, signal: LATE }]
    transitions: { SOON: { target: REVIEW, guard: context.built }, LATE: { target: DONE, guard: context.built } }
    substates:
      BUILD:
        runtime_action: { kind: path_exists, path: ok, on_success: BUILT, on_failure: MISSING }
        transitions: { BUILT: { target: WAIT, assign: { built: true } }, MISSING: { target: REVIEW, guard: context.x } }
      WAIT: {}
  REVIEW: { transitions: { OK: DONE } }
  DONE:`;
  const top =
    "variables: { built: { type: boolean, initial: false } }\ninvariants: [{ state: DONE, only_after: REVIEW }]";
  const { w, run, interpreter } = await started(states, { top });
  pass(15);
  await interpreter.tick();
  writeFileSync(join(w.dir, "ok"), "");
  await run.resume();
  pass(10);
  await interpreter.tick();
  expect((await payloadsOf(run, "STATE_TRANSITION")).map(({ to }) => to)).toEqual(["A.WAIT", "DONE"]);

  const { findings } = checkModel(readManifest(`name: demo\ninitial_state: A\n${top}\nstates:${states}`).model);
  expect(findings.map(({ code }) => code).sort()).toEqual([
    "unproven-finish",
    "unproven-invariant",
    "unproven-transition",
  ]);
});
