import { CST, Lexer } from "yaml";
import { IGNORE } from "../diagnostics/ignores.ts";
import type { Span } from "../diagnostics/source-text.ts";

/** The lexer's own marks, which take no room in the text. */
const MARKS: string[] = [CST.DOCUMENT, CST.FLOW_END, CST.SCALAR];

/** Where the comments of a YAML text are, if any of them may silence a finding. A `#` inside a value is none. */
export function yamlComments(text: string): Span[] {
  const comments: Span[] = [];
  let [offset, previous] = [0, ""];
  for (const lexeme of text.includes(IGNORE) ? new Lexer().lex(text) : []) {
    if (lexeme.startsWith("#") && previous !== CST.SCALAR) comments.push([offset, offset + lexeme.length]);
    if (!MARKS.includes(lexeme)) offset += lexeme.length;
    previous = lexeme;
  }
  return comments;
}
