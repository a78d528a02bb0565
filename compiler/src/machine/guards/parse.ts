import { type Expression, LIMITS } from "@rsa/schemas";
import { type AnyNode, type Comment, type Options, parseExpressionAt, tokenizer, tokTypes } from "acorn";
import { convert } from "./convert.ts";
import { withoutParentheses } from "./convert-leaf.ts";
import { SCOPE_NAMES } from "./library.ts";
import { type ExpressionProblem, Rejection, tooDeep } from "./problem.ts";
import { metered } from "./runtime/budget.ts";

const OPTIONS: Options = { ecmaVersion: 2023, preserveParens: true, allowAwaitOutsideFunction: true };
const SYNTAX_HELP = 'Write one JavaScript expression, such as payload.exit_code === 0 && payload.status !== "failed".';

/** Parses a guard, a criterion or a script into the safe language. `names` are the names that it may use. */
export function parseExpression(
  source: string,
  names: readonly string[] = SCOPE_NAMES,
): { expression: Expression } | { problem: ExpressionProblem } {
  try {
    const bytes = new TextEncoder().encode(source).length;
    if (bytes > LIMITS.guardBytes) {
      const message = `The expression has ${bytes} bytes, and the limit is ${LIMITS.guardBytes}.`;
      const help = "Shorten it, or move it to a guardFunction.";
      throw new Rejection("limit-exceeded", { start: 0, end: source.length }, message, help);
    }
    // One budget covers the checks of all its regular expressions.
    const ast = metered(() => convert(parseJavaScript(source), { names, params: [], depth: 0 }));
    return { expression: { source, ast } };
  } catch (error) {
    if (error instanceof Rejection) return { problem: error.problem };
    throw error;
  }
}

/** Whether a criterion is meant as an expression, allowed or not, and not as prose. */
export function isExpression(criterion: string): boolean {
  try {
    const syntax = withoutParentheses(parseJavaScript(criterion));
    const unsigned = syntax.type === "UnaryExpression" && syntax.operator === "-" ? syntax.argument : syntax;
    return unsigned.type === "Literal" || usesScope(syntax);
  } catch (error) {
    return error instanceof Rejection && error.problem.code === "limit-exceeded";
  }
}

/** Where the first `//` comment of a well-formed expression starts. */
export function lineCommentIn(source: string): number | undefined {
  const comments: Comment[] = [];
  if (source.includes("//")) Array.from(tokenizer(source, { ...OPTIONS, onComment: comments }));
  return comments.find(({ type }) => type === "Line")?.start;
}

function parseJavaScript(source: string): AnyNode {
  let offset = 0;
  try {
    const syntax = parseExpressionAt(source, 0, OPTIONS);
    offset = syntax.end;
    const extra = tokenizer(source.slice(offset), OPTIONS).getToken();
    if (extra.type === tokTypes.eof) return syntax;
    throw Object.assign(new SyntaxError("Unexpected token"), { pos: extra.start });
  } catch (error) {
    const { message, pos = 0 } = error as Error & { pos?: number };
    if (error instanceof RangeError || message.includes("stack space")) throw tooDeep({ start: 0, end: source.length });
    throw syntaxProblem(source, offset + pos, message.replace(/ \(\d+:\d+\)$/, ""));
  }
}

function syntaxProblem(source: string, start: number, reason: string): Rejection {
  const [token] = /^(?:[\p{L}\p{N}_$]+|\S)/u.exec(source.slice(start)) ?? [];
  if (token === undefined) {
    const message = source.trim() ? "The expression ends too early." : "The expression is empty.";
    const end = source.trimEnd().length;
    return new Rejection("guard-syntax", { start: Math.max(0, end - 1), end }, message, SYNTAX_HELP);
  }
  const operator = new Map([
    ["and", "&&"],
    ["or", "||"],
    ["is", "==="],
  ]).get(token.toLowerCase());
  const message = reason === "Unexpected token" ? `Unexpected "${token}" in the expression.` : `${reason}.`;
  const help = operator ? `JavaScript writes "${token}" as ${operator}.` : SYNTAX_HELP;
  return new Rejection("guard-syntax", { start, end: start + token.length }, message, help);
}

function usesScope(root: AnyNode): boolean {
  const pending = [root];
  for (const node of pending) {
    if (node.type === "Identifier" && SCOPE_NAMES.includes(node.name)) return true;
    const hasFixedKey = "computed" in node && !node.computed;
    for (const [role, child] of Object.entries(node)) {
      if (hasFixedKey && (role === "property" || role === "key")) continue;
      for (const part of [child].flat()) if (typeof part?.type === "string") pending.push(part);
    }
  }
  return false;
}
