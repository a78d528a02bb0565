import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { createActor, setup, waitFor } from "xstate";
import { noul, startJev } from "../../../../test/support/jev-server.ts";
import { request } from "../../fixtures/requests.ts";
import { judgeActor } from "../../index.ts";

const gate = (judge, input) =>
  createActor(
    setup({ actors: { judge } }).createMachine({
      initial: "judging",
      states: {
        judging: {
          invoke: {
            src: "judge",
            input,
            onDone: [{ guard: ({ event }) => event.output.outcome === "passed", target: "guarded" }, "blocked"],
          },
        },
        guarded: { type: "final" },
        blocked: { type: "final" },
      },
    }),
  ).start();

const confidentYes = JSON.stringify({ model: "jev-1.14.0", answers: { verdict: { type: "noul", noul: 1 } } });

const fault = fc.constantFrom(
  "hang",
  "stall",
  "cut",
  "reset",
  ...[401, 429, 500, 529].map((status) => ({ status, body: confidentYes, headers: { "retry-after": "300" } })),
  ...["", "<html>", "true", confidentYes.replace("verdict", "other")].map((body) => ({ status: 200, body })),
  ...[7, "1", null, true].map(noul),
  () => ({ type: "choice", noul: 1 }),
);
const step = fc.record({
  replies: fc.array(fc.oneof(fault, fc.constantFrom(0, 0.5, 0.92, 0.93, 1)), { minLength: 2, maxLength: 2 }),
  script: fc.constantFrom(undefined, "true", "false", "payload.a.b"),
  attemptsPerAdapter: fc.constantFrom(1, 2),
});

test("no sequence of faults reaches a guarded target without a passing verdict", async () => {
  const jev = await startJev("reset");
  const silent = await startJev("hang");
  const env = { ...jev.env };
  const seen = new Set();
  const property = fc.asyncProperty(
    fc.array(step, { maxLength: 6 }),
    fc.constantFrom(0, 60_000),
    async (steps, breakerCooldownMs) => {
      const judge = judgeActor({ env, settings: { breakerCooldownMs } });
      for (const { replies, ...keys } of steps) {
        // Silence has a server of its own, so that a request which arrives after its timeout takes no later reply.
        const isSilent = replies.some((reply) => reply === "hang" || reply === "stall");
        const served = [];
        const serve = (probability) => () => served.push(probability) && noul(probability)();
        jev.queue = replies.map((reply) => (typeof reply === "number" ? serve(reply) : reply));
        silent.queue = replies.filter((reply) => typeof reply !== "number");
        Object.assign(env, (isSilent ? silent : jev).env);
        const timeoutMs = isSilent ? 25 : 30_000;
        const actor = gate(judge, request({ ...keys, timeoutMs, minConfidence: 0.85 }, { success: true }));
        const { value } = await waitFor(actor, ({ status }) => status === "done");

        const earned = served.length > 0 ? served[0] >= 0.925 : keys.script === "true";
        expect(value).toBe(earned ? "guarded" : "blocked");
        seen.add(`${value} ${served.length}`);
      }
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 60 });
  expect([...seen].sort()).toEqual(["blocked 0", "blocked 1", "guarded 0", "guarded 1"]);
});

test("stopping the actor aborts the request", async () => {
  const jev = await startJev("hang");
  const actor = gate(judgeActor({ env: jev.env }), request({ timeoutMs: 600_000 }));
  await vi.waitUntil(() => jev.open === 1, 30_000);
  actor.stop();
  await expect.poll(() => jev.open, { timeout: 30_000 }).toBe(0);
});
