import { expect, test, vi } from "vitest";
import { noul, startJev } from "../../../../test/support/jev-server.ts";
import { request, standIn, YES } from "../../fixtures/requests.ts";
import { memoryValues } from "../memory-values.ts";
import { createCascade } from "./cascade.ts";

/** A judge that answers when the test says so. */
function held(settings = {}) {
  const calls = [];
  const judge = ({ payload }) => new Promise((answer) => calls.push({ n: payload.n, answer }));
  const started = (count) => vi.waitUntil(() => calls.length === count, { timeout: 30_000, interval: 1 });
  return { calls, started, cascade: createCascade({ adapters: standIn(judge), settings }) };
}

test("twenty judgments at once are all answered, eight at a time and in order", async () => {
  const { calls, started, cascade } = held();
  const rulings = Array.from({ length: 20 }, (_, n) => cascade(request({}, { n })));
  for (let done = 0; done < 20; done++) {
    await started(Math.min(20, done + 8));
    calls[done].answer(YES);
  }
  expect((await Promise.all(rulings)).map(({ outcome }) => outcome)).toEqual(Array(20).fill("passed"));
  expect(calls.map(({ n }) => n)).toEqual([...Array(20).keys()]);
});

test("the queue is bounded in length and in time, and one who leaves it frees the room", async () => {
  const { calls, started, cascade } = held({ maxInFlight: 1, maxQueued: 1, breakerFailures: 1 });
  const first = cascade(request());
  await started(1);
  expect((await cascade(request({ timeoutMs: 10 }))).reason).toContain("its turn did not come within 10 ms");

  const caller = new AbortController();
  const [aborted, extra] = [cascade(request(), caller), cascade(request())];
  expect((await extra).reason).toContain("1 calls are already in flight, and 1 more are waiting");
  caller.abort("stop");
  await expect(aborted).rejects.toBe("stop");

  const last = cascade(request());
  calls[0].answer(YES);
  await started(2);
  calls[1].answer(YES);
  expect([(await first).outcome, (await last).outcome]).toEqual(["passed", "passed"]);
});

test("a call that spent most of its time in the queue opens no breaker by timing out", async () => {
  const { calls, started, cascade } = held({ maxInFlight: 1, breakerFailures: 1 });
  void cascade(request());
  await started(1);
  const starved = cascade(request({ timeoutMs: 600 }));
  setTimeout(() => calls[0].answer(YES), 400);
  expect((await starved).fallbacks).toEqual([expect.objectContaining({ fallbackAdapter: "script" })]);
});

test.each([{ "retry-after": "0.3" }, { "retry-after-ms": "300", "retry-after": "99" }])(
  "a 429 with %j is sent again after that time",
  async (headers) => {
    const jev = await startJev(noul(1));
    jev.queue.push({ status: 429, headers });
    const before = performance.now();
    const ruling = await createCascade({ env: jev.env, settings: { breakerFailures: 1 } })(request());
    expect(performance.now() - before).toBeGreaterThan(290);
    expect(ruling).toMatchObject({ outcome: "passed", adapter: "jev" });
    expect([ruling.fallbacks, jev.requests.length]).toEqual([undefined, 2]);
  },
);

test.each(["120", new Date(Date.now() + 300_000).toUTCString()])(
  "a Retry-After past the judgment's time holds back every process",
  async (after) => {
    const jev = await startJev({ status: 429, headers: { "retry-after": after } });
    const options = { env: jev.env, shared: memoryValues() };
    for (const cascade of [createCascade(options), createCascade(options)]) {
      const ruling = await cascade(request({ script: "false", attemptsPerAdapter: 3 }));
      expect(ruling).toMatchObject({
        adapter: "script",
        reason: expect.stringMatching(/rate limited \(429\) for \d{3} s/),
      });
    }
    expect(jev.requests).toHaveLength(1);
  },
);

test.each([
  ...[400, 403, 404, 413, 422].map((status) => [status, 1, false]),
  [401, 1, true],
  ...[408, 429, 500].map((status) => [status, 2, true]),
])("status %i is sent %i time(s), and opens the breaker: %s", async (status, sent, opens) => {
  const jev = await startJev({ status });
  const cascade = createCascade({ env: jev.env });
  expect((await cascade(request({ attemptsPerAdapter: 2 }))).reason).toContain(`status ${status}`);
  expect(jev.requests).toHaveLength(sent);
  await cascade(request());
  jev.reply = noul(1);
  expect((await cascade(request())).outcome).toBe(opens ? "undecided" : "passed");
});
