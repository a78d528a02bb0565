import { stepsSoFar } from "../../machine/guards/closures.ts";

/** In the evaluator's steps, and not in time, so that every machine agrees. One evaluation may take 50 million. */
const SEARCH_STEPS = 5_000_000;
const SKILL_STEPS = 400_000_000;

export class TooCostly extends Error {}

let ceiling = Number.POSITIVE_INFINITY;

/** Begins one search, and gives the test of whether it has evaluated enough. */
export function startSearch(): () => boolean {
  const end = stepsSoFar() + SEARCH_STEPS;
  return () => stepsSoFar() > end;
}

/** Throws `TooCostly` out of `check` once the guards of one skill have taken too long. */
export function withinSkillBudget<Result>(check: () => Result): Result {
  ceiling = stepsSoFar() + SKILL_STEPS;
  try {
    return check();
  } finally {
    ceiling = Number.POSITIVE_INFINITY;
  }
}

export function checkSkillBudget(): void {
  if (stepsSoFar() > ceiling) throw new TooCostly();
}
