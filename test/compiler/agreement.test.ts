import { createCascade, judgeActor, openSqliteLedger } from "@rsa/adapters";
import { createInterpreter } from "@rsa/interpreter";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createActor, fromPromise } from "xstate";
import { engineOf } from "../../compiler/src/machine/engine/engine.ts";
import type { Step } from "../../compiler/src/machine/engine/types.ts";
import { fold } from "../../interpreter/src/history/checkpoint.ts";
import { Endless, Oracle } from "../support/oracle.ts";
import { atRest, loadPrinted, modelOf } from "../support/printed.ts";
import { evenModule, randomManifests, randomSignals } from "../support/random-skills.ts";

const files = { "guards/even.cjs": "" };
const plain = (value) => JSON.parse(JSON.stringify(value));
const pathOf = (value) =>
  typeof value === "string" ? value : Object.entries(value).map(([name, inner]) => `${name}.${pathOf(inner)}`)[0];
const action = ({ context }) => ({ kind: "expression", outcome: context.k === 1 ? "success" : "failure" });

/** Where the rules put a run at its start and after each signal, as far as it keeps coming to rest. */
function expected(manifest, signals) {
  const stops = [];
  try {
    const oracle = new Oracle(manifest);
    stops.push(plain({ state: oracle.state, context: oracle.context }));
    for (const signal of signals) {
      const moved = oracle.send(signal);
      stops.push(plain({ signal, moved, state: oracle.state, context: oracle.context }));
    }
  } catch (error) {
    if (!(error instanceof Endless)) throw error;
  }
  fc.pre(stops.length > 0);
  return stops;
}

async function expectPrintedToFollow({ machine }, stops) {
  const actors = {
    judge: judgeActor({ env: {} }),
    guardModule: fromPromise(async ({ input }) => evenModule(input)),
    runtimeAction: fromPromise(async ({ input }) => action(input)),
  };
  const actor = createActor(machine.provide({ actors })).start();
  for (const { signal, state, context } of stops) {
    if (signal) actor.send(signal);
    const snapshot = await atRest(actor);
    expect([state, `${state}.idle`]).toContain(pathOf(snapshot.value));
    expect(plain(snapshot.context)).toEqual(context);
  }
  actor.stop();
}

test("the printed machine and the engine follow the rules, on random skills with every kind of actor", async () => {
  const judge = createCascade({ env: {} });
  async function answerFor({ actor, input }) {
    try {
      return {
        output: actor === "judge" ? await judge(input) : actor === "guardModule" ? evenModule(input) : action(input),
      };
    } catch (error) {
      return { error: error.message };
    }
  }
  const property = fc.asyncProperty(randomManifests(true), randomSignals, async (manifest, signals) => {
    const stops = expected(manifest, signals);
    const model = modelOf(manifest, files);
    await expectPrintedToFollow(loadPrinted(model), stops);

    const engine = engineOf(model);
    let step: Step;
    for (const { signal, state, context } of stops) {
      step = signal ? engine.send(engine.restore(plain(step.position)), signal) : engine.start({});
      while (step.waitingFor) step = engine.answer(step, await answerFor(step.waitingFor));
      expect(step.position).toEqual({ state, context });
    }
  });
  await fc.assert(property, { seed: 20261225, numRuns: 150 });
});

test("the interpreter agrees with the printed machine, and its folded history is its live state", async () => {
  const ledger = await openSqliteLedger(":memory:");
  const interpreter = createInterpreter({ ledger, settings: {} });
  const property = fc.asyncProperty(randomManifests(false), randomSignals, async (manifest, signals) => {
    const stops = expected(manifest, signals);
    const printed = loadPrinted(modelOf(manifest));
    await expectPrintedToFollow(printed, stops);

    const run = await interpreter.start(printed.skill);
    for (const { signal, moved, state, context } of stops) {
      const reply = signal && (await run.emit(signal));
      expect(reply?.transitioned).toBe(moved);
      if (moved === false) expect(reply.refusal_reason).toMatch(/\w/);
      for (const seen of [reply?.view ?? (await run.view()), fold(await run.events())]) {
        expect({ state: seen.state, context: seen.context }).toEqual({ state, context });
      }
    }
    // The signal that never comes to rest is refused or paused, and must replay too.
    const endless = signals[stops.length - 1];
    if (endless) await run.emit(endless);
    expect(await run.replay()).toEqual({ matches: true, events: (await run.view()).seq });
  });
  await fc.assert(property, { seed: 20261226, numRuns: 120 });
  await ledger.close();
});
