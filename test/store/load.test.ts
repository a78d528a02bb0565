// Many callers and long histories. What they cost is counted here, and timed in test/bench.
import { readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openSqliteLedger } from "@rsa/adapters";
import { RsaError } from "@rsa/interpreter";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { workspaceWith } from "../support/workspace.ts";

const COUNTER = "\n  A: { transitions: { SET: { target: A, guard: payload.n >= 0 } } }";
const KEYS = "context_keys: [n]";
const set = (n: number) => ({ type: "SET", payload: { n } });
const upTo = (count: number) => Array.from({ length: count }, (_, index) => index);

async function watchedLedger() {
  const ledger = await openSqliteLedger(":memory:");
  onTestFinished(() => ledger.close());
  const events = vi.spyOn(ledger, "events");
  async function eventsRead(work: () => Promise<unknown>) {
    events.mockClear();
    await work();
    return events.mock.settledResults.flatMap(({ value }) => value).length;
  }
  return { ledger, eventsRead };
}

function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

describe("callers of one run", () => {
  test("in one process work out each commit once, in order, and get their own replies", async () => {
    const { ledger } = await watchedLedger();
    const run = await workspaceWith(COUNTER, KEYS).interpreter({ ledger }).start("demo");
    const append = vi.spyOn(ledger, "append");
    const replies = await Promise.all(upTo(50).map((n) => run.emit(set(n))));
    expect(replies.map(({ view }) => [view.context.n, view.seq])).toEqual(upTo(50).map((n) => [n, 4 + 3 * n]));
    expect(append).toHaveBeenCalledTimes(50);
  });

  test("in two processes lose nothing, and a key applies once", async () => {
    const w = workspaceWith(COUNTER, KEYS);
    const runs = [await w.start(), await w.interpreter().open("demo")];
    await Promise.all(runs.flatMap((run) => upTo(20).map((n) => run.emit(set(n), { idempotencyKey: `k${n}` }))));
    const sent = await runs[0].events({ types: ["SIGNAL_EMITTED"] });
    expect(sent.map(({ payload }) => payload.n).sort((a, b) => a - b)).toEqual(upTo(20));
    expect((await runs[1].replay()).matches).toBe(true);
  });

  test("get the first reply to a key that another stores just after they have read the run", async () => {
    const { ledger } = await watchedLedger();
    const w = workspaceWith(COUNTER, KEYS);
    const [run, other] = [await w.interpreter({ ledger }).start("demo"), await w.interpreter({ ledger }).open("demo")];
    const eventByKey = ledger.eventByKey.bind(ledger);
    let first = {};
    vi.spyOn(ledger, "eventByKey").mockImplementationOnce(async (...args) => {
      first = await other.emit(set(1), { idempotencyKey: "k" });
      return eventByKey(...args);
    });
    expect(await run.emit(set(1), { idempotencyKey: "k" })).toEqual({ ...first, transitioned: true, replayed: true });
  });

  test("do not wait for another's judge or action", async () => {
    const w = workspaceWith(
      `
  A:
    transitions:
      SET: A
      ASK: { target: B, judgment: { type: predicate, criterion: Is it done?, adapter_hint: slow } }
  B:
    runtime_action: { kind: function, name: work, timeout_ms: 60000, on_success: DONE, on_failure: FAILED }
    transitions: { DONE: C, FAILED: A }
  C:`,
      KEYS,
    );
    const [asked, judged, begun, worked] = [gate(), gate(), gate(), gate()];
    const judge = async ({ judgment }) => {
      asked.open();
      await judged.opened;
      return { answers: { [judgment.questions[0].id]: { verdict: true, confidence: 1 } } };
    };
    const work = async () => {
      begun.open();
      await worked.opened;
    };
    const run = await w.interpreter({ adapters: [{ name: "slow", judge }], actions: { work } }).start("demo");
    const slow = run.emit({ type: "ASK" });
    await asked.opened;
    expect((await run.emit(set(1))).transitioned).toBe(true);
    judged.open();
    await begun.opened;
    expect((await run.emit(set(2))).refusal_reason).toContain("running the action");
    worked.open();
    expect((await slow).view).toMatchObject({ state: "C", context: { n: 1 } });
  });

  test("go on after one's error, and together after the ledger's", async () => {
    const { ledger } = await watchedLedger();
    const run = await workspaceWith(COUNTER, KEYS).interpreter({ ledger }).start("demo");
    const [bad, good] = await Promise.allSettled([run.emit({ type: "*" }), run.emit(set(1))]);
    expect([bad.status, good.status]).toEqual(["rejected", "fulfilled"]);

    const allThere = gate();
    let calls = 0;
    const append = vi.spyOn(ledger, "append").mockImplementation(async () => {
      if (++calls === 5) allThere.open();
      if (calls > 1) await allThere.opened;
      throw new RsaError("storage", "No answer.");
    });
    const outcomes = await Promise.allSettled(upTo(5).map((n) => run.emit(set(n))));
    expect(outcomes.map(({ reason }) => reason.code)).toEqual(upTo(5).map(() => "storage"));
    append.mockRestore();
    expect((await run.emit(set(9))).view.context.n).toBe(9);
  });
});

