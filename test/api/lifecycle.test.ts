// Closing, cancelling, and calls that are made wrongly.
import { setTimeout as sleep } from "node:timers/promises";
import { createInterpreter } from "@rsa/interpreter";
import { describe, expect, test, vi } from "vitest";
import { isAlive, payloadsOf, workspaceWith } from "../support/workspace.ts";

const CHARGING = `
  A: { transitions: { GO: CHARGE } }
  CHARGE:
    runtime_action: { kind: function, name: charge, timeout_ms: 60000, on_success: PAID, on_failure: FAILED }
    transitions: { PAID: DONE, FAILED: A }
  DONE:`;
const LOOP = "\n  A: { transitions: { SET: A, GO: DONE } }\n  DONE:";

/** A function that ends only when the test says so, whatever its signal says. */
function heldCharge() {
  const calls = [];
  const charge = (call) => new Promise((resolve) => calls.push({ ...call, resolve }));
  return {
    calls,
    actions: { charge },
    begun: (count = 1) => vi.waitFor(() => expect(calls).toHaveLength(count), 20_000),
  };
}

describe("close", () => {
  test("lets a running function finish, and stores its outcome", async () => {
    const [w, { calls, actions, begun }] = [workspaceWith(CHARGING), heldCharge()];
    const interpreter = w.interpreter({ actions });
    const emitting = (await interpreter.start("demo")).emit({ type: "GO" });
    await begun();
    const closing = interpreter.close({ graceMs: 60_000 });
    calls[0].resolve();
    await closing;
    expect([(await emitting).view.state, calls.length, calls[0].signal.aborted]).toEqual(["DONE", 1, false]);
  });

  test("stops a function when the time is up, and the run still owes it under the same key", async () => {
    const [w, { calls, actions, begun }] = [workspaceWith(CHARGING), heldCharge()];
    const interpreter = w.interpreter({ actions });
    const emitting = (await interpreter.start("demo")).emit({ type: "GO" });
    await begun();
    await interpreter.close({ graceMs: 0 });
    expect([(await emitting).view.state, calls.length, calls[0].signal.aborted]).toEqual(["CHARGE", 1, true]);
    const keys = [];
    const next = w.interpreter({ actions: { charge: ({ key }) => keys.push(key) } });
    expect(await next.tick()).toEqual([]);
    calls[0].resolve();
    await (await next.open("demo")).resume();
    expect(keys).toEqual([calls[0].key]);
  });

  test("ends watches, and every later call is refused", async () => {
    const interpreter = workspaceWith(LOOP).interpreter();
    const run = await interpreter.start("demo");
    const watch = run.watch();
    await watch.next();
    const waits = [watch.next(), interpreter.tick({ watch: true })];
    await Promise.all([interpreter.close(), interpreter.close()]);
    expect(await Promise.all(waits)).toEqual([{ done: true, value: undefined }, []]);
    const later = [interpreter.start("demo"), interpreter.open("demo"), interpreter.runs(), interpreter.tick()];
    for (const call of [...later, run.view(), run.emit({ type: "GO" }), run.fork(1), run.watch().next()])
      await expect(call).rejects.toMatchObject({ code: "closed" });
  });
});

describe("an aborted emit", () => {
  test("stores nothing while it waits at a gate, and ends the guard module", async () => {
    const module = 'module.exports = () => new Promise(() => require("fs").writeFileSync("pid", String(process.pid)));';
    const w = workspaceWith("\n  A: { transitions: { GO: { target: DONE, guardFunction: g.cjs } } }\n  DONE:", "", {
      "g.cjs": module,
    });
    const [run, stop] = [await w.start(), new AbortController()];
    const emitting = run.emit({ type: "GO" }, { signal: stop.signal });
    await vi.waitFor(() => expect(w.read("pid")).not.toBe(""), 20_000);
    stop.abort();
    await expect(emitting).rejects.toMatchObject({ code: "cancelled" });
    await expect(run.emit({ type: "GO" }, { signal: stop.signal })).rejects.toMatchObject({ code: "cancelled" });
    expect((await run.view()).seq).toBe(1);
    await vi.waitFor(() => expect(isAlive(Number(w.read("pid")))).toBe(false), 20_000);
  });

  test("leaves its action owed, and the next attempt waits for a function that has not stopped", async () => {
    const [w, { calls, actions, begun }] = [workspaceWith(CHARGING), heldCharge()];
    const [run, stop] = [await w.interpreter({ actions }).start("demo"), new AbortController()];
    const emitting = run.emit({ type: "GO" }, { signal: stop.signal });
    await begun();
    stop.abort();
    expect(await emitting).toMatchObject({ transitioned: true, view: { notice_data: [{ code: "action-running" }] } });
    const resuming = run.resume();
    await vi.waitFor(async () => expect(await payloadsOf(run, "RUNTIME_ACTION_STARTED")).toHaveLength(2), 20_000);
    await sleep(50);
    expect(calls).toHaveLength(1);
    calls[0].resolve();
    await begun(2);
    calls[1].resolve();
    expect((await resuming).state).toBe("DONE");
  });
});

