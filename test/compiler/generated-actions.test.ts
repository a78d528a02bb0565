// What a machine in memory does for itself, whatever actor performs its actions.
import { setImmediate as immediate } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { createActor, fromPromise, SimulatedClock, toPromise } from "xstate";
import { whyRefused } from "../../compiler/src/refusals/index.ts";
import { loadPrinted, modelOf } from "../support/printed.ts";

const CHARGE = "kind: function, name: charge, timeout_ms: 1000";

const charging = (keys: string, cancel = "CANCELLED") =>
  loadPrinted(
    modelOf(
      `name: demo
initial_state: CHARGE
states:
  CHARGE:
    runtime_action: { ${keys}, record_as: payment, on_success: PAID, on_failure: FAILED }
    transitions: { PAID: DONE, FAILED: ABORTED, CANCEL: ${cancel} }
  CANCELLED:
  DONE:
  ABORTED:`,
      { "sure.js": "" },
    ),
  );

/** A running machine whose actors end when the test says so. */
function running(machine) {
  const asked = { guardModule: [], runtimeAction: [] };
  const waiting = (name) =>
    fromPromise(({ input, signal }) => new Promise((end) => asked[name].push({ input, signal, end })));
  const clock = new SimulatedClock();
  const actors = { guardModule: waiting("guardModule"), runtimeAction: waiting("runtimeAction") };
  const actor = createActor(machine.provide({ actors }), { clock }).start();
  const end = (name, output) => immediate(asked[name].at(-1).end(output));
  return { actor, clock, end, attempts: asked.runtimeAction };
}

test.each([CHARGE, "kind: command, command: npm, timeout_ms: 1000"])(
  "`%s` times out, and the machine ends",
  async (task) => {
    const { actor, clock, attempts } = running(charging(task).machine);
    clock.increment(1000);
    expect(await toPromise(actor)).toMatchObject({ payment: { outcome: "failure", error_name: "TimeoutError" } });
    expect([actor.getSnapshot().value, attempts[0].signal.aborted]).toEqual(["ABORTED", true]);
  },
);

test("a wait beyond setTimeout's range is waited out, and the key stays", async () => {
  const { clock, end, attempts } = running(charging(`${CHARGE}, retry: { attempts: 2, delay: 30d }`).machine);
  await end("runtimeAction", { outcome: "failure" });
  clock.increment(2 ** 31 - 1);
  expect(attempts).toHaveLength(1);
  clock.increment(30 * 86_400_000 - (2 ** 31 - 1));
  expect(attempts.map(({ input }) => input)).toEqual([attempts[0].input, attempts[0].input]);
  expect(attempts[0].input).toMatchObject({ key: expect.stringMatching(/^\w{32}$/), context: {} });
});

test.each([
  [false, "DONE", 1],
  [true, { CHARGE: { running: "idle" } }, 2],
])(
  "an outcome that comes during a cancellation's gate counts only if that refuses (%s)",
  async (passed, value, count) => {
    const { actor, end, attempts } = running(
      charging(`${CHARGE}, cancel_on: [CANCEL]`, "{ target: CHARGE, guardFunction: sure.js }").machine,
    );
    actor.send({ type: "CANCEL" });
    expect(attempts[0].signal.aborted).toBe(false);
    await end("runtimeAction", { outcome: "success" });
    await end("guardModule", { passed });
    expect([actor.getSnapshot().value, attempts.length]).toEqual([value, count]);
  },
);

test("`whyRefused` knows which signals a running action takes", () => {
  const { machine, skill } = charging(`${CHARGE}, cancel_on: [CANCEL]`, "{ target: CANCELLED, guard: payload.sure }");
  const why = (event) => whyRefused(skill, running(machine).actor.getSnapshot(), event);
  expect(why({ type: "CANCEL", payload: { sure: true } })).toBeUndefined();
  expect(why({ type: "CANCEL" })).toMatch("payload.sure");
  expect(why({ type: "OTHER" })).toMatch("waiting for an actor");
});

