// A generated machine and a durable run get the same functions and the same signals at the same times, on a fake clock.
import { setImmediate as immediate } from "node:timers/promises";
import { openSqliteLedger } from "@rsa/adapters";
import { createInterpreter } from "@rsa/interpreter";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { createActor, fromPromise } from "xstate";
import { fold } from "../../interpreter/src/history/checkpoint.ts";
import { wakesAt } from "../../interpreter/src/history/due.ts";
import { loadPrinted, modelOf } from "../support/printed.ts";
import { START, timedManifests, timedScripts } from "../support/timed-skills.ts";

const END = START + 5000;
afterEach(() => void vi.useRealTimers());

/** The function `work`, whose calls end as the script says. `calls` has when each began, and whether it was aborted. */
function scripted({ endings, isDeaf }) {
  const calls = [];
  const keys = [];
  const work = ({ key, signal }) => {
    const { ms: usual, ending } = endings[calls.length % endings.length];
    const ms = isDeaf ? 2 * usual + 1 : usual;
    if (!keys.includes(key)) keys.push(key);
    const call = { at: Date.now() - START, key: keys.indexOf(key), aborted: false };
    call.overlaps = calls.some((other) => other.key === call.key && !other.hasEnded);
    calls.push(call);
    return new Promise((resolve, reject) => {
      const stop = () => {
        call.aborted = true;
        if (isDeaf) return;
        call.hasEnded = true;
        clearTimeout(timer);
        reject(signal.reason);
      };
      const timer = setTimeout(() => {
        call.hasEnded = true;
        call.isLateSuccess = call.aborted && ending === "ok";
        signal.removeEventListener("abort", stop);
        if (typeof ending === "number") reject(Object.assign(new Error("no"), { status: ending }));
        else resolve(ending === "ok" ? 7 : "seven");
      }, ms);
      signal.addEventListener("abort", stop);
    });
  };
  return { calls, actions: { work } };
}

/** Plays the signals, and lets `settle` run after each thing that happens. */
async function play({ signals }, send, settle) {
  for (const { ms, type, ok } of signals) setTimeout(() => send({ type, payload: { ok } }), ms);
  setTimeout(() => {}, END - START);
  for (await settle(); Date.now() < END; await settle()) vi.advanceTimersToNextTimer();
}

function freshClock() {
  vi.useRealTimers();
  vi.useFakeTimers({ now: START, toFake: ["setTimeout", "clearTimeout", "Date"] });
}

async function inMemory({ machine, actionActor }, model, script) {
  freshClock();
  const { calls, actions } = scripted(script);
  const judge = fromPromise(async ({ input }) => ({ outcome: input.payload.ok ? "passed" : "failed" }));
  const actor = createActor(machine.provide({ actors: { runtimeAction: actionActor(actions), judge } })).start();
  const send = (signal) => actor.getSnapshot().status === "active" && actor.send(signal);
  await play(script, send, async () => {
    await immediate();
    // A fake clock puts off by 1 ms what is set for no delay while it is ticking, so it is not ticking here.
    for (let round = 0; round < 4; round++) await immediate(vi.advanceTimersByTime(0));
  });
  const snapshot = actor.getSnapshot();
  const { path: state } = model.states.findLast(({ path }) => snapshot.matches(path));
  const { steps, last } = snapshot.context;
  const seen = structuredClone({ state, steps, outcome: last?.outcome, done: snapshot.status === "done", calls });
  actor.stop();
  return seen;
}

async function durably({ skill }, model, script) {
  freshClock();
  const { calls, actions } = scripted(script);
  const ledger = await openSqliteLedger(":memory:");
  const interpreter = createInterpreter({ ledger, actions, settings: {} });
  const run = await interpreter.start(skill);
  const events = await run.events();
  interpreter.subscribe((event) => events.push(event));
  const work = [];
  let alarm: NodeJS.Timeout;
  await play(
    script,
    (signal) => work.push(run.emit(signal)),
    async () => {
      for (let quiet = 0, known = events.length; quiet < 4; known = events.length) {
        await immediate();
        quiet = known === events.length ? quiet + 1 : 0;
      }
      clearTimeout(alarm);
      const due = wakesAt({ model, checkpoint: fold(events) });
      if (due !== undefined) alarm = setTimeout(() => work.push(interpreter.tick()), due - Date.now());
    },
  );
  const { state, context, done } = await run.view();
  const seen = structuredClone({ state, steps: context.steps, outcome: context.last?.outcome, done, calls });
  expect(await run.replay()).toEqual({ matches: true, events: events.length });
  const closed = interpreter.close({ graceMs: 0 });
  await Promise.all([closed, Promise.allSettled(work)]);
  await ledger.close();
  return { seen, events };
}

test("a generated machine and a durable run agree on retries, cancellation, timeouts and timers", async () => {
  const met = new Set();
  const property = fc.asyncProperty(timedManifests, timedScripts, async (manifest, script) => {
    // Where a call ends just as a timer fires, either order is right.
    fc.pre(!script.endings.some(({ ms }) => new RegExp(`\\b${ms}(ms|\\b)`).test(JSON.stringify(manifest))));
    // After a cancelled call that goes on, only a durable run starts the next action's timeout anew.
    if (script.isDeaf) for (const name of ["X", "Y"]) manifest.states.P.substates[name].runtime_action.cancel_on = [];
    const model = modelOf(manifest);
    const printed = loadPrinted(model);
    const { seen, events } = await durably(printed, model, script);
    expect(await inMemory(printed, model, script)).toEqual(seen);
    expect(seen.calls.filter(({ overlaps }) => overlaps)).toEqual([]);
    const lateSuccesses = events.filter(
      ({ type, payload }) => type === "RUNTIME_ACTION_STOPPED" && payload.result.value === 7,
    );
    expect(lateSuccesses.length).toBe(seen.calls.filter(({ isLateSuccess }) => isLateSuccess).length);
    const attempts = events.filter(({ type }) => type === "RUNTIME_ACTION_STARTED").length;
    if (script.isDeaf && attempts > seen.calls.length + 1) met.add("an attempt with no call");
    if (lateSuccesses.length > 0) met.add("a late success");
    for (const { type, payload } of events)
      met.add(type).add(payload.result?.error_name).add(payload.at).add(`${type} ${payload.signal}`);
  });
  const { RSA_SEED = 20270102, RSA_SKILLS = 50 } = process.env;
  await fc.assert(property, { seed: Number(RSA_SEED), numRuns: Number(RSA_SKILLS), endOnFailure: true });
  const cancellations = ["STOP", "LATE", "DUE"].map((signal) => `RUNTIME_ACTION_CANCELLED ${signal}`);
  expect([...met]).toEqual(
    expect.arrayContaining([
      ...cancellations,
      "RUNTIME_ACTION_RETRYING",
      "TimeoutError",
      "an attempt with no call",
      "a late success",
    ]),
  );
}, 600_000);
