import { AssertionError } from "node:assert";
import type { Diagnostic, Model } from "@rsa/schemas";
import type { Coverage } from "../3-check/check.ts";
import { compile } from "../compile.ts";
import { formatPretty } from "../diagnostics/pretty.ts";
import { failing } from "../diagnostics/report.ts";
import { readSkill } from "../read.ts";
import { findCounterexample, type WalkOptions, type WalkProperty } from "./walks.ts";

export type { Coverage } from "../3-check/check.ts";
export type { Walk, WalkOptions, WalkProperty } from "./walks.ts";

function fail(dir: string, diagnostics: Diagnostic[]): never {
  throw new AssertionError({ message: `The skill in ${dir} is not sound.\n\n${formatPretty(diagnostics)}` });
}

/**
 * Asserts all that `rsa-compile --check` does of the skill itself: every state is reachable, every target and
 * `fallback_target` resolves, no run is trapped, and the invariants hold. With `strict`, warnings fail too.
 */
export function assertSound(dir: string, { strict = false }: { strict?: boolean } = {}): Coverage {
  const { diagnostics, coverage } = compile(readSkill(dir));
  const faults = failing(diagnostics, strict);
  return faults.length > 0 ? fail(dir, faults) : coverage;
}

/** Asserts that a property holds after every step of random runs of the skill. A counterexample is shrunk first. */
export function assertWalks(dir: string, property: WalkProperty, options: WalkOptions = {}): void {
  const read = readSkill(dir);
  const model: Model = read.model ?? fail(dir, read.diagnostics);
  const found = findCounterexample(model, property, options);
  if (!found) return;
  const { walk, seed, cause } = found;
  const calls = walk.steps.map(
    ({ signal, payload, assumes }) =>
      `  emit ${signal} ${JSON.stringify(payload)}${assumes ? `  (assumes: ${assumes})` : ""}`,
  );
  const message = [
    `The property fails in ${walk.state} after this run of ${dir} (seed ${seed}):`,
    `  invoke ${JSON.stringify(walk.input)}`,
    ...calls,
    `States: ${walk.visited.join(" -> ")}`,
  ].join("\n");
  throw Object.assign(new AssertionError({ message }), { walk, cause });
}
