import { stepsSoFar } from "../../machine/guards/closures.ts";

/** Budgets count the evaluator's steps, so every computer gives the same result. One evaluation may take 50 million. */
const SEARCH_STEPS = 5_000_000;
const SKILL_STEPS = 400_000_000;

export class TooCostly extends Error {}

let ceiling = Number.POSITIVE_INFINITY;

/** Starts the budget of one search. Returns a function that tells whether it is used up. */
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
