import { PRICE, spend } from "./budget.ts";

/** A place in a pattern that takes one character. `next` says in how many ways each other place follows it. */
export interface AutomatonNode {
  source: string;
  next: Map<AutomatonNode, number>;
}

/** A part of a pattern: the ways into it, out of it, and through it without taking a character. */
interface Part {
  first: Map<AutomatonNode, number>;
  last: Map<AutomatonNode, number>;
  empty: number;
}

export interface Automaton {
  start: AutomatonNode;
  /** Whether a match can only start at `^`. */
  anchored: boolean;
  /** Places from which a match cannot fail. */
  certain: Set<AutomatonNode>;
  /** How many groups and assertions there are. They take no character, but they do take time. */
  marks: number;
}

function tokensOf({ source, unicode }: RegExp): string[] {
  const escapes = unicode ? String.raw`[pPu]\{[^}]*\}|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|` : "";
  const token = [
    String.raw`\[(?:\\.|[^\]\\])*\]`,
    String.raw`\\(?:${escapes}c[A-Za-z]|x[\dA-Fa-f]{2}|u[\dA-Fa-f]{4}|\d+|.)`,
    String.raw`\((?:\?(?:<?[=!]|<[^>]+>|.))?`,
    String.raw`(?:[*+?]|\{\d+(?:,\d*)?\})\??`,
    ".",
  ];
  return source.match(new RegExp(token.join("|"), unicode ? "gsu" : "gs")) ?? [];
}

function boundsOf(token = ""): [min: number, max: number] | undefined {
  const [found, min, comma, max] = /^(?:[*+?]|\{(\d+)(,?)(\d*)\})/.exec(token) ?? [];
  if (!found) return undefined;
  if (min) return [Number(min), comma ? Number(max || Infinity) : Number(min)];
  return [found === "+" ? 1 : 0, found === "?" ? 1 : Infinity];
}

function addWays(
  to: Map<AutomatonNode, number>,
  from: Map<AutomatonNode, number>,
  times = 1,
): Map<AutomatonNode, number> {
  if (times === 0) return to;
  spend((from.size + 1) * PRICE.newObject * 4);
  for (const [place, ways] of from) to.set(place, (to.get(place) ?? 0) + ways * times);
  return to;
}

function emptyPart(ways = 1): Part {
  return { first: new Map(), last: new Map(), empty: ways };
}

function placePart(source: string): Part {
  const place: AutomatonNode = { source, next: new Map() };
  return { first: new Map([[place, 1]]), last: new Map([[place, 1]]), empty: 0 };
}

function link(before: Part, after: Part): void {
  for (const [place, ways] of before.last) addWays(place.next, after.first, ways);
}

function inSequence(before: Part, after: Part): Part {
  link(before, after);
  return {
    first: addWays(before.first, after.first, before.empty),
    last: addWays(after.last, before.last, after.empty),
    empty: Math.min(before.empty * after.empty, Number.MAX_SAFE_INTEGER),
  };
}

/** `copy` makes a new copy of the repeated part. A long optional run is taken as endless, which only adds ways. */
function repeated(copy: () => Part, min: number, max: number): Part {
  // An optional round that takes nothing fails, once for each way in which it takes nothing.
  const round = (): Part => {
    const part = copy();
    return { first: addWays(part.first, placePart("[]").first, part.empty), last: part.last, empty: 0 };
  };
  let required = emptyPart();
  for (let count = 0; count < min; count++) required = inSequence(required, copy());
  let optional = emptyPart();
  if (max - min > 256) {
    optional = { ...round(), empty: 1 };
    link(optional, optional);
  } else {
    for (let count = min; count < max; count++) optional = { ...inSequence(round(), optional), empty: 1 };
  }
  return inSequence(required, optional);
}

/** Every way in which a backtracking engine may walk the pattern. Assertions count as true, which only adds ways. */
export function automatonOf(regex: RegExp): Automaton {
  const tokens = tokensOf(regex);
  let at = 0;
  let anchored = true;
  let asserts = false;
  let marks = 0;

  const choice = (depth: number): Part => {
    const all = emptyPart(0);
    do {
      if (depth === 0 && tokens[at] === "^") at++;
      else if (depth === 0) anchored = false;
      let part = emptyPart();
      while (at < tokens.length && tokens[at] !== "|" && tokens[at] !== ")") part = inSequence(part, term(depth));
      addWays(all.first, part.first);
      addWays(all.last, part.last);
      all.empty += part.empty;
    } while (tokens[at++] === "|");
    return all;
  };

  const term = (depth: number): Part => {
    const from = at;
    const unused = [atom(depth)];
    const bounds = boundsOf(tokens[at]);
    const end = bounds ? at + 1 : at;
    const copy = (): Part => {
      at = from;
      return unused.pop() ?? atom(depth);
    };
    const part = bounds ? repeated(copy, ...bounds) : copy();
    at = end;
    return part;
  };

  const atom = (depth: number): Part => {
    spend(PRICE.newObject * 64);
    const from = at;
    const token = tokens[at++] ?? "";
    if (/^\\(k|c$|[1-9]|0\d)/.test(token)) throw new SyntaxError("the pattern refers back to a group");
    if (/^\(\?[^:=!<]/.test(token)) throw new SyntaxError("the pattern changes its flags midway");
    const isAssertion = /^(\^|\$|\\[bB]|\(\?<?[=!])$/.test(token);
    if (!isAssertion && !token.startsWith("(")) return placePart(token);
    marks++;
    if (!isAssertion) return choice(depth + 1);
    asserts = true;
    if (!token.startsWith("(")) return emptyPart();
    const inside = inSequence(choice(depth + 1), placePart("[]"));
    if (!token.includes("<")) return { ...emptyPart(), first: inside.first };
    if (tokens.slice(from + 1, at).some((inner) => inner.startsWith("(") || boundsOf(inner))) {
      throw new SyntaxError("the pattern has a group or a repetition inside a lookbehind");
    }
    return { ...emptyPart(), first: addWays(new Map(), placePart("[]").first, at - from) };
  };

  const start: AutomatonNode = { source: "", next: new Map() };
  const whole = inSequence({ ...emptyPart(0), last: new Map([[start, 1]]) }, choice(0));
  link(whole, placePart("[]"));
  return { start, anchored, marks, certain: new Set(asserts ? [] : whole.last.keys()) };
}
