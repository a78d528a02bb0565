import { execFileSync } from "node:child_process";
import { openPostgresLedger } from "@rsa/adapters";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { sceneOf } from "../../interpreter/src/front-ends/simulator/scene.ts";
import { StoredRuns } from "../../interpreter/src/front-ends/simulator/stored-runs.ts";
import { startPostgres } from "../support/postgres.ts";
import { workspaceWith } from "../support/workspace.ts";

const server = await startPostgres();
afterAll(() => server?.stop());

const OLD = `
  A:
    transitions: { GO: { target: REVIEW, assign: { tries: context.tries + 2 } } }
  REVIEW:
    initial_substate: READ
    substates:
      READ: { transitions: { OK: DONE } }
  DONE:`;
const NEW = OLD.replaceAll("REVIEW", "CHECK")
  .replace("OK: DONE", "SIGN: DONE")
  .replace(", assign: { tries: context.tries + 2 }", "");
const TRIES = "tries: { type: integer, initial: 0 }";
const STATES = { states: { REVIEW: "CHECK" } };

async function resting({ ledger, states = OLD } = {}) {
  const w = workspaceWith(states, `variables: { ${TRIES} }`);
  const interpreter = w.interpreter({ ledger });
  const run = await interpreter.start("demo");
  await run.emit({ type: "GO", payload: { contextUpdates: { approved: true } } }, { idempotencyKey: "go" });
  const edit = (edited = NEW, variables = TRIES) =>
    w.write("skills/demo/skill.yaml", `name: demo\ninitial_state: A\nvariables: { ${variables} }\nstates:${edited}\n`);
  return { w, interpreter, run, edit };
}

test.each(["SQLite", ...(server ? ["PostgreSQL"] : [])])(
  "a run goes on, replays and forks on both sides, in %s",
  async (name) => {
    const ledger = name === "SQLite" ? undefined : await openPostgresLedger(await server.createDatabase());
    onTestFinished(() => ledger?.close());
    const { interpreter, run, edit } = await resting({ ledger });
    const before = (await run.view()).seq;
    edit();
    // Two at once move it once.
    await Promise.all([run.migrate("demo", STATES), run.migrate("demo", STATES)]);
    const view = await run.view();
    expect([view.state, view.seq, view.context.tries, view.notices]).toEqual(["CHECK.READ", before + 1, 2, undefined]);
    expect(await interpreter.runs("demo", { state: "CHECK" })).toHaveLength(1);
    expect((await run.emit({ type: "OK" })).transitioned).toBe(false);
    expect((await run.emit({ type: "SIGN" })).view.done).toBe(true);
    expect([(await run.replay()).matches, (await run.replay({ against: "demo" })).matches]).toEqual([true, true]);

    const retried = await run.emit(
      { type: "GO", payload: { contextUpdates: { approved: true } } },
      { idempotencyKey: "go" },
    );
    expect(retried.view.state).toBe("REVIEW.READ");
    for (const [at, type] of [
      [before, "OK"],
      [before + 1, "SIGN"],
    ]) {
      const fork = await run.fork(at);
      expect([(await fork.emit({ type })).view.done, (await fork.replay()).matches]).toEqual([true, true]);
    }
  },
);

test.each([
  ["The run is in REVIEW.READ", NEW, TRIES, {}],
  ["has no state CHEK", NEW, TRIES, { states: { REVIEW: "CHEK" } }],
  ["Only a signal finishes a run", NEW, TRIES, { states: { "REVIEW.READ": "DONE" } }],
  ["has no variable tries", NEW, "", STATES],
  ["tries must be at most 1, not 2", NEW, "tries: { type: integer, initial: 0, max: 1 }", STATES],
  ["no value for the variable owner", NEW, `${TRIES}, owner: { type: string, input: true }`, STATES],
])("it is refused: %s", async (cause, states, variables, options) => {
  const { run, edit } = await resting();
  const events = await run.events();
  edit(states, variables);
  await expect(run.migrate("demo", options)).rejects.toMatchObject({
    code: "cannot-migrate",
    message: expect.stringContaining(cause),
  });
  expect(await run.events()).toEqual(events);
});

