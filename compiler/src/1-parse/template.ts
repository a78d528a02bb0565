import { messageOf, TEMPLATE_HELPERS } from "@rsa/schemas";
import { parser, parseWithoutProcessing } from "handlebars/dist/cjs/handlebars/compiler/base.js";
import type { Fault } from "../diagnostics/source-text.ts";
import { quote, suggest } from "../machine/model/wording.ts";
import { childrenOf, pathsRead, type SyntaxNode } from "./template-paths.ts";

const ONE_ARGUMENT_BLOCKS = ["if", "unless", "each", "with"];
const HELPERS = [...ONE_ARGUMENT_BLOCKS, "lookup", "log", ...TEMPLATE_HELPERS];

type Position = SyntaxNode["loc"]["start"];

export interface TemplateFacts {
  faults: (Fault & Position)[];
  paths: string[][];
  /** Where each of the paths that name a variable is written. */
  reads: ({ path: string[]; length: number } & Position)[];
  comments: { start: Position; end: Position }[];
}

const NOTHING: TemplateFacts = { faults: [], paths: [], reads: [], comments: [] };

/** Finds what a Handlebars template reads, and what would make it fail, without rendering it. */
export function inspectTemplate(text: string): TemplateFacts {
  if (!text.includes("{{")) return NOTHING;

  let root: SyntaxNode;
  try {
    root = parseWithoutProcessing(text) as SyntaxNode;
  } catch (error) {
    return { ...NOTHING, faults: [nulFault(text) ?? syntaxFault(error)] };
  }
  const nodes = descendants(root);
  const inlinePartials = new Set(nodes.map((node) => node.type === "DecoratorBlock" && node.params?.[0]?.original));
  const paths = pathsRead(root);
  const read = new Set(paths);
  return {
    faults: nodes.flatMap((node) => {
      const fault = callFault(node, inlinePartials);
      return fault ? [{ code: "template-syntax", ...fault, ...node.loc.start }] : [];
    }),
    paths,
    reads: nodes.flatMap(({ parts, original, loc }) =>
      parts && read.has(parts) ? [{ path: parts, length: String(original).length, ...loc.start }] : [],
    ),
    comments: nodes.filter(({ type }) => type === "CommentStatement").map(({ loc }) => loc),
  };
}

function descendants(root: SyntaxNode): SyntaxNode[] {
  const nodes = [root];
  for (const node of nodes) for (const child of childrenOf(node)) nodes.push(child);
  return nodes;
}

function callFault(
  { type, path, name, params = [] }: SyntaxNode,
  partials: Set<unknown>,
): Omit<Fault, "code"> | undefined {
  if (type === "PartialStatement" && name?.original !== "@partial-block" && name?.type !== "SubExpression") {
    if (partials.has(name?.original)) return undefined;
    return { message: `There is no partial ${quote(String(name?.original))}.`, help: "Write its text in place." };
  }
  if (!path || type?.startsWith("Decorator")) return undefined;
  const helper = String(path.original);
  if (ONE_ARGUMENT_BLOCKS.includes(helper) && (params.length !== 1 || type !== "BlockStatement")) {
    const help = `Write \`{{#${helper} value}}…{{/${helper}}}\`. To compare, use \`(eq a b)\` as the value.`;
    return { message: `${quote(helper)} is a block with exactly one argument.`, help };
  }
  // Without arguments, an unknown name is a variable.
  if (params.length === 0 || HELPERS.includes(helper)) return undefined;
  const help = `${suggest(helper, HELPERS)} Write \`\\{{\` for braces that are meant as text.`;
  return { message: `There is no helper ${quote(helper)}.`, help };
}

/** Handlebars stops at one, and blames the braces. */
function nulFault(text: string): (Fault & Position) | undefined {
  if (!text.includes("\0")) return undefined;
  const lines = text.slice(0, text.indexOf("\0")).split("\n");
  const fault = { message: "The file holds a NUL character.", help: "Remove it, and save the file as UTF-8." };
  return { code: "template-syntax", ...fault, line: lines.length, column: lines.at(-1)?.length ?? 0 };
}

function syntaxFault(error: unknown): Fault & Position {
  const { lineNumber, column } = error as { lineNumber?: number; column?: number };
  const text = messageOf(error);
  if (lineNumber !== undefined) {
    const message = `This block is not closed as it was opened: ${text.replace(/ - \d+:\d+$/, "")}.`;
    return {
      code: "template-syntax",
      message: text.includes("doesn't match") ? message : text,
      line: lineNumber,
      column: column ?? 0,
    };
  }
  const message = text.endsWith("got 'EOF'")
    ? "The template ends inside a block or a `{{`."
    : "This is not valid Handlebars.";
  const { last_line, last_column } = parser.lexer.yylloc;
  return { code: "template-syntax", message, line: last_line, column: Math.max(0, last_column - 1) };
}
