// Retries, cancellation and deadlines in durable runs, on both databases.
import { setTimeout as sleep } from "node:timers/promises";
import { openPostgresLedger, openSqliteLedger } from "@rsa/adapters";
import { afterAll, afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { startPostgres } from "../support/postgres.ts";
import { isAlive, payloadsOf, workspaceWith } from "../support/workspace.ts";

const postgres = await startPostgres();
afterAll(() => postgres?.stop());
afterEach(() => void vi.useRealTimers());

const HOUR = 3_600_000;
const CHARGE = "kind: function, name: charge, timeout_ms: 60000";
const RETRY = "retry: { attempts: 3, delay: 1h, factor: 2, unless: error.status === 402 }";

const charging = (keys: string, { more = "", cancel = "CANCELLED", task = CHARGE } = {}) => `
  A: { transitions: { GO: CHARGE } }
  CHARGE:
    runtime_action: { ${task}, ${keys}, record_as: payment, on_success: PAID, on_failure: FAILED }
    ${more}
    transitions: { PAID: DONE, FAILED: ABORTED, CANCEL: ${cancel}, NOTE: A, LATE: CANCELLED, REMIND: A }
  CANCELLED:
  DONE:
  ABORTED:`;

const refunding = (task = CHARGE) => `${charging("cancel_on: [CANCEL]", { cancel: "REFUND", task })}
  REFUND:
    runtime_action: { kind: function, name: refund, timeout_ms: 9000, on_success: BACK, on_failure: KEPT }
    transitions: { BACK: CANCELLED, KEPT: ABORTED }`;

function letPass(ms: number) {
  const now = Date.now() + ms;
  vi.useFakeTimers({ toFake: ["Date"], now, shouldAdvanceTime: true });
}

const failing = (fields = { status: 503 }) =>
  vi.fn(() => Promise.reject(Object.assign(new Error("It is down."), fields)));

/** A function that ends when the test says so. With `heeds` it also ends when it is told to stop. */
function held(heeds: boolean) {
  const calls = [];
  const charge = (call) =>
    new Promise((end, reject) => {
      calls.push({ ...call, end });
      if (heeds) call.signal.addEventListener("abort", () => reject(call.signal.reason));
    });
  return { calls, charge, begun: (count = 1) => vi.waitUntil(() => calls[count - 1], 20_000) };
}

const actionEvents = async (run) =>
  (await run.events()).flatMap(({ type }) => /^RUNTIME_ACTION_(.*)/.exec(type)?.[1] ?? []);

describe.each(["SQLite", ...(postgres ? ["PostgreSQL"] : [])])("on %s", (database) => {
  /** Two interpreters with a ledger object each, as two processes would have. */
  async function fleet(states: string, actions, top = "", input = {}) {
    const w = workspaceWith(states, top);
    const url = database === "SQLite" ? undefined : await postgres.createDatabase();
    async function server() {
      const ledger = await (url ? openPostgresLedger(url) : openSqliteLedger(`${w.dir}/ledger.db`));
      onTestFinished(() => ledger.close());
      return w.interpreter({ ledger, actions });
    }
    const [one, other] = [await server(), await server()];
    const run = await one.start("demo", { job: "one", input });
    return { w, one, other, run, elsewhere: await other.open("demo", { job: "one" }) };
  }

  test("attempts share a key, and the waits grow and hold no process", async () => {
    const charge = failing();
    const { run, other } = await fleet(charging(RETRY), { charge });
    const { view } = await run.emit({ type: "GO" });
    expect(view).toMatchObject({
      state: "CHARGE",
      contracts: [],
      retry: { attempt: 2, attempts: 3, error: "It is down." },
    });
    expect(await other.runs("demo", { waiting: "timer" })).toHaveLength(1);
    expect(await run.emit({ type: "NOTE" })).toMatchObject({ outcome: "refused", refusal_reason: /tried again at/ });

    const counts = [];
    for (const hours of [0.9, 0.2, 1.8, 0.3]) {
      letPass(hours * HOUR);
      await other.tick();
      counts.push(charge.mock.calls.length);
    }
    expect(counts).toEqual([1, 2, 2, 3]);
    expect(new Set(charge.mock.calls.map(([{ key }]) => key)).size).toBe(1);
    expect(await run.view()).toMatchObject({
      state: "ABORTED",
      context: { payment: { error: "It is down.", error_status: 503 } },
    });
    expect(await actionEvents(run)).toEqual(["STARTED", "RETRYING", "STARTED", "RETRYING", "STARTED", "COMPLETED"]);
    expect((await run.replay()).matches).toBe(true);
  });

  test("a signal from another process aborts the action, and only that signal is listed", async () => {
    const { charge, begun } = held(true);
    const { run, elsewhere } = await fleet(charging("cancel_on: [CANCEL]"), { charge });
    const going = run.emit({ type: "GO" });
    const { signal } = await begun();
    expect((await elsewhere.view({ schemas: true })).signals.map(({ name }) => name)).toEqual(["CANCEL"]);
    expect(await elsewhere.emit({ type: "CANCEL" })).toMatchObject({ outcome: "moved", view: { state: "CANCELLED" } });
    expect([(await going).view.state, signal.aborted]).toEqual(["CANCELLED", true]);
    expect(await actionEvents(run)).toEqual(["STARTED", "CANCELLED", "STOPPED"]);
    expect((await run.replay()).matches).toBe(true);
  });

  test("a charge that goes through all the same is on the record before the refund starts", async () => {
    const { charge, begun } = held(false);
    const refund = vi.fn();
    const { run, elsewhere } = await fleet(refunding(), { charge, refund });
    const going = run.emit({ type: "GO" });
    const { signal, end } = await begun();
    const cancelling = elsewhere.emit({ type: "CANCEL" });
    await vi.waitUntil(() => signal.aborted, 20_000);
    expect(refund).not.toHaveBeenCalled();
    end({ id: "ch_1" });
    expect((await going).view.notices).toEqual([expect.stringMatching("succeeded all the same")]);
    expect([(await cancelling).view.state, refund.mock.calls.length]).toEqual(["CANCELLED", 1]);
    expect(await payloadsOf(run, "RUNTIME_ACTION_STOPPED")).toMatchObject([
      { result: { outcome: "success", value: { id: "ch_1" } } },
    ]);
    expect((await run.replay()).matches).toBe(true);
  });

  test("a refund does not overtake a charge whose request was aborted", async () => {
    const { charge, begun } = held(false);
    const refund = vi.fn();
    const { run, one, other } = await fleet(refunding(), { charge, refund });
    const request = new AbortController();
    const going = run.emit({ type: "GO" }, { signal: request.signal });
    const { end } = await begun();
    request.abort();
    await going;
    await run.emit({ type: "CANCEL" }, { wait: false });
    await one.tick();
    await other.tick();
    expect([(await run.view()).state, refund.mock.calls.length]).toEqual(["REFUND", 0]);
    end({ id: "ch_1" });
    await vi.waitUntil(async () => (await run.view()).state === "CANCELLED", 20_000);
    expect(await payloadsOf(run, "RUNTIME_ACTION_STOPPED")).toContainEqual(
      expect.objectContaining({ result: expect.objectContaining({ value: { id: "ch_1" } }) }),
    );
    expect([refund.mock.calls.length, (await run.replay()).matches]).toEqual([1, true]);
  });

  test("a call that never ends, of a closed interpreter, holds a refund up only until its timeout", async () => {
    const { charge, begun } = held(false);
    const task = "kind: function, name: charge, timeout_ms: 400";
    const { run, one, elsewhere } = await fleet(refunding(task), { charge, refund: () => {} });
    await run.emit({ type: "GO" }, { wait: false });
    await begun();
    await one.close({ graceMs: 0 });
    await elsewhere.emit({ type: "CANCEL" });
    expect((await elsewhere.view()).done).toBe(true);
  });

  test("a process that never ticks uses up the attempts behind its own call that never ends", async () => {
    const { charge, calls } = held(false);
    const task = "kind: function, name: charge, timeout_ms: 50";
    const { run, elsewhere } = await fleet(charging("retry: { attempts: 2, delay: 1h }", { task }), { charge });
    await run.emit({ type: "GO" });
    letPass(2 * HOUR);
    expect([(await elsewhere.resume()).state, calls.length]).toEqual(["ABORTED", 1]);
    expect((await run.replay()).matches).toBe(true);
  });

  test("no process calls again while a call that timed out is at work, and its late success is on the record", async () => {
    const { charge, begun, calls } = held(false);
    const task = "kind: function, name: charge, timeout_ms: 50";
    const { run, one, other } = await fleet(charging(RETRY, { task }), { charge });
    expect((await run.emit({ type: "GO" })).view.retry).toMatchObject({ attempt: 2 });
    letPass(HOUR);
    expect(await other.tick()).toEqual([]);
    await one.tick();
    expect([(await run.view()).retry.attempt, calls.length]).toEqual([3, 1]);
    calls[0].end({ id: "ch_1" });
    await vi.waitFor(async () =>
      expect(await payloadsOf(run, "RUNTIME_ACTION_STOPPED")).toMatchObject([{ result: { value: { id: "ch_1" } } }]),
    );
    letPass(2 * HOUR);
    const ticking = vi.waitUntil(async () => (await other.tick()).length > 0, 20_000);
    expect((await begun(2)).key).toBe(calls[0].key);
    await ticking;
    expect((await run.replay()).matches).toBe(true);
  });

  test("a call that outlasts its interpreter keeps other processes from calling again", async () => {
    const { charge, begun, calls } = held(false);
    const { run, one, other } = await fleet(charging(RETRY), { charge });
    await run.emit({ type: "GO" }, { wait: false });
    const { end } = await begun();
    await one.close({ graceMs: 0 });
    expect([await other.tick(), calls.length]).toEqual([[], 1]);
    end(Promise.reject(new Error("It is down.")));
    const ticking = vi.waitUntil(async () => (await other.tick()).length > 0, 20_000);
    (await begun(2)).end();
    await ticking;
  });

  test("a cancelled call that outlasts its interpreter is recorded as unknown", async () => {
    const { charge, begun } = held(false);
    const { run, one, other, elsewhere } = await fleet(charging("cancel_on: [CANCEL]"), { charge });
    await run.emit({ type: "GO" }, { wait: false });
    await begun();
    await elsewhere.emit({ type: "CANCEL" });
    await one.close({ graceMs: 0 });
    await other.tick();
    expect(await actionEvents(elsewhere)).toEqual(["STARTED", "CANCELLED", "STOPPED"]);
    expect(await payloadsOf(elsewhere, "RUNTIME_ACTION_STOPPED")).toMatchObject([{ result: { outcome: "unknown" } }]);
    expect([await other.tick(), (await elsewhere.replay()).matches]).toEqual([[], true]);
  });

  test("archiving from another process waits for the action's end, and a resumption keeps the key", async () => {
    const { charge, begun } = held(true);
    const { run, elsewhere } = await fleet(charging(RETRY), { charge });
    const going = run.emit({ type: "GO" });
    const { key } = await begun();
    await elsewhere.archive();
    expect(await actionEvents(run)).toEqual(["STARTED", "CANCELLED", "STOPPED"]);
    await going;
    await run.activate();
    const resumed = run.resume();
    const again = await begun(2);
    again.end();
    expect([again.key, (await resumed).state, (await run.replay()).matches]).toEqual([key, "DONE", true]);
  });

  test("a deadline in `cancel_on` aborts the action, past an earlier timer that has to wait", async () => {
    const { charge, begun } = held(true);
    const more = "after: [{ delay: 1ms, signal: REMIND }, { at: context.until, signal: LATE }]";
    const top = "variables: { until: { type: number, input: true } }";
    const { run } = await fleet(charging("cancel_on: [LATE]", { more }), { charge }, top, { until: Date.now() + HOUR });
    const going = run.emit({ type: "GO" });
    const { signal } = await begun();
    letPass(HOUR);
    expect(await going).toMatchObject({ timers_fired: ["LATE"], view: { state: "CANCELLED" } });
    expect([signal.aborted, (await run.replay()).matches]).toEqual([true, true]);
  });
});

async function started(states: string, actions = {}, top = "", input = {}) {
  const w = workspaceWith(states, top);
  const interpreter = w.interpreter({ actions });
  const edit = (from: string, to: string) =>
    w.write("skills/demo/skill.yaml", w.read("skills/demo/skill.yaml").replace(from, to));
  return { w, interpreter, edit, run: await interpreter.start("demo", { input }) };
}

test.each([
  ["error.name === 'CardError'", Object.assign(new Error("no"), { name: "CardError" }), 1],
  ["error.code === 'declined' && error.message === 'no'", { message: "no", code: "declined" }, 1],
  ["error.name === 'Error' && error.message === 'no'", "no", 1],
  ["error.code.startsWith('card')", new Error("no"), 60],
])("`unless: %s` is held against what was thrown", async (unless, thrown, attempts) => {
  const charge = vi.fn(() => Promise.reject(thrown));
  const { run } = await started(charging(`retry: { attempts: 60, delay: 0ms, unless: "${unless}" }`), { charge });
  expect([(await run.emit({ type: "GO" })).view.state, charge.mock.calls.length]).toEqual(["ABORTED", attempts]);
});

test("a command is tried again under one key, and its exit code is the error's code", async () => {
  const task = `kind: command, command: sh, args: [-c, 'echo $RSA_ACTION_KEY >>keys; exit $(wc -l <keys)'], timeout_ms: 9000`;
  const { w, run } = await started(charging("retry: { attempts: 9, delay: 0ms, unless: error.code === 3 }", { task }));
  expect((await run.emit({ type: "GO" })).view.state).toBe("ABORTED");
  const keys = w.read("keys").trim().split("\n");
  expect([keys.length, new Set(keys).size]).toEqual([3, 1]);
});

test("a command is killed by a signal from the command line", async () => {
  const task = `kind: command, command: sh, args: [-c, 'echo $$ >pid.new; mv pid.new pid; sleep 60'], timeout_ms: 90000`;
  const { w, run } = await started(charging("cancel_on: [CANCEL]", { task }));
  const going = run.emit({ type: "GO" });
  await vi.waitUntil(() => w.has("pid"), 20_000);
  expect((await w.rsa("emit", "CANCEL", "--json")).json()).toMatchObject({ outcome: "moved" });
  await going;
  expect([isAlive(Number(w.read("pid"))), await actionEvents(run)]).toEqual([
    false,
    ["STARTED", "CANCELLED", "STOPPED"],
  ]);
});

test("an attempt that ignores its timeout ends before the next begins", async () => {
  const order = [];
  const charge = async () => {
    order.push("begins");
    if (order.length === 1) await sleep(450);
    order.push("ends");
  };
  const task = "kind: function, name: charge, timeout_ms: 300";
  const { run } = await started(charging("retry: { attempts: 2, delay: 0ms }", { task }), { charge });
  await run.emit({ type: "GO" });
  expect(order).toEqual(["begins", "ends", "begins", "ends"]);
});

test("an action that a passed deadline cancels is recorded as never begun", async () => {
  const more = "after: { at: context.until, signal: LATE }";
  const top = "variables: { until: { type: number, initial: 0 } }";
  const { run } = await started(charging("cancel_on: [LATE]", { more }), { charge: failing() }, top);
  await run.emit({ type: "GO" });
  expect(await payloadsOf(run, "RUNTIME_ACTION_STOPPED")).toMatchObject([
    { result: { outcome: "failure", error: expect.stringMatching("before it began") } },
  ]);
});

test("a cancelled attempt whose process was killed is recorded as unknown, by a tick", async () => {
  const task = `kind: command, command: sh, args: [-c, 'echo $$ >pid; sleep 60'], timeout_ms: 90000`;
  const { w, run, interpreter } = await started(charging("cancel_on: [CANCEL]", { task }));
  const { child, ended } = w.spawnRsa("emit", "GO");
  await vi.waitUntil(() => w.has("pid"), 20_000);
  child.kill("SIGSTOP");
  await run.emit({ type: "CANCEL" });
  expect(await interpreter.tick()).toEqual([]);
  child.kill("SIGKILL");
  await ended;
  await vi.waitUntil(async () => (await interpreter.tick()).length > 0, 20_000);
  expect(await payloadsOf(run, "RUNTIME_ACTION_STOPPED")).toMatchObject([{ result: { outcome: "unknown" } }]);
});

test("a value that breaks `returns` fails the action, which is not tried again", async () => {
  const charge = vi.fn(() => ({ id: 7 }));
  const { run } = await started(charging(`${RETRY}, returns: { type: object, fields: { id: { type: string } } }`), {
    charge,
  });
  const { view } = await run.emit({ type: "GO" });
  expect([view.state, charge.mock.calls.length]).toEqual(["ABORTED", 1]);
  expect(view.context.payment.error).toMatch("value.id must be of type string, not number");
});

test("a refused cancellation leaves the action running, and does not wait for it", async () => {
  const { charge, begun, calls } = held(true);
  const { run } = await started(
    charging("cancel_on: [CANCEL]", { cancel: "{ target: CANCELLED, guard: payload.sure }" }),
    { charge },
  );
  const { view } = await run.emit({ type: "GO" }, { wait: false, schemas: true });
  expect([view.state, view.signals.map(({ name }) => name)]).toEqual(["CHARGE", ["CANCEL"]]);
  const { signal, end } = await begun();
  expect(await run.emit({ type: "CANCEL" })).toMatchObject({ outcome: "refused", refusal_reason: /payload.sure/ });
  end();
  await vi.waitUntil(async () => (await run.view()).state === "DONE", 20_000);
  expect([calls.length, signal.aborted, (await run.replay()).matches]).toEqual([1, false, true]);
});

test("a cancellation does not first run an attempt that is overdue", async () => {
  const charge = failing();
  const { run } = await started(charging(`${RETRY}, cancel_on: [CANCEL]`), { charge });
  await run.emit({ type: "GO" });
  letPass(2 * HOUR);
  expect([(await run.emit({ type: "CANCEL" })).view.state, charge.mock.calls.length]).toEqual(["CANCELLED", 1]);
});

test("a fork's pending retry waits for `resume`, and an approved one is not inherited", async () => {
  const charge = failing();
  const { run, interpreter, edit } = await started(charging(RETRY), { charge });
  const fork = await run.fork((await run.emit({ type: "GO" })).view.seq, { job: "fork" });
  await run.archive();
  letPass(2 * HOUR);
  await interpreter.tick();
  expect(charge).toHaveBeenCalledTimes(1);
  expect((await fork.resume()).retry.attempt).toBe(3);

  edit("A: { ", "A: { human_gate: { type: approval, require_person: true }, ");
  const gated = await interpreter.start("demo");
  const { view } = await gated.respond({ choice: "GO" }, { fromPerson: true });
  expect([view.retry.attempt, (await (await gated.fork(view.seq)).view()).state]).toEqual([2, "A"]);
});

test("a run that waits to retry migrates with its key, unless the action is another", async () => {
  const charge = failing();
  const { run, interpreter, edit } = await started(charging(RETRY), { charge, other: () => {} });
  await run.emit({ type: "GO" });
  edit("name: charge", "name: other");
  await expect(run.migrate("demo")).rejects.toMatchObject({ code: "cannot-migrate" });
  edit("name: other", "name: charge");
  edit("attempts: 3", "attempts: 1");
  expect(await run.replay({ against: "demo" })).toMatchObject({ difference: { recorded: "tries the action again" } });
  await run.migrate("demo");
  letPass(2 * HOUR);
  await interpreter.tick();
  const [[first], [second]] = charge.mock.calls;
  expect([second.key, (await run.view()).state, (await run.replay()).matches]).toEqual([first.key, "ABORTED", true]);
});

test("a reply says by one field what became of the signal", async () => {
  const judgment =
    "{ type: predicate, criterion: Fine?, script: payload.ok, adapter_hint: script, fallback_target: B }";
  const { run } = await started(`
  A: { transitions: { GO: { target: DONE, judgment: ${judgment} } } }
  B: { transitions: { BACK: A } }
  DONE:`);
  const outcomes = [];
  for (const type of ["BACK", "GO", "BACK"]) outcomes.push((await run.emit({ type, payload: { ok: false } })).outcome);
  expect(outcomes).toEqual(["refused", "fell_back", "moved"]);
});

describe("a deadline from the context", () => {
  const OFFER = `
  A: { transitions: { OFFER: OPEN } }
  OPEN:
    after: { at: context.until, signal: EXPIRED }
    transitions: { ACCEPT: DONE, EXPIRED: ABORTED }
  DONE:
  ABORTED:`;
  const offering = () => started(OFFER, {}, "context_keys: [until, other]");

  test.each([
    ["2999-01-01T02:00:00+02:00", "2999-01-01T00:00:00.000Z"],
    ["2999-01-01T00:00Z", "2999-01-01T00:00:00.000Z"],
    [Date.UTC(2999, 0), "2999-01-01T00:00:00.000Z"],
  ])("is due at %s", async (until, due) => {
    const { view } = await (await offering()).run.emit({ type: "OFFER", payload: { until } });
    expect(view.timers).toEqual([{ signal: "EXPIRED", due }]);
  });

  test.each([
    undefined,
    null,
    "2999-01-01",
    "2999-01-01T00:00:00",
    "2999-02-30T00:00:00Z",
    "soon",
    "1900000000000",
    -1,
    1e18,
    true,
  ])("refuses the move for %s", async (until) => {
    const reply = await (await offering()).run.emit({ type: "OFFER", payload: { until } });
    expect([reply.view.state, reply.view.context]).toEqual(["A", {}]);
    expect(reply.refusal_reason).toMatch(
      /OPEN takes its deadline from `context.until`, which is .* ISO time with a zone/,
    );
  });

  test("is read anew by a migration that edits it, and a replay holds the edit against the history", async () => {
    const { run, edit } = await offering();
    await run.emit({ type: "OFFER", payload: { until: "2999-01-01T00:00:00Z", other: 1 } });
    letPass(1000);
    await run.emit({ type: "UNKNOWN" });
    edit("context.until", "context.none");
    await expect(run.migrate("demo")).rejects.toThrow("is no time");
    edit("context.none", "context.other");
    expect((await run.replay({ against: "demo" })).difference.replayed).toMatch("fires EXPIRED first");
    await run.migrate("demo");
    expect([(await run.resume()).state, (await run.replay()).matches]).toEqual(["ABORTED", true]);
  });
});
