import { getOrMake } from "@rsa/schemas";
import { type AutomatonNode, automatonOf } from "./runtime/automaton.ts";
import { metered, PRICE, spend } from "./runtime/budget.ts";
import { characterFlags } from "./runtime/regex-cost.ts";

/** How a pattern's worst case grows with the text. What is neither of the ends is metered as it runs. */
type Growth = "linear" | "uncertain" | "exponential";

type Overlap = (a: AutomatonNode, b: AutomatonNode) => boolean;
type Pair = [AutomatonNode, AutomatonNode];

const FEW_WAYS = 1000;
let basicPlane: string | undefined;

/** Throws a `SyntaxError` for what cannot be bounded, and a `RangeError` for a pattern too large to work out. */
export function growthOf(regex: RegExp): Growth {
  return metered((): Growth => {
    const { start, anchored } = automatonOf(regex);
    const places = reachable([start], (place) => [...place.next.keys()]);
    const overlap = overlapUnder(characterFlags(regex));
    if (waysFrom(start, new Map()) <= FEW_WAYS) return "linear";
    if (!/[*+{]/.test(regex.source)) return "uncertain";
    const forking = [...places].filter((place) => forksAt(place, overlap).length > 0);
    if (forking.some((place) => loopsInTwoWays(place, overlap))) return "exponential";
    // Overlap is looked for in the basic plane only, so it proves nothing about a Unicode pattern.
    return forking.length === 0 && anchored && !regex.multiline && !regex.unicode ? "linear" : "uncertain";
  });
}

function reachable<T>(from: T[], next: (item: T) => T[]): Set<T> {
  const found = new Set(from);
  for (const item of found) {
    for (const other of next(item)) {
      spend(PRICE.newObject);
      found.add(other);
    }
  }
  return found;
}

/** The number of paths that start at a place: endless if a loop lies ahead. */
function waysFrom(start: AutomatonNode, known: Map<AutomatonNode, number>): number {
  let total = known.get(start);
  if (total !== undefined) return total;
  known.set(start, Infinity);
  if (known.size > FEW_WAYS) return Infinity;
  total = 1;
  for (const [place, ways] of start.next) total += ways * waysFrom(place, known);
  known.set(start, total);
  return total;
}

function overlapUnder(flags: string): Overlap {
  const known = new Map<string, boolean>();
  basicPlane ??= Array.from({ length: 0x10000 }, (_, code) => String.fromCharCode(code)).join("");
  const alphabet = basicPlane;
  return (a, b) => {
    spend(PRICE.newObject);
    const both = `(?=${a.source})(?:${b.source})`;
    return getOrMake(known, both, () => {
      const candidates = [a.source, b.source].find((source) => /^[^.]$/u.test(source)) ?? alphabet;
      spend(PRICE.newObject * 16 + candidates.length * PRICE.scannedChar * 2);
      return new RegExp(both, flags).test(candidates);
    });
  };
}

/** The pairs of places that one character can lead to from a pair of places. */
function stepTogether([a, b]: Pair, overlap: Overlap): Pair[] {
  const others = [...b.next.keys()];
  return [...a.next.keys()].flatMap((left) =>
    others.filter((right) => overlap(left, right)).map((right): Pair => [left, right]),
  );
}

/** Where two ways part on the same character. */
function forksAt(place: AutomatonNode, overlap: Overlap): Pair[] {
  const forks = stepTogether([place, place], overlap);
  const doubled = [...place.next].filter(([, ways]) => ways > 1).map(([next]): Pair => [next, next]);
  return [...forks.filter(([a, b]) => a !== b), ...doubled];
}

/** Whether one text leads from a place back to it in two ways, so that each repetition doubles the work. */
function loopsInTwoWays(place: AutomatonNode, overlap: Overlap): boolean {
  if (!reachable([...place.next.keys()], (other) => [...other.next.keys()]).has(place)) return false;
  const pairs = new Map<AutomatonNode, Map<AutomatonNode, Pair>>();
  const unique = (pair: Pair): Pair =>
    getOrMake(
      getOrMake(pairs, pair[0], () => new Map()),
      pair[1],
      () => pair,
    );
  const reached = reachable(forksAt(place, overlap).map(unique), (pair) => stepTogether(pair, overlap).map(unique));
  return reached.has(unique([place, place]));
}
