import { memoized } from "@rsa/schemas";

/** An unknown value, and one sample of everything that it can be. */
export interface Unknown {
  samples(): unknown[];
}

interface Test {
  unknown: Unknown;
  passes(sample: unknown): boolean;
}

export type Formula = Test | { all: Formula[] } | { any: Formula[] };

export const all = (...parts: Formula[]): Formula => ({ all: parts });
export const any = (...parts: Formula[]): Formula => ({ any: parts });
export const TRUE = all();
export const FALSE = any();

export const not = memoized((formula: Formula): Formula => {
  if ("all" in formula) return { any: formula.all.map(not) };
  if ("any" in formula) return { all: formula.any.map(not) };
  return { unknown: formula.unknown, passes: (sample) => !formula.passes(sample) };
});

type Domains = Map<Unknown, unknown[]>;

/** How many samples and subformulas one proof may look at. It is a count, so every computer gives the same result. */
const EFFORT = 500_000;

/** True only if no choice of samples satisfies the formula. Running out of effort proves nothing. */
export function isContradiction(formula: Formula): boolean {
  let effort = EFFORT;

  function narrowed(test: Test, domains: Domains): { left: unknown[]; whole: boolean } {
    const samples = domains.get(test.unknown) ?? test.unknown.samples();
    effort -= samples.length;
    const left = samples.filter(test.passes);
    return { left, whole: left.length === samples.length };
  }

  /** What the domains already settle. */
  function verdict(part: Formula, domains: Domains): boolean | undefined {
    if (--effort < 0) return undefined;
    if ("unknown" in part) {
      const { left, whole } = narrowed(part, domains);
      return whole || (left.length === 0 ? false : undefined);
    }
    const decisive = "any" in part;
    const verdicts = ("any" in part ? part.any : part.all).map((inner) => verdict(inner, domains));
    if (verdicts.includes(decisive)) return decisive;
    return verdicts.includes(undefined) ? undefined : !decisive;
  }

  function satisfiable(agenda: Set<Formula>, domains: Domains): boolean {
    const choices: Formula[][] = [];
    for (const part of agenda) {
      if (--effort < 0) return true;
      if ("all" in part) for (const inner of part.all) agenda.add(inner);
      else if ("any" in part) choices.push(part.any);
      else {
        const { left } = narrowed(part, domains);
        if (left.length === 0) return false;
        domains.set(part.unknown, left);
      }
    }
    const open = choices.flatMap((options) => {
      const verdicts = options.map((option) => verdict(option, domains));
      return verdicts.includes(true) ? [] : [options.filter((_, index) => verdicts[index] === undefined)];
    });
    const [narrowest, ...rest] = open.sort((a, b) => a.length - b.length);
    const later = rest.map((options): Formula => ({ any: options }));
    return narrowest?.some((option) => satisfiable(new Set([option, ...later]), new Map(domains))) ?? true;
  }

  return !satisfiable(new Set([formula]), new Map());
}
