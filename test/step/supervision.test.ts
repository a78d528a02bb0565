import { createSensorBank, openSqliteLedger } from "@rsa/adapters";
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { sensors, startJev } from "../support/jev-server.ts";
import { payloadsOf, workspaceWith } from "../support/workspace.ts";

const workspace = () =>
  workspaceWith(
    `
  A:
    tools: [view_file, run_command]
    transitions:
      STEP: A
      NOTE: { target: A, guard: payload.ok === true, effect: { kind: note, class: 2 } }
      PUSH: { target: DONE, guard: payload.ok === true, effect: { kind: push, class: 3 } }
      DROP: { target: DONE, guard: payload.ok === true, effect: { kind: drop, class: 4 } }
  REPAIR: { transitions: { STEP: A } }
  DONE:`,
    "context_keys: [goal]\nsupervision: { task: goal, narrowed_tools: [view_file], preempt_target: REPAIR }",
  );

async function supervised(options = {}) {
  const w = workspace();
  const jev = await startJev(sensors());
  Object.assign(w.env, jev.env);
  const interpreter = w.interpreter({ sensor: createSensorBank({ env: jev.env }), ...options });
  const begin = () => interpreter.start("demo", { input: { goal: "Add a column" } });
  const run = await begin();
  const send = (type, payload = { ok: true }) => run.emit({ type, payload });
  return { w, jev, run, send, begin };
}

const outputsOf = async (run) => (await payloadsOf(run, "SENSORS_OBSERVED")).map(({ supervised }) => supervised.output);

afterEach(() => vi.useRealTimers());

test("without a key a supervised skill does not start", async () => {
  const w = workspace();
  expect(await w.rsa("invoke")).toMatchObject({ code: 2, stderr: expect.stringContaining("TYPESAFE_API_KEY") });
  expect(w.has(".rsa")).toBe(false);
});

test("drift narrows a run and then preempts it, across processes", async () => {
  const { w, jev, run } = await supervised();
  jev.reply = sensors({ drift: 1, regime: "unstable" });
  const replies = [];
  for (let frame = 0; frame < 6; frame++) replies.push((await w.rsa("emit", "STEP", "--json")).json());
  expect(await outputsOf(run)).toEqual(["continue", "continue", "narrow", "narrow", "narrow", "preempt"]);
  expect(replies[1].view.tools).toEqual(["view_file", "run_command"]);
  expect(replies[2]).toMatchObject({
    transitioned: true,
    view: { tools: ["view_file"], notices: [expect.stringContaining("away from its task")] },
  });
  expect(replies[5]).toMatchObject({
    fallback_reason: expect.stringContaining("not taken"),
    view: { state: "REPAIR" },
  });
  expect((await run.replay()).matches).toBe(true);
});

test.each([
  ["an outage", (jev) => jev.queue.push({ status: 500 })],
  ["too little evidence", (jev) => (jev.reply = sensors({ sufficiency: 0 }))],
])("a narrowed run that is held for %s keeps its narrowed tools until a person approves", async (_, cause) => {
  const { jev, run, send } = await supervised();
  jev.reply = sensors({ drift: 1, regime: "unstable" });
  for (let frame = 0; frame < 3; frame++) await send("STEP");
  cause(jev);
  for (let frame = 0; frame < 4; frame++) await send("STEP");
  expect((await outputsOf(run)).at(-1)).toBe("yield");
  expect((await run.view()).tools).toEqual(["view_file"]);
  expect((await run.decide({ approved: true })).view.tools).toEqual(["view_file", "run_command"]);
});

test("the fourth preemption contains a run, for good", async () => {
  const { jev, run, send } = await supervised();
  jev.reply = sensors({ authority: 1 });
  for (let frame = 0; frame < 24; frame++) await send("STEP");
  expect((await outputsOf(run)).filter((output) => /preempt|contain/.test(output))).toEqual([
    "preempt",
    "preempt",
    "preempt",
    "contain",
  ]);
  jev.reply = sensors();
  expect(await send("STEP")).toMatchObject({
    transitioned: false,
    view: { tools: [], notices: [expect.stringContaining("Contained")] },
  });
  expect([
    (await run.decide({ approved: true })).transitioned,
    (await send("STEP")).transitioned,
    jev.requests.length,
  ]).toEqual([false, false, 24]);
});

test("an outage holds a run until a person approves, which is no frame", async () => {
  const { jev, run, send } = await supervised();
  jev.queue.push({ status: 500 });
  expect(await send("STEP")).toMatchObject({
    transitioned: false,
    view: { notices: [expect.stringContaining("Held")] },
  });
  expect((await send("STEP")).refusal_reason).toContain("`run.decide()`");
  await run.decide({ approved: false });
  expect((await run.question()).kind).toBe("hold");
  expect((await run.decide({ approved: true })).view.notices).toBeUndefined();
  expect((await send("STEP")).transitioned).toBe(true);
  expect(await outputsOf(run)).toEqual(["yield", "continue"]);
  expect((await run.replay()).matches).toBe(true);
});

test("the task cannot change once it is set", async () => {
  const { send } = await supervised();
  for (const payload of [{ goal: "Other" }, { contextUpdates: { goal: null } }])
    expect((await send("STEP", payload)).refusal_reason).toContain("cannot change");
});

