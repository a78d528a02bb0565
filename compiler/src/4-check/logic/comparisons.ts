import type { ComparisonOperator } from "@rsa/schemas";
import { THROWS } from "./syntax.ts";

const COMPARISONS: Record<ComparisonOperator, (a: number, b: number) => boolean> = {
  // biome-ignore lint/suspicious/noDoubleEquals: guards have JavaScript's loose equality
  "==": (a, b) => a == b,
  // biome-ignore lint/suspicious/noDoubleEquals: guards have JavaScript's loose equality
  "!=": (a, b) => a != b,
  "===": (a, b) => a === b,
  "!==": (a, b) => a !== b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

export const isComparison = (operator: string): operator is ComparisonOperator => operator in COMPARISONS;

export const isPrimitive = (value: unknown): boolean => typeof value !== "object" || value === null;

/** Stands for objects such as `{"toString": 1}`, which throw when they are converted. */
export const INCONVERTIBLE: object = Object.create(null);

/** JavaScript's own answer for two of the checker's sample values. */
export function compare(left: unknown, operator: ComparisonOperator, right: unknown): boolean | typeof THROWS {
  try {
    return COMPARISONS[operator](left as number, right as number);
  } catch {
    return THROWS;
  }
}
