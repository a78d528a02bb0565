import type { ComparisonOperator } from "@rsa/schemas";
import { BINARY } from "../../machine/guards/operators.ts";
import { THROWS } from "./syntax.ts";

export const isComparison = (operator: string): operator is ComparisonOperator => /^([=!]==?|[<>]=?)$/.test(operator);

export const isPrimitive = (value: unknown): boolean => typeof value !== "object" || value === null;

/** Stands for objects such as `{"toString": 1}`, which throw when they are converted. */
export const INCONVERTIBLE: object = Object.create(null);

/** The evaluator's own answer for two of the checker's sample values. */
export function compare(left: unknown, operator: ComparisonOperator, right: unknown): boolean | typeof THROWS {
  // The prover asks this very often, and a real error takes long to make.
  if ((left === INCONVERTIBLE || right === INCONVERTIBLE) && /[<>]/.test(operator)) return THROWS;
  try {
    return BINARY[operator](left, right) as boolean;
  } catch {
    return THROWS;
  }
}