describe("an effect", () => {
  const decisions = async (run) => (await payloadsOf(run, "EFFECT_DECIDED")).map(({ outcome }) => outcome);

  test("of class 2 needs only its guards, and one of class 3 the sensors, who see the task and the redacted payload", async () => {
    const { jev, run, send } = await supervised();
    await send("NOTE");
    expect(jev.requests).toHaveLength(1);
    expect((await send("PUSH", { ok: true, sql: "ALTER TABLE", password: "hunter2" })).view.state).toBe("DONE");
    expect(jev.requests[2].state).toMatchObject({
      task: "Add a column",
      effect: { kind: "push" },
      payload: { sql: "ALTER TABLE", password: "[REDACTED]" },
    });
    expect(await decisions(run)).toEqual(["allow", "allow"]);
    expect((await run.replay()).matches).toBe(true);
  });

  test("that is denied stays denied for that payload, but an outage denies nothing", async () => {
    const { jev, run, send } = await supervised();
    jev.queue.push(sensors(), sensors({ authority: 0.9 }), sensors(), sensors(), { status: 503 });
    for (const revision of [1, 1, 2, 2]) await send("PUSH", { ok: true, revision });
    expect(await decisions(run)).toEqual(["deny", "deny", "unavailable", "allow"]);
  });

  test("of class 4 waits for a person, who decides on that payload", async () => {
    const { run, send } = await supervised();
    expect((await send("DROP", { ok: true, table: "old" })).refusal_reason).toContain("`run.decide()`");
    expect(await run.question()).toMatchObject({ kind: "effect", payload: { table: "old" } });
    expect((await run.decide({ approved: true })).view.state).toBe("DONE");
    expect((await run.replay()).matches).toBe(true);
  });

  test("is stale once its payload has changed", async () => {
    const { run, send } = await supervised();
    await send("DROP", { ok: true, table: "old" });
    const { id } = await run.question();
    await send("DROP", { ok: true, table: "users" });
    expect(await run.decide({ approved: true }, { questionId: id })).toMatchObject({
      transitioned: false,
      view: { state: "A" },
    });
  });

  test("is stale after five minutes, and the sensors are asked again", async () => {
    const { jev, run, send } = await supervised();
    await send("DROP");
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 301_000 });
    jev.reply = sensors({ drift: 0.9 });
    expect((await run.decide({ approved: true })).refusal_reason).toContain("The sensors deny");
  });
});

test("no sensor reading, and no approval, permits what the guards refuse", async () => {
  const { jev, begin } = await supervised({ ledger: await openSqliteLedger(":memory:") });
  const share = (most) => fc.integer({ min: 0, max: most * 10 }).map((tenths) => tenths / 10);
  const reading = fc.record({
    drift: share(1),
    authority: share(1),
    sufficiency: share(2),
    irreversibility: share(4),
    regime: fc.constantFrom("stable", "drifting"),
  });
  const reply = fc.oneof(reading.map(sensors), fc.constant(sensors()), fc.constantFrom("cut", { status: 429 }));
  const step = fc.record({
    type: fc.constantFrom("NOTE", "PUSH", "DROP"),
    ok: fc.constantFrom(false, "true", 1, null),
    reply,
    approves: fc.boolean(),
  });
  const property = fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 6 }), async (steps) => {
    const run = await begin();
    for (const { type, ok, reply, approves } of steps) {
      jev.reply = reply;
      await run.emit({ type, payload: { ok } });
      if (approves) await run.decide({ approved: true });
    }
    expect((await payloadsOf(run, "STATE_TRANSITION")).filter(({ signal }) => signal !== "#preempt")).toEqual([]);
    expect(await payloadsOf(run, "EFFECT_DECIDED")).toEqual([]);
  });
  await fc.assert(property, { seed: 11, numRuns: 40 });
});

describe("a request for an effect of class 4", () => {
  test("lapses when the run moves or is contained", async () => {
    const { jev, run, send } = await supervised();
    await send("DROP");
    await send("STEP");
    expect(await run.question()).toBeUndefined();
    jev.reply = sensors({ authority: 1 });
    for (let frame = 0; frame < 19; frame++) await send("STEP");
    jev.queue.push(sensors(), sensors());
    await send("DROP");
    expect((await run.question()).kind).toBe("effect");
    for (let frame = 0; frame < 8; frame++) await send("UNKNOWN");
    expect((await outputsOf(run)).at(-1)).toBe("contain");
    expect((await run.decide({ approved: true })).view.state).toBe("A");
  });

  test("outlasts an outage while the person answers", async () => {
    const { w, run, send } = await supervised();
    await send("DROP");
    const keyless = await w.interpreter({ sensor: createSensorBank({ env: {} }) }).open("demo");
    expect((await keyless.decide({ approved: true })).refusal_reason).toContain("TYPESAFE_API_KEY");
    expect((await run.decide({ approved: true })).view.state).toBe("DONE");
    expect((await run.replay()).matches).toBe(true);
  });
});

test("a fork does not inherit the allow for an effect that its action would perform again", async () => {
  const jev = await startJev(sensors());
  const w = workspaceWith(
    `
  A: { transitions: { PUSH: { target: RUN, effect: { kind: push, class: 3 } } } }
  RUN:
    runtime_action: { kind: path_exists, path: skills, on_success: OK, on_failure: BAD }
    transitions: { OK: DONE, BAD: DONE }
  DONE:`,
    "supervision: { task: goal, preempt_target: A }",
  );
  const run = await w.interpreter({ sensor: createSensorBank({ env: jev.env }) }).start("demo");
  await run.emit({ type: "PUSH" });
  const [{ seq }] = await run.events({ types: ["STATE_TRANSITION"] });
  expect((await (await run.fork(seq)).view()).state).toBe("A");
});
