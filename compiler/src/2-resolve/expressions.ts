import type { Expression, Pointer } from "@rsa/schemas";
import type { Document } from "../1-parse/document.ts";
import { lineCommentIn, parseExpression } from "../machine/guards/parse.ts";
import type { Scope } from "./scope.ts";

export function resolveExpression(
  { document, expressions }: Scope,
  source: string | undefined,
  at: Pointer,
  names?: string[],
  help?: string,
): Expression | undefined {
  if (source === undefined) return undefined;
  const key = `${names}:${source}`;
  const parsed = expressions.get(key) ?? parseExpression(source, names);
  expressions.set(key, parsed);
  if ("expression" in parsed) return isAsMeant(document, parsed.expression, at) ? parsed.expression : undefined;
  const { start, end, ...fault } = parsed.problem;
  document.complain({ ...fault, help: help ?? fault.help, at, within: [start, end] });
  return undefined;
}

/** Two ways in which YAML turns a condition into one that is well-formed and always, or too often, true. */
function isAsMeant(document: Document, { source, ast }: Expression, at: Pointer): boolean {
  const comment = lineCommentIn(source);
  if (comment !== undefined && document.isFolded(at)) {
    const message = "YAML joins these lines, so this comment hides all that follows it.";
    const help = "Write the comment as /* … */, or start the value with `|` to keep its lines.";
    document.complain({ code: "guard-syntax", message, help, at, within: [comment, comment + 2] });
    return false;
  }
  const isText = (ast.kind === "literal" && typeof ast.value === "string") || ast.kind === "template";
  if (!isText || !at.endsWith("/guard")) return true;
  const message = "The whole guard is a text, which is true whatever it says.";
  const help = "Remove the inner quotes. YAML needs one pair at most, and none after `|` or `>`.";
  document.complain({ code: "guard-syntax", message, help, at });
  return false;
}
