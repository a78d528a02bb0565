import { createRequire } from "node:module";
import type FastCheck from "fast-check";
import { allOf } from "../../machine/guards/build.ts";
import { type NodeOf, nodesOf } from "../../machine/guards/walk.ts";
import { startSearch } from "../logic/effort.ts";
import { Guess, type Problem, type Settable, type Solution } from "./guess.ts";
import { put } from "./put.ts";
import { conjuncts } from "./repairs.ts";
import { solve } from "./solve.ts";
import { ASSORTED, fieldsIn, suggestedBy } from "./values.ts";

const SEED = 1;
const SPARE_VALUES = 40;
const COMBINATIONS = 10_000;
const SMALL_NUMBERS = [...Array(101).keys()];

/** fast-check takes longer to load than most skills take to check, so it is loaded only when the solver has failed. */
const fastCheck = (): typeof FastCheck => createRequire(import.meta.url)("fast-check");

export function textsMatching({ pattern, flags }: NodeOf<"regex">, size: FastCheck.Size = "xsmall"): string[] {
  const fc = fastCheck();
  // A nested count such as `(a{999}){999}` would have it build a text that no payload can hold.
  const length = [...pattern.matchAll(/\{(\d+)/g)].reduce(
    (product, [, count]) => product * Math.max(1, Number(count)),
    1,
  );
  if (length > 1e6) return [];
  try {
    const regex = new RegExp(pattern, flags.replace(/[^msu]/g, ""));
    return fc.sample(fc.stringMatching(regex, { size }), { seed: SEED, numRuns: SPARE_VALUES });
  } catch {
    // fast-check has no generator for look-arounds, word boundaries or back references.
    return [pattern.replace(/\\[bB]|\(\?<?[=!].*?\)|[$^\\]/g, "")];
  }
}

/** Searches on with seeded random values: first as spare values for the solver, then in every combination. */
export function fuzz(problem: Problem, settable: Settable): Solution | undefined {
  const fc = fastCheck();
  const nodes = problem.needs.map((need) => need.node);
  const matches = nodes
    .flatMap((node) => nodesOf(node))
    .flatMap((part) => (part.kind === "regex" ? textsMatching(part) : []));
  const suggested = [...matches, ...suggestedBy(nodes), ...ASSORTED];
  const value = fc.oneof(
    fc.nat(1000),
    fc.array(fc.constantFrom(...suggested), { maxLength: 4 }),
    fc.jsonValue({ maxDepth: 1 }),
  );
  const random = fc.sample(value, { seed: SEED, numRuns: SPARE_VALUES });
  return (
    solve(problem, settable, [...matches, ...random]) ??
    combine(problem, settable, [...new Set([...suggested, ...SMALL_NUMBERS, ...random])])
  );
}

/** Gives the fields values one after another, and tests each need as soon as its last field has one. */
function combine(problem: Problem, settable: Settable, values: unknown[]): Solution | undefined {
  const needs = problem.needs.flatMap(conjuncts);
  const fields = fieldsIn(allOf(needs.map(({ node }) => node)));
  const names = fields.map((field) => JSON.stringify(field));
  const lastFields = needs.map(({ node }) =>
    Math.max(...fieldsIn(node).map((field) => names.indexOf(JSON.stringify(field)))),
  );
  let effort = COMBINATIONS;
  const isSpent = startSearch();

  function assign(index: number, guess: Guess): Solution | undefined {
    const field = fields[index];
    if (!field) return guess.solution();
    const due = needs.filter((_, at) => lastFields[at] === index);
    for (const value of values) {
      if (--effort < 0 || isSpent()) return undefined;
      const next: Guess = put(field, value, guess).next().value?.guess ?? guess;
      const solution = due.every((need) => next.meets(need)) ? assign(index + 1, next) : undefined;
      if (solution) return solution;
    }
    return undefined;
  }
  return assign(0, new Guess(problem, settable));
}
