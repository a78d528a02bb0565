import { valueAt } from "@rsa/compiler/guards/evaluate";
import { type AST, getStaticTOMLValue, ParseError, parseTOML } from "toml-eslint-parser";
import { type Format, literal, type Placed, SERVER_NAME } from "./config.ts";

const TABLE = `mcp_servers.${SERVER_NAME}`;

/** Codex hands a server only the variables that its entry names. */
const FORWARDED = [
  "TYPESAFE_API_KEY",
  "TYPESAFE_BASE_URL",
  "RSA_JUDGE_MODEL",
  "RSA_JUDGE_BASE_URL",
  "RSA_JUDGE_API_KEY",
  "RSA_JUDGE_TIMEOUT_MS",
  "RSA_DATABASE_URL",
];

function parse(text: string, fault: (error: ParseError) => string): AST.TOMLProgram {
  try {
    return parseTOML(text);
  } catch (error) {
    throw error instanceof ParseError ? new SyntaxError(fault(error)) : error;
  }
}

function placed({ body }: AST.TOMLTable, name: string): Placed | undefined {
  const node = body.find(({ key }) => getStaticTOMLValue(key).join(".") === name)?.value;
  return node && { value: getStaticTOMLValue(node), start: node.range[0], end: node.range[1] };
}

/** The `config.toml` of Codex. */
export const tomlFormat: Format = {
  find(text) {
    const program = parse(text, ({ message, lineNumber }) => `is not valid TOML (${message} on line ${lineNumber})`);
    const table = program.body[0].body.find(
      (node): node is AST.TOMLTable => node.type === "TOMLTable" && node.resolvedKey.join(".") === TABLE,
    );
    if (table) return { command: placed(table, "command"), args: placed(table, "args") };
    const settings = getStaticTOMLValue(program);
    if (Array.isArray(valueAt(settings, "mcp_servers"))) throw new SyntaxError("has a list as its mcp_servers");
    return ["command", "url"].some((key) => valueAt(settings, `${TABLE}.${key}`) !== undefined) ? {} : undefined;
  },
  add(text, { command, args }) {
    const gap = text === "" ? "" : text.endsWith("\n") ? "\n" : "\n\n";
    const table = `${gap}[${TABLE}]\ncommand = ${literal(command)}\nargs = ${literal(args)}\nenv_vars = ${literal(FORWARDED)}\n`;
    parse(
      text + table,
      () => `writes mcp_servers in a form that [${TABLE}] cannot extend: use [mcp_servers.NAME] tables`,
    );
    return [{ start: text.length, end: text.length, text: table }];
  },
};
