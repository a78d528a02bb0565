import type { Argument, Node } from "@rsa/schemas";

/** The one name that the helpers add to a generated machine. */
export const HELPERS_NAME = "safe";

export interface Printer {
  /** The parts of the printer call each other through these two. */
  node(node: Node, printer: Printer): Code;
  list(nodes: Argument[], printer: Printer): string;
  /** Whether the guard pays for its steps, as it does in the evaluator. */
  metered: boolean;
  space: string;
  helpers: Set<string>;
  /** Names that a new parameter cannot have. */
  taken: Set<string>;
  /** The printed name of each parameter in reach. */
  params: ReadonlyMap<string, string>;
}

/** What TypeScript takes a piece of code for. `other` is whatever is safe only after a cast. */
export type StaticType = "loose" | "boolean" | "number" | "string" | "list" | "other";

export interface Code {
  text: string;
  /** How tightly it binds. */
  rank: number;
  type: StaticType;
  /** Whether TypeScript may know its very value. */
  known?: boolean;
}

/** JavaScript's precedence. The binary operators lie between `logical` and `unary`. */
export const RANK = { conditional: 2, logical: 3, unary: 14, chain: 16, primary: 17 } as const;

export function primary(text: string, type: StaticType): Code {
  return { text, rank: RANK.primary, type };
}

export function atLeast(rank: number, code: Code): string {
  return code.rank < rank ? `(${code.text})` : code.text;
}

/** A unary operand gets parentheses of its own, since TypeScript emits `(-a as Loose) ** b` as `-a ** b`. */
export function cast(code: Code): Code {
  return primary(`(${atLeast(RANK.chain, code)} as Loose)`, "loose");
}

/** The code, cast unless it is loose or has one of these types. */
export function asOneOf(code: Code, ...types: StaticType[]): Code {
  return code.type === "loose" || types.includes(code.type) ? code : cast(code);
}

/** TypeScript narrows a name or an element that a type test looks at, and then rejects other uses of it. */
export function unnarrowed(code: Code): Code {
  return code.type === "loose" && /^[\w$]+$|\]$/.test(code.text) ? cast(code) : code;
}

export function helperCall(printer: Printer, name: string, ...args: string[]): Code {
  printer.helpers.add(name);
  return primary(`${HELPERS_NAME}.${name}(${args.join(`,${printer.space}`)})`, "loose");
}

/** The code, passed through one of the budget's functions where the guard is metered. */
export function paid(printer: Printer, name: "operand" | "made" | "items" | "fields", code: Code): Code {
  const isFree = name === "operand" && (code.type === "number" || code.type === "boolean");
  return printer.metered && !isFree ? helperCall(printer, name, listed(code)) : code;
}

/** Code as an item of a list, where TypeScript would read `a < b, c > (d)` as a call with type arguments. */
export function listed(code: Code): string {
  return code.rank < RANK.unary && code.text.includes("<") ? `(${code.text})` : code.text;
}

export function freshName(printer: Printer, wanted: string): string {
  let name = wanted;
  for (let count = 2; printer.taken.has(name); count++) name = `${wanted}${count}`;
  printer.taken.add(name);
  return name;
}

export function isPlainName(text: string): boolean {
  return /^[A-Za-z_$][\w$]*$/.test(text);
}

/** A string literal on one line, with nothing in it that could hide or reorder the code around it. */
export function quote(text: string): string {
  const asEscape = (char: string): string => `\\u{${char.codePointAt(0)?.toString(16)}}`;
  return JSON.stringify(text).replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029\ufeff]/gu, asEscape);
}
