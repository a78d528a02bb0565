import { expect, test, vi } from "vitest";
import { categorical, evaluation, request, standIn, YES } from "../../fixtures/requests.ts";
import { createCascade } from "./cascade.ts";

const never = () => new Promise(() => {});
const answering = (answer) => ({ answers: { verdict: answer } });
const rule = (judge, keys) => createCascade({ adapters: standIn(judge), env: {} })(request(keys));

test.each([
  [{}, undefined],
  [{}, { answers: {} }],
  [{}, { answers: { ...YES.answers, extra: YES.answers.verdict } }],
  [{}, { ...YES, declined: true }],
  [{}, { ...YES, provenance: { n: 1n } }],
  [{}, answering({ verdict: "true", confidence: 1 })],
  [{}, answering({ verdict: true })],
  [{}, answering({ verdict: true, confidence: 7 })],
  [{}, answering({ verdict: true, confidence: 1, probability: 0.1 })],
  [categorical("a", "b"), answering({ verdict: "c", confidence: 1 })],
  [evaluation("verdict"), answering({ verdict: 9, confidence: 1 })],
])("case %#: an app adapter's malformed reply decides nothing", async (keys, reply) => {
  expect((await rule(async () => reply, keys)).outcome).toBe("undecided");
});

test("a confidence beyond what the probability bears out does not pass", async () => {
  expect((await rule(async () => answering({ verdict: true, confidence: 0.8, probability: 0.8 }))).outcome).toBe(
    "rejected",
  );
});

test("what an adapter throws is reported without its secrets", async () => {
  const { reason } = await rule(() => {
    throw new Error("refused token=abc123");
  });
  expect(reason).toContain('jev could not decide: it threw "refused token=[REDACTED]"');
});

test("the timeout ends an adapter that ignores its signal", async () => {
  const ruling = await rule(never, { timeoutMs: 5, script: "true" });
  expect(ruling).toMatchObject({ adapter: "script", reason: expect.stringContaining("within 5 ms") });
});

test("a failure is tried again if the judgment says so, and a decline is not", async () => {
  const judge = vi
    .fn()
    .mockRejectedValueOnce(new Error("once"))
    .mockResolvedValueOnce(YES)
    .mockResolvedValue({ declined: "no" });
  expect((await rule(judge, { attemptsPerAdapter: 2 })).outcome).toBe("passed");
  expect((await rule(judge, { attemptsPerAdapter: 2 })).outcome).toBe("undecided");
  expect(judge).toHaveBeenCalledTimes(3);
});

test("the total timeout bounds all attempts, and Script still gets its turn", async () => {
  const keys = { timeoutMs: 600_000, totalTimeoutMs: 20, attemptsPerAdapter: 2, script: "true" };
  expect(await rule(never, keys)).toMatchObject({ outcome: "passed", adapter: "script" });
});

test("an adapter that is its own fallback is asked once", async () => {
  const judge = vi.fn().mockRejectedValue(new Error("down"));
  expect((await rule(judge, { fallbackAdapter: "jev" })).fallbacks).toBeUndefined();
  expect(judge).toHaveBeenCalledOnce();
});

test("an unknown adapter is named, and a doubled one refused", async () => {
  expect((await rule(never, { adapter: "constructor" })).reason).toContain("constructor could not decide: no adapter");
  expect(() => createCascade({ adapters: [...standIn(never), ...standIn(never)] })).toThrow(/Two adapters/);
});

test("an abort rejects with its reason, and never falls back to a pass", async () => {
  const caller = new AbortController();
  const cascade = createCascade({ adapters: standIn(() => caller.abort("stop") ?? never()) });
  await expect(cascade(request({ script: "true" }), caller)).rejects.toBe("stop");
  await expect(cascade(request({ adapter: "script", script: "true" }), caller)).rejects.toBe("stop");
});
