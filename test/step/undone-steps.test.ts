// Steps that are refused after gates have answered, and steps under a clock that runs backwards.
import { expect, onTestFinished, test, vi } from "vitest";
import { payloadsOf, workspaceWith } from "../support/workspace.ts";

const RUNAWAY = `
  B: { on_enter: [{ emit_signal: PING }], transitions: { PING: C } }
  C: { on_enter: [{ emit_signal: PONG }], transitions: { PONG: B, END: DONE } }
  DONE:`;
const judge = {
  name: "jev",
  isConfigured: () => true,
  judge: async () => ({ answers: { verdict: { verdict: true, confidence: 1 } } }),
};

test.each([
  ["a guard module", "guardFunction: yes.cjs"],
  ["a judge", "judgment: { type: predicate, criterion: Is it done? }"],
])("a runaway chain of hooks after %s said yes leaves a history that replays", async (_, gate) => {
  const w = workspaceWith(`\n  A: { transitions: { GO: { target: B, ${gate} } } }${RUNAWAY}`, "", {
    "yes.cjs": "module.exports = () => true;",
  });
  const run = await w.interpreter({ adapters: [judge] }).start("demo");
  expect((await run.emit({ type: "GO" })).refusal_reason).toMatch(/^Hooks emitted more than 50[^`]*$/);
  expect(await payloadsOf(run, "GUARD_EVALUATED")).toMatchObject([{ passed: true }]);
  expect(await run.replay()).toMatchObject({ matches: true });
});

test("a guard module's event has the id of the stored signal", async () => {
  const module = "module.exports = ({ event }) => ({ passed: false, reason: event.id });";
  const run = await workspaceWith("\n  A: { transitions: { GO: { target: B, guardFunction: id.cjs } } }\n  B:", "", {
    "id.cjs": module,
  }).start();
  const { refusal_reason } = await run.emit({ type: "GO" });
  expect(refusal_reason).toContain((await run.events({ types: ["SIGNAL_EMITTED"] }))[0].id);
});

test("a timer that cannot be due before an outer one is not, when the clock is set back", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.parse("2030-01-01T12:00:00Z") });
  onTestFinished(() => vi.useRealTimers());
  const run = await workspaceWith(`
  A:
    after: { delay: 1h, signal: OUTER }
    transitions: { OUTER: DONE }
    initial_substate: X
    substates:
      X: { transitions: { GO: Y } }
      Y: { after: [{ delay: 1m, signal: SOON }, { delay: 2h, signal: LATE }], transitions: { SOON: Y, LATE: DONE } }
  DONE:`).start();
  vi.setSystemTime(Date.parse("2030-01-01T09:00:00Z"));
  expect((await run.emit({ type: "GO" })).view.timers).toEqual([
    { signal: "SOON", due: "2030-01-01T09:01:00.000Z" },
    { signal: "OUTER", due: "2030-01-01T13:00:00.000Z" },
    { signal: "LATE", due: "2030-01-01T13:00:00.000Z" },
  ]);
});
