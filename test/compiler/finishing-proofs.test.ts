// Holds what the checker says of finishing to every run of generated skills.
import fc from "fast-check";
import { expect, test } from "vitest";
import { checkModel } from "../../compiler/src/3-check/check.ts";
import { allRuns, stuckPlaces } from "../support/all-runs.ts";
import { modelOf } from "../support/printed.ts";
import { SMALL_FILES, smallManifests } from "../support/random-skills.ts";

const { RSA_SEED: seed = 1, RSA_SKILLS: numRuns = 100 } = process.env;

test("a skill that passes has no run that is stuck, and a trap has one", () => {
  const tally = { proved: 0, trapped: 0, warned: 0, warnedInVain: 0, ruledOut: 0 };
  const property = fc.property(smallManifests, (manifest) => {
    const model = modelOf(manifest, SMALL_FILES);
    const { findings } = checkModel(model);
    const found = (...codes) => findings.filter(({ code }) => codes.includes(code));
    if (found("signal-cycle").length > 0) return;
    const { places } = allRuns(model);
    const moves = places.flatMap(({ steps }) => steps.flatMap((step) => step.moves));
    const taken = new Set(moves.map(({ transition }) => transition.at));
    for (const { at } of found("dead-transition", "shadowed-transition")) {
      expect(taken).not.toContain(at.replace(/\/(guard|assign)$/, ""));
      tally.ruledOut++;
    }
    const stateAt = (at) => model.states.find((state) => state.at === at).path;
    for (const { at } of found("unreachable-state")) expect(moves.map(({ to }) => to)).not.toContain(stateAt(at));

    const stuck = stuckPlaces(model, places).map(({ leaf }) => leaf);
    const traps = found("trap-state");
    for (const { at } of traps.filter(({ run }) => run)) expect(stuck).toContain(stateAt(at));
    if (traps.length > 0) tally.trapped++;
    else if (found("unproven-finish").length > 0) tally[stuck.length > 0 ? "warned" : "warnedInVain"]++;
    else if (found("unproven-transition").length === 0) {
      expect(stuck).toEqual([]);
      tally.proved++;
    }
  });
  fc.assert(property, { seed: Number(seed), numRuns: Number(numRuns), endOnFailure: true });

  for (const kind of ["proved", "trapped", "ruledOut"]) expect(tally[kind], kind).toBeGreaterThan(Number(numRuns) / 10);
  expect(tally.warnedInVain).toBeLessThan(Number(numRuns) / 25);
});
