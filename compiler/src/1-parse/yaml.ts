import { Composer, CST, type ErrorCode, Lexer, type ParsedNode, Parser, type YAMLError } from "yaml";
import type { Report } from "../diagnostics/report.ts";
import type { Fault, SourceText } from "../diagnostics/source-text.ts";

/** Room for 32 levels of states, two maps each, around a value of 64 levels. */
export const DEEPEST_NESTING = 160;
/** Both leave room for 4 MiB of ordinary manifest, and hold the parser's memory to about what that takes. */
export const MOST_VALUES = 500_000;
const MOST_TOKENS = 2_000_000;
const STARTS_ITEM = `${CST.SCALAR}"'*[{,-?`;
const MOST_ERRORS = 20;

export const TOO_DEEP: Fault = {
  code: "limit-exceeded",
  message: `Maps and lists are nested more than ${DEEPEST_NESTING} deep.`,
  help: "Flatten the structure, and check that no alias stands inside its own anchor.",
};
export const TOO_MUCH: Fault = { code: "limit-exceeded", message: "The manifest holds too many values." };

export const FALSE_SPACE: Fault = {
  code: "yaml-syntax",
  message: "This line holds a no-break or wide space, which YAML takes for a letter.",
  help: "Type the indentation, and the space after the colon, again as ordinary spaces.",
};

/** Text that was copied from a web page has these in its indentation and after its colons. */
export function hasFalseSpace(text: string): boolean {
  return /(^ *|:)[\u00A0\u2000-\u200B\u202F\u3000]/.test(text);
}

const QUOTE_IT = "If this is one piece of text, such as a guard, put quotes around all of it.";
const CLEARER: Partial<Record<ErrorCode, Omit<Fault, "code">>> = {
  TAB_AS_INDENT: { message: "This line is indented with a tab, which YAML forbids.", help: "Indent with spaces." },
  BLOCK_AS_IMPLICIT_KEY: {
    message: "This value holds `: `, or the line after it is indented too far.",
    help: `Line up the keys of a map. ${QUOTE_IT}`,
  },
  UNEXPECTED_TOKEN: { message: "YAML does not expect this here.", help: `Check the indentation. ${QUOTE_IT}` },
};

/** The root node of a YAML text, or undefined once its faults are reported. An empty text has the root null. */
export function parseYaml(source: SourceText, report: Report): ParsedNode | null | undefined {
  const fence = /^```.*/m.exec(source.text);
  if (fence && source.text.slice(0, fence.index).trim() === "") {
    const fault = { message: "This is a Markdown code fence, not YAML.", help: "Remove it, and the one at the end." };
    return void report.add(source.diagnose({ code: "yaml-syntax", ...fault }, [fence.index, fence.index + 3]));
  }
  const tokens = tokenize(source, report);
  if (!tokens) return undefined;

  // Duplicate keys and merges are left to the tree: yaml's own check is quadratic, and its merges lose positions.
  const composer = new Composer({ schema: "core", uniqueKeys: false, merge: false, resolveKnownTags: false });
  limitErrors(composer);
  const documents = [...composer.compose(tokens, true, source.text.length)];
  const [first, ...others] = documents;
  const errors = documents.flatMap((document) => document.errors);
  // Later errors follow from the first more often than not, so each line gives one.
  const lines = new Set<number>();
  for (const error of errors) {
    const { line } = source.place(error.pos[0]);
    const text = source.text.slice(source.lineStart(line), source.lineStart(line + 1));
    if (!lines.has(line)) report.add(source.diagnose(hasFalseSpace(text) ? FALSE_SPACE : explain(error), error.pos));
    lines.add(line);
    if (error.code === "TAB_AS_INDENT") break;
  }
  // One empty document is only a closing `---`.
  const second = others.find(({ contents }, index) => index > 0 || (contents && contents.range[1] > contents.range[0]));
  if (second) {
    const fault = {
      message: "A second YAML document starts here.",
      help: "Remove the `---`: only one document is read.",
    };
    report.add(source.diagnose({ code: "yaml-syntax", ...fault }, [second.range[0], second.range[1]]));
  }
  return errors.length > 0 || second ? undefined : first?.contents;
}

function explain({ code, message }: YAMLError): Fault {
  return { code: "yaml-syntax", message: `${message.slice(0, 200)}.`, ...CLEARER[code] };
}

/** A text can have a million errors, each made with a stack trace, and yaml has no option to stop early. */
function limitErrors(composer: Composer): void {
  const internal = composer as unknown as { onError(at: unknown, code: string, text: string, warning?: boolean): void };
  const { onError } = internal;
  let count = 0;
  internal.onError = (at, code, text, warning) => {
    if (!warning && ++count <= MOST_ERRORS) onError(at, code, text);
  };
}

/** Feeds the parser by hand, so that a hostile text is given up before it fills the memory or the stack. */
function tokenize(source: SourceText, report: Report): CST.Token[] | undefined {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  let [count, items, documents] = [0, 0, 0];
  for (const lexeme of new Lexer().lex(source.text)) {
    for (const token of parser.next(lexeme)) {
      tokens.push(token);
      if (token.type === "error" || (token.type === "document" && ++documents > 2)) return tokens;
    }
    if (STARTS_ITEM.includes(lexeme.charAt(0) || " ")) items++;
    const isTooMuch = ++count > MOST_TOKENS || items > MOST_VALUES;
    const fault = parser.stack.length > DEEPEST_NESTING ? TOO_DEEP : isTooMuch ? TOO_MUCH : undefined;
    if (fault) return void report.add(source.diagnose(fault, [parser.offset - 1, parser.offset]));
  }
  return [...tokens, ...parser.end()];
}
