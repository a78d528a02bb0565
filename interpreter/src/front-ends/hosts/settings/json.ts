import { createScanner, type Node, type ParseError, parse, parseTree, printParseErrorCode } from "jsonc-parser";
import { type Edit, type Format, insert, type Path } from "./format.ts";

const LENIENT = { allowTrailingComma: true, allowEmptyContent: true };

function rootOf(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, LENIENT);
  const [first] = errors;
  if (first) {
    const line = text.slice(0, first.offset).split("\n").length;
    throw new SyntaxError(`is not valid JSON (${printParseErrorCode(first.error)} on line ${line})`);
  }
  if (root && root.type !== "object") throw new SyntaxError("does not hold a JSON object");
  return root;
}

/** The nodes from the root along a path, as far as they exist. Of a repeated key, a host reads the last. */
function walk(root: Node, path: Path): Node[] {
  const nodes = [root];
  for (const [depth, key] of path.entries()) {
    const { type, children = [] } = nodes[depth] as Node;
    const isIndex = typeof key === "number";
    if (type !== (isIndex ? "array" : "object"))
      throw new SyntaxError(`has a "${path[depth - 1]}" that is not ${isIndex ? "a list" : "an object"}`);
    const next = isIndex ? children[key] : children.findLast((one) => one.children?.[0]?.value === key)?.children?.[1];
    if (!next) break;
    nodes.push(next);
  }
  return nodes;
}

const endOf = ({ offset, length }: Node): number => offset + length;

const nest = (path: Path, value: unknown): unknown =>
  path.reduceRight((inner, key) => (typeof key === "number" ? [inner] : { [key]: inner }), value);

const LINE_WIDTH = 80;
const LIST_OF_STRINGS = /^(.*)(\[\n(?:\s*"(?:[^"\\]|\\.)*",?\n)+\s*\])(,?)/gm;

/** A list of strings stays on one line if it fits, as formatters have it. `name` is what stands before the value. */
function print(value: unknown, unit: string, depth: number, name = ""): string {
  const indent = unit.repeat(depth);
  const lines = indent + name + JSON.stringify(value, null, unit).replaceAll("\n", `\n${indent}`);
  const fitted = lines.replace(LIST_OF_STRINGS, (all, before: string, list: string, comma: string) => {
    const line = before + list.replace(/,\n\s*/g, ", ").replace(/\n\s*/g, "") + comma;
    return line.replaceAll("\t", "  ").length <= LINE_WIDTH ? line : all;
  });
  return fitted.slice(indent.length + name.length);
}

function commaAfter(text: string, node: Node | undefined): Edit | undefined {
  if (!node) return undefined;
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  const start = scanner.getTokenOffset();
  return text[start] === "," ? { start, end: start + 1, text: "" } : undefined;
}

/** A comment at the end of a line is about that line, so what is added goes after it. */
const pastComment = (text: string, at: number): number =>
  at + (/^[ \t]*,?[ \t]*\/\/.*/.exec(text.slice(at))?.[0].length ?? 0);

/** JSON, with the comments and trailing commas that some hosts take. */
export const jsonFormat = (indent: string): Format => ({
  read: (text) => rootOf(text) && parse(text, [], LENIENT),
  set(text, path, value) {
    const root = rootOf(text);
    const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? indent;
    if (!root) return [insert(0, `${print(nest(path, value), unit, 0)}\n`)];
    const nodes = walk(root, path);
    const node = nodes.at(-1) as Node;
    const depth = nodes.length - 1;
    const key = node.parent?.type === "property" ? `${JSON.stringify(path.at(-1))}: ` : "";
    if (depth === path.length) return [{ start: node.offset, end: endOf(node), text: print(value, unit, depth, key) }];

    const name = node.type === "object" ? `${JSON.stringify(path[depth])}: ` : "";
    const member = `\n${unit.repeat(depth + 1)}${name}${print(nest(path.slice(depth + 1), value), unit, depth + 1, name)}`;
    const last = node.children?.at(-1);
    // Last in a list, since Codex knows a reviewed hook by its index.
    if (last && node.type === "array") {
      const end = pastComment(text, endOf(last));
      if (end === endOf(last)) return [insert(end, `,${member}`)];
      return commaAfter(text, last) ? [insert(end, `${member},`)] : [insert(endOf(last), ","), insert(end, member)];
    }
    const start = pastComment(text, node.offset + 1);
    if (last) return [insert(start, `${member},`)];
    const isOpen = text.slice(node.offset, endOf(node)).includes("\n");
    return [insert(start, isOpen ? member : `${member}\n${unit.repeat(depth)}`)];
  },
  hasComment(text, path) {
    const node = walk(rootOf(text) as Node, path).at(-1) as Node;
    return text.slice(node.offset, endOf(node)).includes("/");
  },
  remove(text, path) {
    const nodes = walk(rootOf(text) as Node, path);
    const found = nodes.at(-1) as Node;
    const member = found.parent?.type === "property" ? found.parent : found;
    const siblings = member.parent?.children ?? [];
    const comma = commaAfter(text, member) ?? commaAfter(text, siblings[siblings.indexOf(member) - 1]);
    const before = text.slice(0, member.offset);
    // The line end after a comment has to stay, unless another follows.
    const keepsLine = /\/\/.*\s*$/.test(before) && !/^,?[ \t]*\r?\n/.test(text.slice(endOf(member)));
    const start = keepsLine ? member.offset : before.trimEnd().length;
    return [{ start, end: endOf(member), text: "" }, ...(comma ? [comma] : [])];
  },
});
