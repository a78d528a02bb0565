import { compileManifest } from "@rsa/compiler";
import { expect, test } from "vitest";
import { workspaceWith } from "../support/workspace.ts";

const N = "variables:\n  n: { type: integer, initial: 0, max: 2 }";
const emit = (run, type, payload = {}) => run.emit({ type, payload });

test("a transition's assign sees what its guard saw, and is stored between the hooks", async () => {
  const w = workspaceWith(
    `
  A:
    on_exit: [{ assign: { log: "context.log + ' exit'" }, set_context: { note: left } }]
    transitions: { GO: { target: DONE, assign: { seen: "[context.log, context.note, context.goal, state].join()" } } }
  DONE:
    on_enter: [{ assign: { log: "context.log + ' enter ' + context.seen" } }]`,
    `context_keys: [goal]\ndefault_context: { note: here }\nvariables:\n  log: { type: string, initial: start }\n  seen: { type: string, initial: "" }`,
  );
  const run = await w.start();
  const { view } = await emit(run, "GO", { goal: "ship" });
  expect(view.context).toEqual({
    log: "start exit enter start,here,ship,A",
    seen: "start,here,ship,A",
    note: "left",
    goal: "ship",
  });
  expect((await run.replay()).matches).toBe(true);
});

test.each([
  ["payload.a.b", /n gets no value from `payload.a.b`/],
  ["payload.n", /n is missing/],
  ["0 / 0", /n must be of type integer, not null/],
  ["1.5", /n must be a whole number/],
  ["3", /n must be at most 2, not 3/],
])("the value %s refuses the signal as a whole", async (value, reason) => {
  const run = await workspaceWith(
    `\n  A: { transitions: { GO: [{ target: B, assign: { n: "${value}" } }, DONE] } }\n  B:\n  DONE:`,
    N,
  ).start();
  expect(await emit(run, "GO")).toMatchObject({
    refusal_reason: expect.stringMatching(reason),
    view: { state: "A", context: { n: 0 } },
  });
});

test("an action's outcome whose assign fails pauses the run", async () => {
  const action = "{ kind: path_exists, path: ., on_success: OK, on_failure: NO }";
  const run = await workspaceWith(
    `\n  A: { runtime_action: ${action}, transitions: { OK: { target: A, assign: { n: context.n + 1 } }, NO: DONE } }\n  DONE:`,
    N,
  ).start();
  const { context, notices } = await run.view();
  expect([context.n, notices?.[0]]).toEqual([2, expect.stringMatching(/^Paused: .*n must be at most 2/)]);
});

test("a hook that cannot assign at the start is a bad payload, and starts no run", async () => {
  const w = workspaceWith("\n  A: { on_enter: [{ assign: { n: context.start } }] }", N);
  await expect(w.start({ input: { start: 9 } })).rejects.toMatchObject({ code: "bad-payload" });
  expect(await w.interpreter().runs()).toEqual([]);
  expect((await (await w.start({ input: { start: 1 } })).view()).context.n).toBe(1);
});

test.each(["context.n = 1", "delete context.n"])("a guard module that does %s refuses the signal", async (change) => {
  const w = workspaceWith(
    "\n  A: { transitions: { GO: [{ target: B, guardFunction: g.cjs }, DONE] } }\n  B:\n  DONE:",
    N,
    {
      "g.cjs": `module.exports = ({ context }) => { ${change}; return true; };`,
    },
  );
  expect(await emit(await w.start(), "GO")).toMatchObject({
    refusal_reason: expect.stringContaining('"n"'),
    view: { state: "A" },
  });
});

test("a child that `invoke` starts gets only the keys that it takes", async () => {
  const w = workspaceWith("\n  A: { transitions: { GO: { target: DONE, invoke: skills/child } } }\n  DONE:");
  w.write(
    "skills/child/skill.yaml",
    `name: child\ninitial_state: A\ncontext_updates: false\ncontext_keys: [goal]\n${N}\nstates: { A: }`,
  );
  await emit(await w.start({ input: { goal: "ship", n: 2, other: 1 } }), "GO");
  expect((await (await w.interpreter().open("child")).view()).context).toEqual({ goal: "ship", n: 0 });
});

test("beside a require_person gate, no input and no field sets the answer", async () => {
  const w = workspaceWith(
    "\n  A: { transitions: { GO: B } }\n  B: { human_gate: { type: approval, require_person: true }, transitions: { USER_APPROVED: DONE } }\n  DONE:",
    "context_keys: [user_choice]",
  );
  await expect(w.start({ input: { user_choice: "ship" } })).rejects.toMatchObject({ code: "bad-payload" });
  expect((await emit(await w.start(), "GO", { user_choice: "ship" })).refusal_reason).toContain("user_choice");
});

test("the view states each field's rule, and that of a variable which a field is stored in", async () => {
  const found =
    "{ type: array, min: 1, description: What is wrong, items: { type: object, fields: { level: { type: string, enum: [low, high] } } } }";
  const w = workspaceWith(
    `\n  A: { transitions: { GO: { target: DONE, payload_contract: { fields: { found: ${found} } }, assign: { n: payload.count } } } }\n  DONE:`,
    N,
  );
  expect((await (await w.start()).view()).contracts).toEqual([
    'GO {found: array(1..) (What is wrong) of {level: "low"|"high"}, count: integer(..2)} → DONE',
  ]);
});

test.each([
  ["context_keys: [n]", ""],
  ["default_context: { n: 1 }", ""],
  ["", "on_enter: [{ set_context: { n: 1 } }]"],
  ["", "on_enter: [{ assign: { n: [1] } }]"],
  ["  m: { type: integer }", ""],
  ["  m: { type: integer, initial: 0.5 }", ""],
  ["  m: { type: boolean, min: 1, initial: true }", ""],
  ["  m: { type: string, enum: [a, 1], initial: a }", ""],
  ["  user_choice: { type: string, input: true }", ""],
  ["invariants: [{ always: context.other > 1 }]", ""],
  ["invariants: [{ state: A }]", ""],
])("%s%s is an invalid value", (top, state) => {
  const { diagnostics } = compileManifest(`name: demo\ninitial_state: A\n${N}\n${top}\nstates: { A: { ${state} } }`);
  expect(diagnostics.map(({ code }) => code)).toEqual(["invalid-value"]);
});
