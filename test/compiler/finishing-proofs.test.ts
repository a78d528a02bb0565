// Holds what the checker says of finishing to every run of generated skills.
import fc from "fast-check";
import { expect, test } from "vitest";
import { checkModel } from "../../compiler/src/3-check/check.ts";
import { allRuns, stuckPlaces } from "../support/all-runs.ts";
import { modelOf } from "../support/printed.ts";
import { SMALL_FILES, smallManifests } from "../support/random-skills.ts";

const { RSA_SEED: seed = 1, RSA_SKILLS: numRuns = 100 } = process.env;

/** Each of these gives a time for some values of its variable, and none for others. */
const deadlines = fc.constantFrom("context.score - 50", "context.n - 1", "context.flag ? 5 : null");

/** In a third of the skills, each timer has a deadline for its delay, and `B` has one too. The first state has none. */
const manifests = fc.tuple(smallManifests, deadlines, fc.nat(2)).map(([manifest, at, third]) => {
  if (third > 0) return manifest;
  const withDeadline = (key, part) => {
    if (key === "after") return part && { at, signal: "LATE" };
    if (key !== "B" || part.after) return part;
    return { ...part, after: {}, transitions: { ...part.transitions, LATE: "A" } };
  };
  const timed = JSON.parse(JSON.stringify(manifest, withDeadline));
  return { ...timed, states: { ...timed.states, A: manifest.states.A } };
});

test("a skill that passes has no run that is stuck, and a trap has one", () => {
  const tally = { proved: 0, trapped: 0, warned: 0, warnedInVain: 0, ruledOut: 0 };
  const property = fc.property(manifests, (manifest) => {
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
      // A dead transition is reported in place of the trap that it makes.
      if (stuck.length > 0) return void expect(found("dead-transition")).not.toEqual([]);
      tally.proved++;
    }
  });
  fc.assert(property, { seed: Number(seed), numRuns: Number(numRuns), endOnFailure: true });

  for (const kind of ["proved", "trapped", "ruledOut"]) expect(tally[kind], kind).toBeGreaterThan(Number(numRuns) / 10);
  expect(tally.warnedInVain).toBeLessThan(Number(numRuns) / 25);
});
