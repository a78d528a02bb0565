import type { BinaryOperator, Node } from "@rsa/schemas";
import type { NodeOf } from "../walk.ts";
import { isDataKey } from "./access.ts";
import {
  asOneOf,
  atLeast,
  type Code,
  cast,
  helperCall,
  listed,
  type Printer,
  paid,
  RANK,
  type StaticType,
  unnarrowed,
} from "./printer.ts";

const LEVELS = ["|", "^", "&", "== != === !==", "< <= > >= in", "<< >> >>>", "+ -", "* / %", "**"];
const rankOf = (operator: BinaryOperator): number => 5 + LEVELS.findIndex((row) => row.split(" ").includes(operator));
const TYPEOF_RESULT = /^"(string|number|boolean|undefined|object|function)"$/;
const PRIMITIVES: StaticType[] = ["boolean", "number", "string"];

export function printUnary({ operator, operand }: NodeOf<"unary">, printer: Printer): Code {
  const rank = RANK.unary;
  if (operator === "!") return { text: `!${atLeast(rank, printTest(operand, printer))}`, rank, type: "boolean" };
  const code = printer.node(operand, printer);
  if (operator === "typeof") {
    return { text: `typeof ${atLeast(rank, unnarrowed(code))}`, rank, type: "string", known: true };
  }
  const value = atLeast(RANK.chain, asOneOf(paid(printer, "operand", code), "number"));
  return { text: `${operator}${value}`, rank, type: "number", known: code.known };
}

export function printBinary(node: NodeOf<"binary">, printer: Printer): Code {
  const { operator } = node;
  const printOperand = (side: Node): Code => {
    const code = printer.node(side, printer);
    const isConverted = !/^(===|!==|in)$/.test(operator) && side.kind !== "literal";
    return isConverted ? paid(printer, "operand", code) : code;
  };
  const [left, right] = [printOperand(node.left), printOperand(node.right)];
  if (operator === "in" && !isDataKey(node.left, node.right, printer)) {
    return helperCall(printer, "has", listed(paid(printer, "operand", left)), listed(right));
  }
  const [first, second, type] = typed(node, left, right);
  const rank = rankOf(operator);
  // TypeScript reads `a < b > (c)` as a call with type arguments, and is lenient about what stands between the two.
  const enclose = (code: Code, least: number): string =>
    atLeast(code.text.includes("<") ? Math.max(least, RANK.unary) : least, code);
  const hidden = /^<<?$/.test(operator) && second.text.includes(">");
  const after = hidden ? helperCall(printer, "loose", second.text).text : enclose(second, rank + 1);
  const code: Code = {
    text: `${enclose(first, operator === "**" ? RANK.chain : rank)} ${operator}${printer.space}${after}`,
    rank,
    type,
  };
  return operator === "+" ? paid(printer, "made", code) : code;
}

/** The operands, cast where TypeScript would reject them, and the type of the result. */
function typed(node: NodeOf<"binary">, left: Code, right: Code): [Code, Code, StaticType] {
  const { operator } = node;
  if (operator === "in") return [asOneOf(left, "string", "number"), asOneOf(right), "boolean"];
  if (/^[=!]=/.test(operator)) return [...comparable(node, left, right), "boolean"];
  if (!/^(\+|[<>]=?)$/.test(operator)) return [asOneOf(left, "number"), asOneOf(right, "number"), "number"];
  const [first, second] = [asOneOf(left, "number", "string"), asOneOf(right, "number", "string")];
  const types = [first.type, second.type];
  if (operator === "+")
    return [first, second, types.includes("string") ? "string" : types.includes("loose") ? "loose" : "number"];
  return [second.type === "loose" ? first : asOneOf(first, second.type), second, "boolean"];
}

function comparable(node: NodeOf<"binary">, left: Code, right: Code): [Code, Code] {
  const castIfNeverEqual = (side: Node, code: Code): Code =>
    ["array", "object", "regex"].includes(side.kind) || code.text === "NaN" ? cast(code) : code;
  const [first, second] = [castIfNeverEqual(node.left, left), castIfNeverEqual(node.right, right)];
  const isTypeTest = (side: Node, other: Code): boolean =>
    side.kind === "unary" && side.operator === "typeof" && TYPEOF_RESULT.test(other.text);
  const overlap =
    [first, second].some(({ type, text }) => type === "loose" || text === "null" || text === "undefined") ||
    (first.type === second.type && PRIMITIVES.includes(first.type) && !(first.known && second.known)) ||
    isTypeTest(node.left, second) ||
    isTypeTest(node.right, first);
  return [overlap ? first : cast(first), second];
}

/** A node whose truth is tested. TypeScript judges that by syntax too, and looks through a cast. */
function printTest(node: Node, printer: Printer): Code {
  const code = printer.node(node, printer);
  const isEvident = ["literal", "constant", "regex", "template", "array", "object", "conditional"].includes(node.kind);
  if (isEvident) return helperCall(printer, "loose", code.text);
  return code.known ? cast(code) : asOneOf(code, ...PRIMITIVES);
}

/** The type of a value that is one of these. */
function unionOf(codes: Code[]): StaticType {
  if (codes.some(({ type }) => type === "loose")) return "loose";
  return codes.every(({ type, known }) => type === "boolean" && !known) ? "boolean" : "other";
}

export function printLogical(node: NodeOf<"logical">, printer: Printer): Code {
  const { operator } = node;
  const run = (part: Node): Node[] =>
    part.kind === "logical" && part.operator === operator ? [...run(part.left), ...run(part.right)] : [part];
  const operands = run(node).map((part, at, all): Code => {
    if (at === all.length - 1) return printer.node(part, printer);
    if (operator !== "??") return printTest(part, printer);
    const code = printer.node(part, printer);
    const mayBeNullish = ["name", "member", "chain", "method", "builtin", "apply"].includes(part.kind);
    return mayBeNullish ? asOneOf(code) : helperCall(printer, "loose", code.text);
  });
  const text = operands.map((code) => atLeast(RANK.logical + 1, code)).join(` ${operator}${printer.space}`);
  return { text, rank: RANK.logical, type: unionOf(operands) };
}

export function printConditional(node: NodeOf<"conditional">, printer: Printer): Code {
  const test = atLeast(RANK.logical, printTest(node.test, printer));
  const [consequent, alternate] = [printer.node(node.consequent, printer), printer.node(node.alternate, printer)];
  const text = [test, `? ${atLeast(RANK.logical, consequent)}`, `: ${alternate.text}`].join(printer.space);
  return { text, rank: RANK.conditional, type: unionOf([consequent, alternate]) };
}
