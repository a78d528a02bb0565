import { readdirSync } from "node:fs";
import { join } from "node:path";
import { compileSkill } from "@rsa/compiler";
import { describe, expect, test } from "vitest";
import { isWithin } from "../../compiler/src/machine/model/chart.ts";
import { assertSound, assertWalks } from "../../compiler/src/testing/index.ts";

const SKILLS = join(import.meta.dirname, "../../skills");
const names = readdirSync(SKILLS, { withFileTypes: true }).flatMap((entry) =>
  entry.isDirectory() ? [entry.name] : [],
);

describe.each(names)("%s", (name) => {
  const dir = join(SKILLS, name);

  test("is sound, with a witness for every transition", () => {
    expect(assertSound(dir, { strict: true }).unproven).toBe(0);
  });

  test("keeps its invariants on random runs, some of which finish", () => {
    const { model } = compileSkill(dir);
    // A walk sees only the leaves in which a run rests, so a state that hooks lead through is left to the checker.
    const isPassedThrough = (path) =>
      model.states.some((state) => isWithin(state.path, path) && state.onEnter.some(({ emit }) => emit));
    const invariants = model.invariants.filter(({ onlyAfter, bySignal }) => bySignal || !isPassedThrough(onlyAfter));
    // The shared steps leave what their signals are called, and so the invariants about them, to the skills that use them.
    expect(name === "reviewed-change" ? model.invariants : invariants).not.toEqual([]);
    let finished = 0;
    const keepsInvariants = ({ state: leaf, steps, visited, done }) => {
      if (done) finished++;
      const wasSent = (signal) => steps.some((step) => step.signal === signal);
      return invariants.every(
        ({ state, onlyAfter, bySignal }) =>
          !isWithin(leaf, state) || (bySignal ? wasSent(onlyAfter) : visited.includes(onlyAfter)),
      );
    };
    assertWalks(dir, keepsInvariants, { runs: 60 });
    expect(finished).toBeGreaterThan(0);
  });
});
