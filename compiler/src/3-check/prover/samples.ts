import { INCONVERTIBLE } from "../logic/comparisons.ts";
import { THROWS } from "../logic/syntax.ts";

/** Each bound, and a whole and a fractional number from every gap between bounds that has one. */
export function numbersAround(bounds: number[]): number[] {
  const marks = bounds.filter(Number.isFinite).flatMap((bound) => [bound, Math.floor(bound) + 1, Math.ceil(bound) - 1]);
  const sorted = [...new Set(marks)].sort((a, b) => a - b);
  return [...sorted, ...sorted.slice(1).map((mark, index) => mark / 2 + (sorted[index] as number) / 2)];
}

/**
 * One value of each class that the prover's tests can tell apart, given the constants that they compare with.
 * A test sees only a value's type, the text that it converts to, and that text's number. So if no sample passes
 * a set of tests, no JavaScript value does.
 */
export function samplesFor(constants: Set<unknown>): unknown[] {
  const bounds = [0, Number.MAX_VALUE, -Number.MAX_VALUE, ...[...constants].map(Number)];
  const numbers = [...numbersAround(bounds), Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  const unmentioned = (text: string): string => (constants.has(text) ? unmentioned(`${text} `) : text);
  const texts = [
    "",
    ...[...constants].filter((constant) => typeof constant === "string"),
    ...numbers.map((number) => unmentioned(String(number))),
  ];
  const convertible = texts.flatMap((text) => [text, [text], Object(text)]);
  return [undefined, null, true, false, ...numbers, ...convertible, INCONVERTIBLE];
}

/** One pair for each way in which the comparisons of two unknown values can come out together. */
export const PAIRS: unknown[] = [
  [1, 2],
  [2, 1],
  [1, 1],
  ["1", 1],
  [null, 0],
  [undefined, undefined],
  [null, undefined],
  [Number.NaN, 1],
  [INCONVERTIBLE, 1],
  [INCONVERTIBLE, null],
  [INCONVERTIBLE, INCONVERTIBLE],
  THROWS,
];
