import { compileManifest } from "@rsa/compiler";
import { expect, test, vi } from "vitest";
import { payloadsOf, workspaceWith } from "../support/workspace.ts";

const statesWith = (timeoutMs = 60_000) => `
  A:
    transitions: { GO: PAY }
  PAY:
    runtime_action: { kind: function, name: charge, timeout_ms: ${timeoutMs}, record_as: paid, on_success: OK, on_failure: NO }
    transitions:
      OK: [{ target: DONE, guard: payload.runtime_result.value?.id === "ch_1" }, { target: A }]
      NO: A
  DONE:`;
const TOP = "default_context: { order: { cents: 500 } }";

async function paidBy(charge, timeoutMs?: number) {
  const run = await workspaceWith(statesWith(timeoutMs), TOP)
    .interpreter({ actions: { charge } })
    .start("demo", { job: "o1" });
  return { run, view: (await run.emit({ type: "GO" })).view };
}

test("a function gets a copy of the context and the move's key, and its value is the result's", async () => {
  const charge = vi.fn(async ({ context }) => ({ id: "ch_1", cents: context.order.cents++, at: new Date(0) }));
  const { run, view } = await paidBy(charge);
  const [move] = await run.events({ types: ["STATE_TRANSITION"] });
  expect(charge.mock.calls[0][0]).toMatchObject({
    skill: "demo",
    runId: "o1",
    key: move.id,
    signal: { aborted: false },
  });
  const value = { id: "ch_1", cents: 500, at: "1970-01-01T00:00:00.000Z" };
  expect(view).toMatchObject({
    state: "DONE",
    context: { order: { cents: 500 }, paid: { kind: "function", outcome: "success", value } },
  });
  expect((await run.replay()).matches).toBe(true);
  expect(charge).toHaveBeenCalledOnce();
});

test("a throw is a failure, redacted, and the next move has another key", async () => {
  const charge = vi.fn(() => {
    throw new Error("Declined for api_key=abcdef123456");
  });
  const { run, view } = await paidBy(charge);
  expect(view).toMatchObject({
    state: "A",
    context: { paid: { outcome: "failure", error: "Declined for api_key=[REDACTED]" } },
  });
  await run.emit({ type: "GO" });
  expect(new Set(charge.mock.calls.map(([{ key }]) => key)).size).toBe(2);
});

test("one that is late is told to stop, and not waited for", async () => {
  const charge = vi.fn(() => new Promise(() => {}));
  const { view } = await paidBy(charge, 10);
  expect(view.context.paid).toMatchObject({ outcome: "failure", error: expect.stringContaining("within 10 ms") });
  expect(charge.mock.calls[0][0].signal.aborted).toBe(true);
});

test("a value that JSON cannot hold does not turn work that was done into a failure", async () => {
  const { view } = await paidBy(() => ({ cents: 500n }));
  expect(view.context.paid).toMatchObject({ outcome: "success", value_error: expect.stringContaining("BigInt") });
});

test("a process without it starts no run, and leaves the action to one that has it", async () => {
  const w = workspaceWith(statesWith());
  await expect(w.start()).rejects.toMatchObject({ code: "not-configured", message: expect.stringContaining("charge") });
  const charge = vi.fn(() => ({ id: "ch_1" }));
  const run = await w.interpreter({ actions: { charge } }).start("demo");

  const { view } = (await w.rsa("emit", "GO", "--json")).json();
  expect(view).toMatchObject({ state: "PAY", notices: [expect.stringContaining("the function charge")] });
  const other = await w.interpreter().open("demo");
  expect((await other.resume()).state).toBe("PAY");
  expect((await other.emit({ type: "GO" })).refusal_reason).toContain("a process that has the function charge");
  expect(await payloadsOf(run, "RUNTIME_ACTION_COMPLETED")).toEqual([]);

  expect((await run.resume()).state).toBe("DONE");
  expect(charge).toHaveBeenCalledOnce();
});

test("no method of every object counts as a function", async () => {
  const w = workspaceWith(statesWith().replace("charge", "toString"));
  await expect(w.interpreter({ actions: {} }).start("demo")).rejects.toMatchObject({ code: "not-configured" });
});

test("the checker finds a witness for a guard on its value, and asks for its name", () => {
  const compiled = (states) => compileManifest(`name: demo\ninitial_state: A\nstates:${states}`);
  expect(compiled(statesWith())).toMatchObject({ diagnostics: [], coverage: { unproven: 0 } });
  expect(compiled(statesWith().replace("name: charge,", "")).diagnostics[0].message).toContain("`name`");
});