test("an unknown option is refused by every method, before anything is done", async () => {
  const interpreter = workspaceWith(LOOP).interpreter();
  const run = await interpreter.start("demo");
  const slip = { jobs: "x" };
  await expect(run.emit({ type: "SET" }, { idempotency_key: "k" })).rejects.toThrow("Did you mean idempotencyKey?");
  expect(() => createInterpreter({ settings: { comands: {} } })).toThrow('"comands" is not a setting');
  const calls = [
    ...["start", "open", "reset", "runs", "purge"].map((name) => () => interpreter[name]("demo", slip)),
    ...["view", "resume", "events", "watch", "replay"].map((name) => () => run[name](slip)),
    () => createInterpreter(slip),
    () => interpreter.open("demo", { orStart: slip }),
    () => interpreter.open("demo", { orStart: { job: "order" } }),
    () => interpreter.tick(slip),
    () => run.emit({ type: "SET", exit_code: 0 }),
    () => run.respond({ choice: "a" }, slip),
    () => run.decide({ approved: true }, slip),
    () => run.fork(1, "name"),
    () => run.migrate("demo", slip),
  ];
  for (const call of calls) await expect((async () => call())()).rejects.toMatchObject({ code: "bad-option" });
  expect((await interpreter.runs()).map(({ seq }) => seq)).toEqual([1]);
});

test("methods work when they are destructured", async () => {
  const { start, reset, tick } = workspaceWith(LOOP).interpreter();
  const { id, emit, view } = await start("demo");
  await emit({ type: "SET" });
  expect([(await view()).seq, await tick({ skills: ["demo"] }), await reset("demo")]).toEqual([3, [], id]);
});

test("editing what one run gives out changes no other run", async () => {
  const w = workspaceWith(
    `
  A: { transitions: { OPEN: B } }
  B:
    model: { tier: fast }
    on_enter: [{ set_context: { items: [] } }]
    human_gate: { type: choice, options: [Pay] }
    transitions: { PAY: DONE }
  DONE:`,
    "default_context: { tags: [] }",
  );
  const interpreter = w.interpreter();
  async function opened(job) {
    const run = await interpreter.start("demo", { job });
    const { context, model, human_gate } = (await run.emit({ type: "OPEN" })).view;
    return [context.items, context.tags, model, human_gate.options, (await run.question()).options];
  }
  for (const given of await opened("one")) given[0] = "edited";
  expect(await opened("two")).toEqual([[], [], { tier: "fast" }, ["Pay"], ["Pay"]]);
});

test("a handle on a purged run does not reach the next run of that name", async () => {
  const interpreter = workspaceWith(LOOP).interpreter();
  const old = await interpreter.start("demo", { job: "order" });
  await interpreter.purge("demo", { job: "order" });
  const next = await interpreter.start("demo", { job: "order" });
  for (const call of [() => old.emit({ type: "GO" }), old.view, old.archive, old.events])
    await expect(call()).rejects.toMatchObject({ code: "no-run" });
  expect(await next.view()).toMatchObject({ state: "A", seq: 1 });
});

test("each front end words the same advice in its own terms", async () => {
  const w = workspaceWith(LOOP);
  await expect(w.interpreter().open("demo")).rejects.toMatchObject({
    message: "demo has no active run. Start one with `interpreter.start()`, or list them with `interpreter.runs()`.",
    notice: {
      code: "no-run",
      message: "demo has no active run.",
      next: expect.arrayContaining([{ do: "start", skill: "demo" }]),
    },
  });
  expect((await w.rsa("state")).stderr).toContain(
    "Start one with `rsa invoke demo`, or list them with `rsa jobs demo`.",
  );
});
