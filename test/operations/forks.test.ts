// A fork does no work by itself that the original may have done.
import { expect, onTestFinished, test, vi } from "vitest";
import { workspaceWith } from "../support/workspace.ts";

const CHARGE = `
    runtime_action: { kind: function, name: charge, timeout_ms: 20000, on_success: PAID, on_failure: FAILED }
    transitions: { PAID: DONE, FAILED: DONE }
  DONE:`;
const CHILD = { "pay/skill.yaml": `name: pay\ninitial_state: B\nstates:\n  B:${CHARGE}\n` };
const CALL =
  "\n    call: { skill: ./pay, on_success: OK, on_failure: BAD }\n    transitions: { OK: DONE, BAD: DONE }\n  DONE:";
const TIMER = `\n    after: { delay: 1h, signal: DUE }\n    transitions: { DUE: C }\n  C:${CHARGE}`;

function shop(states) {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  const charged = [];
  const interpreter = workspaceWith(states, "", CHILD).interpreter({
    actions: { charge: ({ key }) => charged.push(key) },
  });
  const later = () => vi.setSystemTime(Date.now() + 2 * 3_600_000) && interpreter.tick();
  return { interpreter, charged, later };
}
const firstMove = async (run) => (await run.events({ types: ["STATE_TRANSITION"] }))[0].seq;

test.each([
  ["an action", CHARGE],
  ["a call", CALL],
  ["a timer", TIMER],
])("%s that a fork takes over waits for resume", async (_, rest) => {
  const { interpreter, charged, later } = shop(`\n  A: { transitions: { GO: B } }\n  B:${rest}`);
  const run = await interpreter.start("demo");
  await run.emit({ type: "GO" });
  await later();
  const fork = await run.fork(await firstMove(run));
  await later();
  expect(await fork.view({ counted: true })).toMatchObject({ state: "B", notice_data: [{ code: "paused" }] });
  expect((await fork.emit({ type: "PAID" })).transitioned).toBe(false);
  expect(charged).toHaveLength(1);
  expect((await fork.resume()).state).toBe("DONE");
  expect(new Set(charged).size).toBe(2);
  expect(await fork.replay()).toMatchObject({ matches: true });
});

test.each([
  ["an action", CHARGE],
  ["a call", CALL],
])("a person's approval of %s is not copied", async (_, rest) => {
  const gate =
    "human_gate: { type: approval, require_person: true }, transitions: { USER_APPROVED: B, USER_REJECTED: DONE }";
  const { interpreter, charged } = shop(`\n  A: { ${gate} }\n  B:${rest}`);
  const run = await interpreter.start("demo");
  await run.respond({ choice: "yes", approved: true }, { fromPerson: true });
  const fork = await run.fork(await firstMove(run));
  expect([(await fork.resume()).state, charged.length]).toEqual(["A", 1]);
});
