// Holds what success is said to rest on, and what an edit is said to keep, to every run of generated skills.
import fc from "fast-check";
import { expect, test } from "vitest";
import { footingOf } from "../../compiler/src/3-check/grounds/grounds.ts";
import { isScripted } from "../../compiler/src/machine/guards/script.ts";
import { chartOf } from "../../compiler/src/machine/model/chart.ts";
import { readManifest } from "../../compiler/src/read.ts";
import { weakeningsOf } from "../../compiler/src/weakenings.ts";
import { scenarioOf } from "../../interpreter/src/front-ends/simulator/counterexample.ts";
import { simulate } from "../../interpreter/src/front-ends/simulator/simulation.ts";
import { allRuns } from "../support/all-runs.ts";
import { SMALL_FILES, smallManifests } from "../support/random-skills.ts";

const { RSA_SEED: seed = 1, RSA_SKILLS: numRuns = 40 } = process.env;
const options = { seed: Number(seed), numRuns: Number(numRuns), endOnFailure: true };
const read = (manifest) => readManifest(JSON.stringify(manifest), { files: SMALL_FILES });

/** The manual's words for a move that passes more than claims. */
function isFirm(model, { from, signal, transition, branch }) {
  const { action, call } = chartOf(model).state(from);
  const { files, judgment } = transition;
  const asksPerson = chartOf(model).state(transition.from).humanGate && signal !== "LATE";
  const isJudged = judgment && !isScripted(judgment.ask) && branch.via === "target";
  return !!(files || asksPerson || isJudged || (signal === "OK" && (call || action.task.kind === "command")));
}

/** Whether some run gets to DONE without a move that `counts`. */
function succeedsWithout({ starts }, counts) {
  const places = new Set(starts.map(({ to }) => to));
  for (const { steps } of places) for (const { to, moves } of steps) if (!moves.some(counts)) places.add(to);
  return [...places].some(({ leaf }) => leaf === "DONE");
}

test("every run to a success passes its grounds, and the simulator can play a run that rests on claims", async () => {
  const tally = { firm: 0, claims: 0, gates: 0 };
  const property = fc.asyncProperty(smallManifests, async (manifest) => {
    const { model } = read(manifest);
    const { grounds, notes } = footingOf(model);
    const runs = allRuns(model);
    const [note] = notes;
    if (!note || note.run) expect(succeedsWithout(runs, (move) => isFirm(model, move))).toBe(!!note);
    tally[note ? "claims" : "firm"]++;
    for (const { at } of grounds.flatMap(({ facts, judgments, people, claims }) =>
      [facts, judgments, people, claims].flat(),
    )) {
      const isThere = ({ transition, signal }) =>
        at.some((place) => place.state === transition.from && place.signal === signal);
      expect(succeedsWithout(runs, isThere)).toBe(false);
      tally.gates++;
    }
    if (!note?.run) return;
    const { events, misfit } = await simulate("small", model, scenarioOf(note.run));
    expect([misfit, events.findLast(({ type }) => type === "STATE_TRANSITION").payload.to]).toEqual([
      undefined,
      "DONE",
    ]);
  });
  await fc.assert(property, options);
  for (const [kind, count] of Object.entries(tally)) expect(count, kind).toBeGreaterThan(3);
});

test("a skill is no weaker than itself under other names, and is weaker once claims alone are enough", () => {
  let weakened = 0;
  const property = fc.property(smallManifests, (manifest) => {
    const text = JSON.stringify(manifest);
    const before = read(manifest);
    const renamed = text
      .replaceAll('"A"', '"FIRST"')
      .replaceAll('"W"', '"WORK"')
      .replaceAll('"OK"', '"FINE"')
      .replaceAll(/\bflag\b/g, "mark");
    expect(weakeningsOf(before, read(JSON.parse(renamed)), "main")).toEqual([]);

    const after = read(JSON.parse(text, (key, value) => (key === "files" ? undefined : value)));
    const [was, is] = [before, after].map(({ model }) =>
      succeedsWithout(allRuns(model), (move) => isFirm(model, move)),
    );
    const [grounds] = footingOf(before.model).grounds;
    if (was || !is || !grounds || grounds.claims_alone) return;
    expect(weakeningsOf(before, after, "main").map(({ code }) => code)).toContain("weakened");
    weakened++;
  });
  fc.assert(property, options);
  expect(weakened).toBeGreaterThan(0);
});
