import { afterEach, expect, test, vi } from "vitest";
import { workspaceWith } from "../support/workspace.ts";

const STATES = `
  A:
    transitions:
      GO: { target: B, guard: payload.score > 1 }
      STAY: A
  B:
    transitions:
      ASK: { target: DONE, judgment: { type: predicate, criterion: Is it good?, adapter_hint: own, fallback_target: A } }
  DONE:`;

afterEach(() => vi.useRealTimers());

function measured() {
  const w = workspaceWith(STATES);
  const own = {
    name: "own",
    judge: async ({ payload }) => ({
      answers: { verdict: { verdict: payload.good, confidence: 1 } },
      provenance: { latencyMs: payload.takes },
    }),
  };
  const interpreter = w.interpreter({ adapters: [own] });
  vi.useFakeTimers({ toFake: ["Date"], now: Date.UTC(2026, 0, 1) });
  async function play(job, ...steps) {
    const run = await interpreter.start("demo", { job });
    for (const [seconds, type, payload] of steps) {
      vi.advanceTimersByTime(seconds * 1000);
      await run.emit({ type, payload });
    }
    return run;
  }
  return { w, play };
}

test("stats count visits, time, refusals, fallbacks and latency, and what a fork copied only once", async () => {
  const { w, play } = measured();
  const go = (seconds) => [seconds, "GO", { score: 2 }];
  const first = await play(
    "first",
    [1, "GO", { score: 0 }],
    [1, "STAY"],
    go(8),
    [5, "ASK", { good: false, takes: 100 }],
    go(20),
    [7, "ASK", { good: true, takes: 300 }],
  );
  await play("stalled", [1, "NOPE"], [1, "NOPE"], go(58));
  await (await play("dropped")).archive();
  await first.fork((await first.view()).seq, { job: "copy" });

  const stats = (await w.rsa("stats", "--json")).json();
  expect(stats).toMatchObject({
    runs: 4,
    finished: { DONE: 2 },
    refusals: [
      { state: "A", signal: "NOPE", count: 2 },
      { state: "A", signal: "GO", count: 1, reason: expect.stringContaining("payload.score") },
    ],
    states: {
      A: {
        visits: 4,
        abandoned: 1,
        refusals: 3,
        time: { count: 3, total_ms: 90_000, median_ms: 20_000, max_ms: 60_000 },
      },
      B: {
        visits: 3,
        stalled: 1,
        stalled_since: "2026-01-01T00:01:42.000Z",
        fallbacks: 1,
        judge_latency: { count: 2, median_ms: 200, max_ms: 300 },
      },
    },
  });
  expect((await w.rsa("stats")).stdout).toMatch(/^4 runs: 2 finished in DONE, 2 unfinished\..*\nA +4 +20s \/ 1m/s);
});

test("replay --all groups the runs that an edit would change, most frequent first", async () => {
  const { w, play } = measured();
  for (const score of [2, 3, 9, 1]) await play(`scored-${score}`, [1, "GO", { score }]);
  await play("stayed", [1, "STAY"]);
  const same = await w.rsa("replay", "--all");
  expect(same).toMatchObject({ code: 0, stdout: "The replay matches 5 of 5 runs.\n" });

  w.write("edited/skill.yaml", w.read("skills/demo/skill.yaml").replace("> 1", "> 5").replace("STAY: A", "STAY: B"));
  const edited = await w.rsa("replay", "--all", "--against", "./edited", "--json");
  expect(edited.code).toBe(1);
  expect(edited.json()).toMatchObject({
    matches: false,
    runs: 5,
    matching: 2,
    differences: [
      { state: "A", signal: "GO", count: 2, runs: [{ run_id: "scored-2", seq: 2 }, { run_id: "scored-3" }] },
      { signal: "STAY", count: 1, recorded: "moves A → A", replayed: "moves A → B" },
    ],
  });
});
