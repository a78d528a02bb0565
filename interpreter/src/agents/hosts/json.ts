import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { type Edit, type Format, literal, type Placed, SERVER_NAME } from "./config.ts";

const SERVERS = "mcpServers";

function rootOf(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (first) {
    const line = text.slice(0, first.offset).split("\n").length;
    throw new SyntaxError(`is not valid JSON (${printParseErrorCode(first.error)} on line ${line})`);
  }
  if (root && root.type !== "object") throw new SyntaxError("does not hold a JSON object");
  return root;
}

/** Of a repeated key, a host reads the last. */
const memberOf = (object: Node | undefined, key: string): Node | undefined =>
  object?.children?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1];

function serversOf(root: Node | undefined): Node | undefined {
  const servers = memberOf(root, SERVERS);
  if (servers && servers.type !== "object") throw new SyntaxError(`has a "${SERVERS}" that is not an object`);
  return servers;
}

const placed = (node: Node | undefined): Placed | undefined =>
  node && { value: getNodeValue(node), start: node.offset, end: node.offset + node.length };

const nested = (key: string, lines: string[], unit: string): string[] => [
  `"${key}": {`,
  ...lines.map((line) => unit + line),
  "}",
];

/** Puts a member first in an object, where it needs no comma after anyone else's. */
function prepend(text: string, object: Node, lines: string[], outer: string, unit: string): Edit {
  const start = object.offset + 1;
  const member = lines.map((line) => `\n${outer}${unit}${line}`).join("");
  if (object.children?.length) return { start, end: start, text: `${member},` };
  const isOpen = text.slice(start, object.offset + object.length).includes("\n");
  return { start, end: start, text: isOpen ? member : `${member}\n${outer}` };
}

/** The `mcpServers` file of Claude Code and Cursor. */
export const jsonFormat: Format = {
  find(text) {
    const entry = memberOf(serversOf(rootOf(text)), SERVER_NAME);
    return entry && { command: placed(memberOf(entry, "command")), args: placed(memberOf(entry, "args")) };
  },
  add(text, { command, args }) {
    const root = rootOf(text);
    const servers = serversOf(root);
    const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
    const entry = nested(SERVER_NAME, [`"command": ${literal(command)},`, `"args": ${literal(args)}`], unit);
    if (servers) return [prepend(text, servers, entry, unit, unit)];
    const section = nested(SERVERS, entry, unit);
    if (root) return [prepend(text, root, section, "", unit)];
    return [{ start: 0, end: 0, text: `{\n${section.map((line) => `${unit}${line}\n`).join("")}}\n` }];
  },
};
