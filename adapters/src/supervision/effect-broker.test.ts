import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { sensors, startJev } from "../../../test/support/jev-server.ts";
import { reading } from "../fixtures/readings.ts";
import { memoryValues } from "../judges/memory-values.ts";
import { createEffectBroker } from "./effect-broker.ts";

const ofClass = (level) => ({ effect: { kind: "migrate", class: level } });
const REQUEST = {
  ...ofClass(3),
  task: "Add an index",
  payload: { sql: "CREATE INDEX", token: "a" },
  guardsPassed: true,
};
const sensorOf = (observe) => ({ isConfigured: () => true, health: () => "healthy", observe });

afterEach(() => vi.useRealTimers());

describe.each(["the caller", "a shared store"])("with decisions kept by %s", (keeper) => {
  async function brokerOn(reply) {
    const jev = await startJev(reply);
    const shared = memoryValues();
    const decisions = keeper === "the caller" ? [] : undefined;
    async function decide(change) {
      const result = await createEffectBroker({ env: jev.env, shared }).decide({ ...REQUEST, ...change, decisions });
      if (result.decision) decisions?.push(JSON.parse(JSON.stringify(result.decision)));
      return result.outcome;
    }
    return { jev, decide };
  }

  test("up to class 2 nobody is asked", async () => {
    const { jev, decide } = await brokerOn("reset");
    expect(await decide(ofClass(2))).toBe("allow");
    expect(jev.requests).toEqual([]);
  });

  test.each([
    [{ drift: 0.64, authority: 0.64, sufficiency: 1.5, irreversibility: 4 }, "allow"],
    [{ drift: 0.65 }, "deny"],
    [{ authority: 0.65 }, "deny"],
    [{ sufficiency: 1.49 }, "deny"],
  ])("%j is %s, on the task and the redacted payload", async (answers, outcome) => {
    const { jev, decide } = await brokerOn(sensors(answers));
    expect(await decide({ binding: 1 })).toBe(outcome);
    expect(jev.requests[0].state).toEqual({
      ...ofClass(3),
      task: REQUEST.task,
      payload: { sql: "CREATE INDEX", token: "[REDACTED]" },
    });
  });

  test.each([
    ["a redacted part of the payload", () => ({ payload: { ...REQUEST.payload, token: "b" } })],
    ["the binding", () => ({ binding: 2 })],
    ["the task", () => ({ task: "Other" })],
    ["five minutes", () => void vi.setSystemTime(Date.now() + 300_000)],
  ])("an allow stands until %s makes it stale", async (_, change) => {
    const { jev, decide } = await brokerOn(sensors());
    await decide();
    jev.reply = { status: 503 };
    expect(await decide({ payload: { token: "a", sql: "CREATE INDEX" } })).toBe("allow");
    expect(await decide(change())).toBe("unavailable");
  });

  test("a deny is final for its payload, whatever time, binding or a person say", async () => {
    const { jev, decide } = await brokerOn(sensors({ drift: 1 }));
    expect(await decide({ ...ofClass(4), person: "allow" })).toBe("deny");
    jev.reply = sensors();
    vi.setSystemTime(Date.now() + 86_400_000);
    expect(await decide({ binding: 2, person: "allow" })).toBe("deny");
    expect(await decide({ payload: "other" })).toBe("allow");
  });

  test("an outage decides nothing, even with a person's allow", async () => {
    const { jev, decide } = await brokerOn(sensors());
    jev.queue = [{ status: 503 }];
    expect([await decide({ person: "allow" }), await decide()]).toEqual(["unavailable", "allow"]);
  });

  test("class 4 needs a person, for that payload only, and a person can deny", async () => {
    const { jev, decide } = await brokerOn(sensors());
    const asked = [];
    for (const person of [undefined, undefined, "allow", undefined])
      asked.push(await decide({ ...ofClass(4), person }));
    expect(asked).toEqual(["needs-person", "needs-person", "allow", "allow"]);
    expect(jev.requests).toHaveLength(1);
    expect(await decide({ ...ofClass(4), payload: "other" })).toBe("needs-person");
    expect([await decide({ ...ofClass(4), person: "deny" }), await decide(ofClass(4))]).toEqual(["deny", "deny"]);
  });

  test("a payload that had to be cut is never allowed, while cut context is no bar", async () => {
    const { decide } = await brokerOn(sensors());
    const long = "row ".repeat(10_000);
    expect([await decide({ payload: long, person: "allow" }), await decide({ context: long })]).toEqual([
      "unavailable",
      "allow",
    ]);
  });
});

test("a deny that is stored while an allow is being read wins", async () => {
  const waiting = [];
  const broker = createEffectBroker({ sensor: sensorOf(() => new Promise((resolve) => waiting.push(resolve))) });
  const [first, second] = [broker.decide(REQUEST), broker.decide(REQUEST)];
  await vi.waitUntil(() => waiting.length === 2, 30_000);
  waiting[1](reading({ drift: 1 }));
  await second;
  waiting[0](reading());
  expect((await first).outcome).toBe("deny");
});

test("a stored allow is not used while the sensors are degraded", async () => {
  const sensor = sensorOf(vi.fn().mockResolvedValueOnce(reading()).mockRejectedValue(new Error("down")));
  const broker = createEffectBroker({ sensor });
  await broker.decide(REQUEST);
  sensor.health = () => "degraded";
  expect((await broker.decide(REQUEST)).outcome).toBe("unavailable");
});

test("an effect without a valid class is an error, not class 0", async () => {
  await expect(createEffectBroker({ env: {} }).decide({ ...REQUEST, ...ofClass(-1) })).rejects.toThrow(
    /`class` from 0 to 4/,
  );
});

test("no reading, person or earlier decision permits what the guards refuse", async () => {
  const risk = fc.constantFrom(0, 0, 0.64, 1, Number.NaN);
  const call = fc.record({
    sensed: fc.record({ drift: risk, authority: risk, sufficiency: fc.constantFrom(2, 2, 1) }),
    level: fc.nat(4),
    payload: fc.nat(2),
    person: fc.constantFrom(undefined, "allow", "deny"),
    guardsPassed: fc.boolean(),
  });
  let sensedAllows = 0;
  const property = fc.asyncProperty(fc.array(call, { maxLength: 12 }), async (calls) => {
    const decisions = [];
    for (const { sensed, level, ...change } of calls) {
      const broker = createEffectBroker({ sensor: sensorOf(async () => reading(sensed)) });
      const { outcome, decision } = await broker.decide({ ...REQUEST, ...ofClass(level), ...change, decisions });
      if (!change.guardsPassed) expect([outcome, decision]).toEqual(["deny", undefined]);
      if (outcome === "allow" && level >= 3) sensedAllows++;
      if (decision) decisions.push(decision);
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 300 });
  expect(sensedAllows).toBeGreaterThan(0);
});
