import { subscribe, unsubscribe } from "node:diagnostics_channel";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { noul, REQUEST_ID, sensors, startJev } from "../../../test/support/jev-server.ts";
import { bytesOf } from "../judges/digest.ts";
import { fitFrame } from "./fit-frame.ts";
import { createSensorBank } from "./sensor-bank.ts";

const FRAME = { task: "Rename a column", signal: "DONE", payload: { password: "hunter2", files: 2 } };

async function bankOn(reply, settings) {
  const jev = await startJev(reply);
  return { jev, bank: createSensorBank({ env: jev.env, settings }) };
}

test("one redacted request gives five observations with their distributions", async () => {
  const { jev, bank } = await bankOn(
    sensors({ drift: 0.25, authority: 0.5, sufficiency: 1.75, irreversibility: 3, regime: "drifting" }),
  );
  expect(await bank.observe(FRAME)).toMatchObject({
    observations: {
      scopeDrift: { value: false, probability: 0.25, confidence: 0.75 },
      authorityEscalation: { value: true },
      evidenceSufficiency: {
        value: "sufficient",
        probabilities: { partial: 0.25 },
        ranking: ["sufficient", "partial", "insufficient"],
        margin: 0.5,
      },
      irreversibility: { value: 0.75, score: 3 },
      trajectoryRegime: { value: "drifting" },
    },
    provenance: { requestId: REQUEST_ID, bank: "rsa-sensors-v1" },
    budget: { cut: [] },
  });
  expect(jev.requests.map(({ state }) => state)).toEqual([{ ...FRAME, payload: { password: "[REDACTED]", files: 2 } }]);
});

test("without a key it is not configured", async () => {
  const bank = createSensorBank({ env: {} });
  expect([bank.isConfigured(), bank.health()]).toEqual([false, "unavailable"]);
  expect(await bank.observe(FRAME)).toEqual({
    status: "not-configured",
    reason: expect.stringContaining("TYPESAFE_API_KEY"),
  });
});

test.each([
  ["contract", noul(0)],
  ["contract", (question, id) => (id === "scope_drift" ? undefined : sensors()(question, id))],
  ["contract", "cut"],
  ["transport", { status: 500 }],
  ["transport", "reset"],
])("a %s fault degrades health until the next reading", async (cause, reply) => {
  const { jev, bank } = await bankOn(sensors());
  jev.queue = [reply];
  expect([await bank.observe(FRAME), bank.health()]).toMatchObject([{ status: "failed", cause }, "degraded"]);
  expect([await bank.observe(FRAME), bank.health()]).toMatchObject([{ status: "observed" }, "healthy"]);
});

test("each speed has its timeout", async () => {
  const { bank } = await bankOn("stall", { sensorFastTimeoutMs: 11, sensorSlowTimeoutMs: 22 });
  expect(await bank.observe(FRAME)).toMatchObject({ cause: "timeout", reason: expect.stringContaining("11 ms") });
  expect((await bank.observe(FRAME, { speed: "slow" })).reason).toContain("22 ms");
});

test("a call over the bound fails at once, and a cancelled one leaves nothing running", async () => {
  const { jev, bank } = await bankOn("hang", { maxInFlight: 1, sensorFastTimeoutMs: 600_000 });
  const caller = new AbortController();
  const first = bank.observe(FRAME, caller);
  await vi.waitUntil(() => jev.open === 1, 30_000);
  expect((await bank.observe(FRAME)).cause).toBe("overload");
  caller.abort();
  expect((await first).cause).toBe("cancelled");
  await expect.poll(() => jev.open, { timeout: 30_000 }).toBe(0);
});

test("each answer is published without content", async () => {
  const messages = [];
  const listener = (message) => messages.push(message);
  subscribe("rsa-statecharts:sensor:answer", listener);
  onTestFinished(() => unsubscribe("rsa-statecharts:sensor:answer", listener));
  await (await bankOn(sensors())).bank.observe(FRAME);
  expect(messages).toHaveLength(5);
  expect(messages[0]).toMatchObject({ sensor: "scopeDrift", value: false, confidence: 1 });
  expect(JSON.stringify(messages)).not.toMatch(/Rename|hunter2|DONE/);
});

test("context is cut before the payload, and the cut is recorded", async () => {
  const { jev, bank } = await bankOn(sensors());
  const payload = "step ".repeat(6000);
  const { budget } = await bank.observe({ ...FRAME, payload, context: "語".repeat(20_000) });
  expect(jev.requests[0].state).toMatchObject({ payload, context: { truncated: true } });
  expect(budget).toMatchObject({ cut: ["context"], sentBytes: bytesOf(jev.requests[0].state) });
});

test("any frame fits the smallest budget, and exactly the parts that changed are listed", () => {
  const part = fc
    .tuple(fc.constantFrom("a", '"', "\n", "語", "😀"), fc.nat(700))
    .map(([unit, count]) => unit.repeat(count));
  const parts = Object.fromEntries(
    ["task", "state", "signal", "payload", "effect", "history", "context"].map((name) => [name, part]),
  );
  const property = fc.property(fc.record(parts, { requiredKeys: ["task"] }), (frame) => {
    const { fitted, budget } = fitFrame(frame, 1024);
    expect(bytesOf(fitted)).toBeLessThanOrEqual(1024);
    expect(budget.cut.toSorted()).toEqual(
      Object.keys(frame)
        .filter((name) => fitted[name] !== frame[name])
        .sort(),
    );
    expect(budget.cut.length > 0).toBe(bytesOf(frame) > 1024);
    for (const name of budget.cut) expect(fitted[name].start.isWellFormed()).toBe(true);
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
});