describe("in a long history", () => {
  test.each([true, false])("each old key gives its first reply (kept checkpoints: %s)", async (keeps) => {
    const { ledger, eventsRead } = await watchedLedger();
    if (!keeps) ledger.keptCheckpoint = async () => undefined;
    const run = await workspaceWith(COUNTER, KEYS).interpreter({ ledger }).start("demo");
    const send = (n: number) => run.emit(set(n % 7 === 0 ? -n : n), { idempotencyKey: `k${n}` });
    const replies = [];
    for (const n of upTo(100)) replies.push({ ...(await send(n)), replayed: true });
    const read = [];
    for (const n of upTo(100)) read.push(await eventsRead(async () => expect(await send(n)).toEqual(replies[n])));
    expect(read.at(-1)).toBe(3);
    if (keeps) expect(Math.max(...read)).toBeLessThan(60);
  });

  test("a key's reply holds its action's outcome, whatever came in between", async () => {
    const w = workspaceWith(
      `
  A: { transitions: { GO: B } }
  B:
    runtime_action: { kind: function, name: work, timeout_ms: 60000, on_success: DONE, on_failure: FAILED }
    transitions: { DONE: C, FAILED: A }
  C: { transitions: { SET: C } }`,
      KEYS,
    );
    const { ledger } = await watchedLedger();
    // Another request's events, while the action runs.
    async function work({ skill, runId }) {
      const { token, seq, checkpoint } = await ledger.findRun(skill, runId);
      const [{ status }] = await ledger.findRuns({ skill });
      const [first] = await ledger.events({ skill, runId });
      const events = upTo(40).map((n) => ({ ...first, id: `${n}`, seq: seq + n + 1, type: "PROJECTION_FAILED" }));
      await ledger.append({ skill, runId, token }, seq, { events, checkpoint, status });
    }
    const run = await w.interpreter({ ledger, actions: { work } }).start("demo");
    const go = () => run.emit({ type: "GO" }, { idempotencyKey: "k" });
    const first = await go();
    await run.emit(set(1));
    expect(first.view.state).toBe("C");
    expect(await go()).toEqual({ ...first, replayed: true });
  });

  test("a deliverable reads little of it, and ends as the last of many callers left it", async () => {
    const deliverable = "deliverable_projections: [{ template: n.hbs, output: n.md }]";
    const w = workspaceWith(COUNTER, `${KEYS}\n${deliverable}`, { "n.hbs": "{{n}}" });
    const { ledger, eventsRead } = await watchedLedger();
    const run = await w.interpreter({ ledger }).start("demo");
    const other = await w.interpreter({ ledger }).open("demo");
    for (const n of upTo(40)) await run.emit(set(n));
    expect(await eventsRead(() => run.emit(set(1)))).toBe(4);

    // The first caller is overtaken between its commit and its rendering.
    const append = ledger.append.bind(ledger);
    vi.spyOn(ledger, "append").mockImplementationOnce(async (...args) => {
      const stored = await append(...args);
      await other.emit(set(3));
      return stored;
    });
    expect(await eventsRead(() => run.emit(set(2)))).toBeLessThan(10);
    expect(w.read("n.md")).toBe("3");
  });

  async function sharedRun() {
    const { ledger, eventsRead } = await watchedLedger();
    const [here, there] = [workspaceWith(COUNTER, KEYS), workspaceWith(COUNTER, KEYS)];
    const run = await here.interpreter({ ledger, mirror: true }).start("demo", { job: "x" });
    const other = await there.interpreter({ ledger, mirror: true }).open("demo", { job: "x" });
    for (const n of upTo(40)) await run.emit(set(n));
    await other.view();
    const whole = async () =>
      (await ledger.events({ skill: "demo", runId: "x" })).map((event) => `${JSON.stringify(event)}\n`).join("");
    return { run, other, eventsRead, whole, file: join(here.dir, ".rsa/demo/x.jsonl") };
  }

  test("a mirror takes only what another workspace has added", async () => {
    const { run, other, eventsRead, whole, file } = await sharedRun();
    for (const text of ["", "ü".repeat(9000), "x"]) {
      await other.emit({ type: "SET", payload: { n: 1, text } });
      truncateSync(file, readFileSync(file).length - 5);
      expect(await eventsRead(() => run.emit(set(2)))).toBeLessThan(60);
      expect(readFileSync(file, "utf8")).toBe(await whole());
    }
  });

  test("a mirror that ends in other events is kept, and written anew", async () => {
    const { run, other, whole, file } = await sharedRun();
    const foreign = readFileSync(file, "utf8").replaceAll('"n":39', '"n":93');
    writeFileSync(file, foreign);
    await other.emit(set(1));
    await run.emit(set(2));
    const [old] = readdirSync(join(file, "..")).filter((name) => name.endsWith(".old"));
    expect([readFileSync(file, "utf8"), readFileSync(join(file, "..", old), "utf8")]).toEqual([await whole(), foreign]);
  });
});
