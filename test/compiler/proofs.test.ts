// Holds what the checker says of generated skills to what their runs do.
import { createCascade, openSqliteLedger } from "@rsa/adapters";
import { createInterpreter } from "@rsa/interpreter";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { checkModel } from "../../compiler/src/3-check/check.ts";
import { Choices } from "../../compiler/src/3-check/choices.ts";
import { engineOf } from "../../compiler/src/machine/engine/engine.ts";
import type { Step } from "../../compiler/src/machine/engine/types.ts";
import { chartOf, isWithin } from "../../compiler/src/machine/model/chart.ts";
import { performAction } from "../../interpreter/src/performers/runtime-action.ts";
import { oddForks, oddInputs, oddManifests, oddSignals } from "../support/odd-skills.ts";
import { modelOf } from "../support/printed.ts";
import { evenModule } from "../support/random-skills.ts";

const { RSA_SEED: seed = 1, RSA_SKILLS: numRuns = 30 } = process.env;
const RUNS = 8;
const SIGNALS_IN_A_RUN = 25;
/** A chain of runtime actions may never end. */
const MOST_ANSWERS = 12;

const judge = createCascade({ env: {} });

async function answerFor({ actor, input }) {
  if (actor === "judge") return { output: await judge(input) };
  if (actor === "runtimeAction") return { output: await performAction(input.task, input.context) };
  return input.payload.n === 3 ? { error: "crashed" } : { output: evenModule(input) };
}

async function movesOf(model, input, signals) {
  const engine = engineOf(model);
  const trace = [];
  let step: Step;
  for (const signal of [undefined, ...signals]) {
    step = signal ? engine.send(engine.restore(step.position), signal) : engine.start(input);
    trace.push(...step.trace);
    for (let answers = 0; step.waitingFor && answers < MOST_ANSWERS; answers++) {
      step = engine.answer(step, await answerFor(step.waitingFor));
      trace.push(...step.trace);
    }
    if (step.waitingFor || step.runaway) break;
  }
  return trace.filter(({ kind }) => kind === "move");
}

/** What the checker has proved that no run does, each as a test that a run's moves must fail. */
function proofsOf(model, findings) {
  const chart = chartOf(model);
  const found = (at, ...codes) =>
    findings.filter((one) => codes.includes(one.code) && `${one.at}/`.startsWith(`${at}/`));
  const entry = (moves, path) =>
    [chart.entryLeaf(model.initial), ...moves.map(({ to }) => to)].findIndex((leaf) => isWithin(leaf, path));

  const invariants = model.invariants
    .filter(({ at }) => found(at, "invariant-violated", "unproven-invariant").length === 0)
    .map(({ at, state, onlyAfter }) => ({
      code: "invariant",
      at,
      isBrokenBy(moves) {
        const [reached, earlier] = [entry(moves, state), entry(moves, onlyAfter)];
        return reached >= 0 && (earlier < 0 || earlier > reached);
      },
    }));
  const states = model.states.flatMap(({ at, path }) =>
    found(at, "unreachable-state")
      .filter((finding) => finding.at === at)
      .map((finding) => ({ ...finding, isBrokenBy: (moves) => entry(moves, path) >= 0 })),
  );
  const transitions = model.states
    .flatMap((state) => state.transitions)
    .flatMap(({ at }) =>
      found(at, "dead-transition", "shadowed-transition").map((finding) => ({
        ...finding,
        isBrokenBy: (moves) => moves.some(({ transition }) => transition?.at === at),
      })),
    );
  return [...invariants, ...states, ...transitions];
}

/** The generated actions are expressions, so a run comes to the same outcome by itself. */
const isAction = ({ assumes = "" }) => /^the runtime action [^;]*$/.test(assumes);

async function expectToFollow(interpreter, model, { from, signal, to, input, steps }) {
  const run = await interpreter.start({ name: model.name, definition: JSON.stringify({ model }) }, { input });
  for (const step of steps.filter((one) => !isAction(one))) {
    expect((await run.emit({ type: step.signal, payload: step.payload })).refusal_reason).toBeUndefined();
  }
  const chart = chartOf(model);
  const declared = chart.state(from).transitions.map(({ at }) => at);
  const moves = (await run.events({ types: ["STATE_TRANSITION"] })).map(({ payload }) => payload);
  expect(moves.filter(({ transition }) => declared.includes(transition))).toContainEqual(
    expect.objectContaining({ signal, to: chart.entryLeaf(to) }),
  );
}

test("no run does what the checker has ruled out, and a durable run follows each witness", async () => {
  const ledger = await openSqliteLedger(":memory:");
  onTestFinished(() => ledger.close());
  const interpreter = createInterpreter({ ledger, settings: {} });
  const inputs = fc.sample(oddInputs, { seed: Number(seed), numRuns: RUNS });
  const signals = fc.sample(oddSignals, { seed: Number(seed), numRuns: RUNS * SIGNALS_IN_A_RUN });
  const tried = { invariant: 0, "unreachable-state": 0, "dead-transition": 0, "shadowed-transition": 0, witness: 0 };

  const property = fc.asyncProperty(oddManifests, async (manifest) => {
    const model = modelOf(manifest, { "guards/even.cjs": "" });
    const { findings, witnesses } = checkModel(model);
    const proofs = proofsOf(model, findings);
    for (const { code } of proofs) tried[code]++;
    for (const [index, input] of inputs.entries()) {
      const moves = await movesOf(model, input, signals.slice(index * SIGNALS_IN_A_RUN).slice(0, SIGNALS_IN_A_RUN));
      expect(proofs.filter(({ isBrokenBy }) => isBrokenBy(moves))).toEqual([]);
    }
    for (const witness of witnesses.filter(({ steps }) => steps.every((step) => !step.assumes || isAction(step)))) {
      await expectToFollow(interpreter, model, witness);
      tried.witness++;
    }
  });
  await fc.assert(property, { seed: Number(seed), numRuns: Number(numRuns), endOnFailure: true });
  // A generator that stopped giving the checker anything to prove would pass unseen.
  for (const [kind, count] of Object.entries(tried)) expect(count, kind).toBeGreaterThan(2);
});

// A witness spares the prover its work, so in a whole skill a false proof shows only where the search fails too.
test("the prover alone refutes no way in which a signal does come out", async () => {
  const inputs = fc.sample(oddInputs, { seed: Number(seed), numRuns: 60 });
  const signals = fc.sample(oddSignals, { seed: Number(seed) + 1, numRuns: inputs.length });
  let refuted = 0;

  const property = fc.asyncProperty(oddForks, async (manifest) => {
    const model = modelOf(manifest);
    const choices = new Choices(chartOf(model));
    const ways = choices.of("A", "GO");
    const open = ways.filter((way) => !choices.isRefuted(way));
    if (open.length === ways.length) return;
    refuted++;
    for (const [index, input] of inputs.entries()) {
      const [move] = await movesOf(model, input, [{ ...signals[index], type: "GO" }]);
      // The payload and its contextUpdates gave one key two values, which no transition has a say in.
      if (!move && manifest.context_keys.some((key) => Object.hasOwn(signals[index].payload.contextUpdates ?? {}, key)))
        continue;
      const isTaken = ({ transition, branch }) =>
        transition === move?.transition && branch?.via === move?.branch.via && branch?.label === move?.branch.label;
      expect(open.some(isTaken), JSON.stringify([input, signals[index].payload])).toBe(true);
    }
  });
  await fc.assert(property, { seed: Number(seed), numRuns: 10 * Number(numRuns) });
  expect(refuted).toBeGreaterThan(100);
});