test("a missing actor, function or performer ends the machine with an error that names it", async () => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  const ending = (machine) => toPromise(createActor(machine).start());
  const { machine, actionActor } = charging(CHARGE);
  await expect(ending(machine)).rejects.toThrow('Provide "runtimeAction"');
  await expect(ending(charging("kind: path_exists, path: x").machine)).rejects.toThrow('Provide "runtimeAction"');
  await expect(ending(machine.provide({ actors: { runtimeAction: actionActor({}) } }))).rejects.toThrow('"charge"');
  const actors = { runtimeAction: actionActor({}) };
  await expect(ending(charging("kind: path_exists, path: x").machine.provide({ actors }))).rejects.toThrow(
    '"otherwise"',
  );
});

test("`actionActor` also evaluates expressions, and hands other kinds to `otherwise`", async () => {
  const step = (task, next) =>
    `{ runtime_action: { ${task}, on_success: OK, on_failure: BAD }, transitions: { OK: ${next}, BAD: ABORTED } }`;
  const { machine, actionActor } = loadPrinted(
    modelOf(`name: demo
initial_state: A
states:
  A: ${step(`${CHARGE}, record_as: payment`, "B")}
  B: ${step("kind: expression, expression: context.payment.value === 'demo'", "C")}
  C: ${step("kind: path_exists, path: x", "DONE")}
  DONE:
  ABORTED:`),
  );
  const otherwise = ({ task }) => ({ kind: task.kind, outcome: "success" });
  const actor = createActor(
    machine.provide({ actors: { runtimeAction: actionActor({ charge: ({ skill }) => skill }, { otherwise }) } }),
  );
  await toPromise(actor.start());
  expect(actor.getSnapshot().value).toBe("DONE");
});

test("a machine ends in a nested state too, with no exit hook run, but not while it takes a signal", async () => {
  const { machine } = loadPrinted(
    modelOf(`name: demo
initial_state: ERROR
states:
  ERROR: { transitions: { AGAIN: WORK } }
  WORK:
    initial_substate: LAST
    on_exit: [{ set_context: { left: true } }]
    substates: { LAST: { on_enter: [{ set_context: { entered: true } }] } }`),
  );
  const actor = createActor(machine).start();
  expect([actor.getSnapshot().status, actor.getSnapshot().hasTag("finished")]).toEqual(["active", true]);
  actor.send({ type: "AGAIN" });
  expect([await toPromise(actor), actor.getSnapshot().context]).toEqual([{ entered: true }, { entered: true }]);
  expect(actor.getSnapshot().matches("WORK.LAST")).toBe(true);
});

test.each([
  [{ id: 7 }, "value.id must be string"],
  [{ id: "ch_1", card: { last: 1 } }, "value.card.last must be string(4..4)"],
  [null, "value must be object"],
])("a value that breaks `returns` is named: %j", async (value, fault) => {
  const card = "{ type: object, required: false, fields: { last: { type: string, min: 4, max: 4 } } }";
  const { machine, actionActor } = charging(
    `${CHARGE}, returns: { type: object, fields: { card: ${card}, id: { type: string } } }`,
  );
  const actor = createActor(machine.provide({ actors: { runtimeAction: actionActor({ charge: () => value }) } }));
  expect((await toPromise(actor.start())).payment.error).toBe(
    `charge returned a value that breaks its rule: ${fault}.`,
  );
});

test("a function waits for a cancelled call of its own machine, and of no other", async () => {
  const { machine, actionActor } = charging(`${CHARGE}, cancel_on: [CANCEL]`, "CHARGE");
  const ends = [];
  const runtimeAction = actionActor({ charge: () => new Promise((end) => ends.push(end)) });
  const [actor] = [1, 2].map(() => createActor(machine.provide({ actors: { runtimeAction } })).start());
  await immediate(actor.send({ type: "CANCEL" }));
  expect(ends).toHaveLength(2);
  await immediate(ends[0]());
  expect(ends).toHaveLength(3);
  for (const end of ends) end();
});
