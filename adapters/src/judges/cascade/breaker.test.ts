import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { request, standIn, YES } from "../../fixtures/requests.ts";
import { memoryValues } from "../memory-values.ts";
import { createCascade } from "./cascade.ts";

let judge = vi.fn();
let shared = memoryValues();
beforeEach(() => {
  vi.useFakeTimers({ toFake: ["Date"] });
  judge = vi.fn().mockRejectedValue(new Error("down"));
  shared = memoryValues();
});
afterEach(() => vi.useRealTimers());

/** A new cascade for each call, as each command has. */
const ask = (options) => createCascade({ adapters: standIn(judge), shared })(request(), options);
const wait = (ms) => vi.setSystemTime(Date.now() + ms);
const trip = async () => [await ask(), await ask()];

test("two failures in a row open it for a minute, and the trip is reported once", async () => {
  const rulings = await trip();
  wait(59_999);
  rulings.push(await ask());
  expect(rulings.map(({ fallbacks }) => fallbacks.length)).toEqual([1, 2, 1]);
  expect(rulings[1].fallbacks[0]).toEqual({ adapter: "jev", reason: expect.stringContaining("breaker of jev opened") });
  expect(judge).toHaveBeenCalledTimes(2);
});

test("a success between failures resets the count", async () => {
  await ask();
  judge.mockResolvedValueOnce(YES);
  await ask();
  await trip();
  expect(judge).toHaveBeenCalledTimes(4);
});

test("of many callers exactly one probes, and its success closes the breaker", async () => {
  await trip();
  wait(60_000);
  const waiting = [];
  judge.mockImplementation(() => new Promise((resolve) => waiting.push(resolve)));
  const settled = [];
  const calls = Array.from({ length: 6 }, async () => settled.push((await ask()).outcome));
  await vi.waitUntil(() => waiting.length > 0 && settled.length === 5, 30_000);
  waiting[0](YES);
  await Promise.all(calls);
  expect(judge).toHaveBeenCalledTimes(3);
  judge.mockResolvedValue(YES);
  expect((await ask()).outcome).toBe("passed");
});

test("a failed probe is a new trip", async () => {
  await trip();
  wait(60_000);
  expect((await trip()).map(({ fallbacks }) => fallbacks.length)).toEqual([2, 1]);
  expect(judge).toHaveBeenCalledTimes(3);
});

test("a probe that is declined or aborted is handed back", async () => {
  await trip();
  wait(60_000);
  const caller = new AbortController();
  judge.mockResolvedValueOnce({ declined: "not now" }).mockImplementationOnce(async () => {
    caller.abort();
    throw new Error("aborted");
  });
  await ask();
  await expect(ask(caller)).rejects.toThrow();
  judge.mockResolvedValue(YES);
  expect((await ask()).outcome).toBe("passed");
});

test("a clock that is set back does not hold it open", async () => {
  await trip();
  wait(-3_600_000);
  judge.mockResolvedValue(YES);
  expect((await ask()).outcome).toBe("passed");
});

test("a broken store costs no verdict", async () => {
  shared = { readValue: () => Promise.reject(new Error("disk")), updateValue: () => Promise.reject(new Error("disk")) };
  judge.mockResolvedValue(YES);
  expect((await ask()).outcome).toBe("passed");
});
