import { type Automaton, type AutomatonNode, automatonOf } from "./automaton.ts";
import { meter, PRICE, spend } from "./budget.ts";

/** What a place does with a character: how many ways on it tries, and which of them take it. */
interface Move {
  tried: number;
  taken: [Walker, number][];
}

interface Walker {
  place: AutomatonNode;
  moves: Map<number, Move>;
  /** The most ways that can stand here: once one stands where a match is certain, the engine tries no other. */
  most: number;
  ways: number;
  arriving: number;
}

/** The flags that decide which characters a place takes. */
export function characterFlags(regex: RegExp): string {
  return regex.flags.replace(/[^isu]/g, "");
}

/** Follows all ways through the pattern at once, in linear time, and pays for each that backtracking could try. */
function payerFor(regex: RegExp, { start, anchored, certain, marks }: Automaton): (text: string) => void {
  const walkers = new Map<AutomatonNode, Walker>();
  const { multiline, unicode } = regex;
  const pricePerTry = (PRICE.scannedChar / 2) * (1 + marks / 4);

  const walkerAt = (place: AutomatonNode): Walker => {
    const most = certain.has(place) ? 1 : Infinity;
    const walker = walkers.get(place) ?? { place, moves: new Map(), most, ways: 0, arriving: 0 };
    walkers.set(place, walker);
    return walker;
  };

  const learn = (walker: Walker, code: number): Move => {
    const move: Move = { tried: 0, taken: [] };
    for (const [place, ways] of walker.place.next) {
      spend(PRICE.newObject * 4 + place.source.length);
      move.tried += ways;
      const takes = new RegExp(place.source, characterFlags(regex)).test(String.fromCodePoint(code));
      if (takes) move.taken.push([walkerAt(place), ways]);
    }
    walker.moves.set(code, move);
    return move;
  };

  return (text) => {
    const first = walkerAt(start);
    first.ways = 1;
    let active = [first];
    for (let at = 0; at <= text.length && (active.length > 0 || multiline); ) {
      const code = (unicode ? text.codePointAt(at) : text.charCodeAt(at)) || 0;
      at += code > 0xffff ? 2 : 1;
      const next: Walker[] = [];
      let steps = 1 / 4;
      for (const walker of active) {
        const { tried, taken } = walker.moves.get(code) ?? learn(walker, code);
        steps += (1 + taken.length) / 2 + walker.ways * tried * pricePerTry;
        for (const [target, ways] of taken) {
          if (target.arriving === 0) next.push(target);
          target.arriving += walker.ways * ways;
        }
      }
      for (const walker of next) {
        walker.ways = Math.min(walker.arriving, walker.most);
        walker.arriving = 0;
      }
      spend(steps);
      const endsLine = code === 10 || code === 13 || code === 0x2028 || code === 0x2029;
      if (!anchored || (multiline && endsLine)) next.push(first);
      active = next;
    }
  };
}

/** Pays, before the native engine starts, for the most work that it could do on this text. */
export function payForRegex(regex: RegExp, text: string): void {
  const key = String(regex);
  spend(PRICE.newObject + key.length);
  if (!meter.cache.has(key)) meter.cache.set(key, payerFor(regex, automatonOf(regex)));
  meter.cache.get(key)(text);
}
