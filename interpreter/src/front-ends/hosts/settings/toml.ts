import { type AST, getStaticTOMLValue, ParseError, parseTOML } from "toml-eslint-parser";
import { type Edit, type Format, insert, type Path } from "./format.ts";

function parse(text: string, fault?: string): AST.TOMLProgram {
  try {
    return parseTOML(text);
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    throw new SyntaxError(fault ?? `is not valid TOML (${error.message} on line ${error.lineNumber})`);
  }
}

/** JSON and TOML spell a string, a number and a list of them alike. */
const literal = (value: unknown): string =>
  Array.isArray(value) ? `[${value.map(literal).join(", ")}]` : JSON.stringify(value);

const tablesOf = (text: string): AST.TOMLTable[] =>
  parse(text).body[0].body.filter((node) => node.type === "TOMLTable");

const tableAt = (text: string, path: Path): AST.TOMLTable | undefined =>
  tablesOf(text).find(({ resolvedKey }) => resolvedKey.join(".") === path.join("."));

function pairAt(text: string, path: Path): AST.TOMLKeyValue | undefined {
  const body = path.length === 1 ? parse(text).body[0].body : (tableAt(text, path.slice(0, -1))?.body ?? []);
  return body
    .filter((node) => node.type === "TOMLKeyValue")
    .find(({ key }) => getStaticTOMLValue(key).join(".") === path.at(-1));
}

const lineEnd = (text: string, from: number): number => from + text.slice(from).search(/\r?\n|$/);

/** A node's lines, with the blank line above them. */
function linesOf(text: string, { range: [start, end] }: AST.TOMLNode): Edit {
  const above = /(?<=\n)\r?\n[ \t]*$|[ \t]*$/.exec(text.slice(0, start))?.[0] ?? "";
  return { start: start - above.length, end: end + (/^.*\r?\n?/.exec(text.slice(end))?.[0].length ?? 0), text: "" };
}

/** The `config.toml` of Codex. It writes plain values, at the top or in a table with a header. */
export const tomlFormat: Format = {
  read: (text) => getStaticTOMLValue(parse(text)),
  set(text, path, value) {
    const pair = pairAt(text, path);
    if (pair) return [{ start: pair.value.range[0], end: pair.value.range[1], text: literal(value) }];
    const line = `${path.at(-1)} = ${literal(value)}`;
    if (path.length === 1) return [insert(0, `${line}\n`)];
    const table = tableAt(text, path.slice(0, -1));
    if (table) return [insert(lineEnd(text, table.range[1]), `\n${line}`)];

    if (tablesOf(text).some(({ kind, resolvedKey }) => kind === "array" && resolvedKey[0] === path[0]))
      throw new SyntaxError(`has a list as its ${path[0]}`);
    const header = `[${path.slice(0, -1).join(".")}]`;
    const added = `${text === "" ? "" : text.endsWith("\n") ? "\n" : "\n\n"}${header}\n${line}\n`;
    parse(text + added, `writes ${path[0]} in a form that ${header} cannot extend: use [${path[0]}.NAME] tables`);
    return [insert(text.length, added)];
  },
  remove(text, path) {
    const pair = pairAt(text, path);
    const within = tablesOf(text).filter(({ resolvedKey }) => path.every((key, index) => resolvedKey[index] === key));
    return (pair ? [pair] : within).map((node) => linesOf(text, node));
  },
};