test("rsa migrate renames a variable, and a new one does not take a value that a caller planted", async () => {
  const { w, edit } = await resting();
  edit(NEW, "attempts: { type: integer, initial: 0 }, approved: { type: boolean, initial: false }");
  const { state, context } = (
    await w.rsa("migrate", "--state", "REVIEW=CHECK", "--variable", "tries=attempts", "--json")
  ).json();
  expect([state, context]).toEqual(["CHECK.READ", { attempts: 2, approved: false }]);

  const stored = new StoredRuns(w.dir);
  onTestFinished(() => stored.close());
  const history = await stored.history("demo", (await stored.current("demo")).run.id);
  const scenes = await Promise.all([1, 0].map((back) => sceneOf(history, { at: history.events.length - back })));
  expect(scenes.map(({ signals }) => signals[0].name)).toEqual(["OK", "SIGN"]);
});

test("without an edit, it is no way to another state", async () => {
  const { run } = await resting();
  const view = await (await run.migrate("demo", { states: { "REVIEW.READ": "A" } })).view();
  expect(view).toMatchObject({ state: "REVIEW.READ", notices: [expect.stringContaining("already")] });
});

test("it starts no action, waits for none, and a paused action keeps its key", async () => {
  const withAction = (guard) =>
    OLD.replace(
      "READ: { transitions: { OK: DONE } }",
      `READ:
        runtime_action: { kind: function, name: pay, timeout_ms: 60000, on_success: OK, on_failure: NO }
        transitions: { OK: { target: DONE, guard: "${guard}" }, NO: A }`,
    );
  const { w, run, edit } = await resting();
  edit(withAction("context.tries > 5"));
  expect((await (await run.migrate("demo")).view()).notices).toEqual([expect.stringContaining("Paused")]);

  await run.resume();
  edit(withAction("context.tries > 1"));
  await expect(run.migrate("demo")).rejects.toThrow("not at rest");
  const pay = vi.fn();
  const able = await w.interpreter({ actions: { pay } }).open("demo");
  expect((await able.resume()).done).toBe(false);
  expect((await (await able.migrate("demo")).resume()).done).toBe(true);
  expect(pay.mock.calls[1][0].key).toBe(pay.mock.calls[0][0].key);
  expect((await run.replay()).matches).toBe(true);
});

test("a file gate that the edit adds gets its baseline, and a later edit does not renew it", async () => {
  const { w, run, edit } = await resting();
  execFileSync("git", ["init", "-q"], { cwd: w.dir });
  const gated = (states) => states.replace(/(OK|SIGN): DONE/, '$1: { target: DONE, files: { unchanged: "*.lock" } }');
  edit(gated(OLD));
  await run.migrate("demo");
  w.write("a.lock", "");
  edit(gated(NEW));
  await run.migrate("demo", STATES);
  expect((await run.emit({ type: "SIGN" })).refusal_reason).toContain("a.lock");
});

test("a deadline outlasts a migration, a new one starts with it, and one that is gone does not fire", async () => {
  const timed = (states, ...signals) => {
    const timers = signals.map((signal) => `{ delay: 1d, signal: ${signal} }`);
    const transitions = signals.map((signal) => `${signal}: A`);
    return states.replace(
      "    initial_substate",
      `    after: [${timers}]\n    transitions: { ${transitions.join(", ")} }\n$&`,
    );
  };
  const { run, edit } = await resting({ states: timed(OLD, "KEPT", "GONE") });
  const [kept] = (await run.view()).timers;
  edit(timed(NEW, "KEPT", "ADDED"));
  const { timers } = await (await run.migrate("demo", STATES)).view();
  expect(timers).toEqual([kept, { signal: "ADDED", due: expect.not.stringContaining(kept.due) }]);
  expect((await run.replay()).matches).toBe(true);
});

test.each([
  ["BUILD", "CODE", { "A.BUILD": "A.CODE" }, "A.CODE"],
  ["A", "WORK", { A: "WORK" }, "WORK.BUILD"],
])("history is not lost when %s becomes %s", async (old, name, states, resumed) => {
  const w = workspaceWith(`
  A:
    history: true
    initial_substate: PLAN
    transitions: { QUESTION: ASK }
    substates: { PLAN: { transitions: { GO: BUILD } }, BUILD: { transitions: { GO: DONE } } }
  ASK: { transitions: { BACK: A } }
  DONE:`);
  const run = await w.start();
  for (const type of ["GO", "QUESTION"]) await run.emit({ type });
  w.write("skills/demo/skill.yaml", w.read("skills/demo/skill.yaml").replace(new RegExp(`\\b${old}\\b`, "g"), name));
  await expect(run.migrate("demo")).rejects.toThrow("back to A.BUILD");
  expect((await (await run.migrate("demo", { states })).emit({ type: "BACK" })).view.state).toBe(resumed);
});
