/** A guard, criterion or script, parsed into the safe subset of JavaScript. Plain JSON, so a run can store it. */
export interface Expression {
  source: string;
  ast: Node;
}

export type UnaryOperator = "!" | "-" | "+" | "~" | "typeof";
export type LogicalOperator = "&&" | "||" | "??";
export type ComparisonOperator = "==" | "!=" | "===" | "!==" | "<" | "<=" | ">" | ">=";
export type ArithmeticOperator = "+" | "-" | "*" | "/" | "%" | "**" | "&" | "|" | "^" | "<<" | ">>" | ">>>";
export type BinaryOperator = ComparisonOperator | ArithmeticOperator | "in";

export type Node =
  | { kind: "literal"; value: string | number | boolean | null }
  /** Values that JSON cannot hold, by their JavaScript spelling: `undefined`, `NaN`, `Infinity`, `Math.PI`. */
  | { kind: "constant"; name: string }
  | { kind: "regex"; pattern: string; flags: string }
  | { kind: "template"; texts: string[]; values: Node[] }
  /** A name in scope, or a parameter of an enclosing arrow. */
  | { kind: "name"; name: string }
  | { kind: "array"; items: (Node | Spread)[] }
  | { kind: "object"; entries: ({ kind: "entry"; key: Node; value: Node } | Spread)[] }
  /** `a.b` and `a["b"]` both have a literal key. */
  | { kind: "member"; object: Node; key: Node; optional: boolean }
  /** The extent of a `?.` short circuit. */
  | { kind: "chain"; body: Node }
  | { kind: "unary"; operator: UnaryOperator; operand: Node }
  | { kind: "binary"; operator: BinaryOperator; left: Node; right: Node }
  | { kind: "logical"; operator: LogicalOperator; left: Node; right: Node }
  | { kind: "conditional"; test: Node; consequent: Node; alternate: Node }
  /** `Array.isArray(x)`, `Number(x)`: `name` is the whole dotted name. */
  | { kind: "builtin"; name: string; args: Argument[] }
  /** `object.name(args)`. `optional` is `object?.name()`, `optionalCall` is `object.name?.()`. */
  | { kind: "method"; object: Node; name: string; args: Argument[]; optional: boolean; optionalCall: boolean }
  /** An arrow that is called at once. */
  | { kind: "apply"; arrow: Arrow; args: (Node | Spread)[] };

export type Argument = Node | Spread | Arrow;

export interface Spread {
  kind: "spread";
  value: Node;
}

/** Never a value: it stands only as a callback, or is called at once. */
export interface Arrow {
  kind: "arrow";
  params: string[];
  body: Node;
}

/** The names that an expression may use. */
export interface GuardScope {
  /** Holds `signal`, the signal's name. */
  payload: Record<string, unknown>;
  context: Record<string, unknown>;
  /** The path of the state that declares the transition, as is `currentState`. */
  state: string;
  currentState: string;
  event: { id: string; type: "SIGNAL_EMITTED"; state: string; payload: Record<string, unknown> };
}
