import { pathsRead } from "@rsa/compiler/1-parse/template-paths";
import type { Projection, TEMPLATE_HELPERS } from "@rsa/schemas";
import Handlebars from "handlebars";

export type Escaping = "none" | "json" | "html";

const ESCAPE = "escapeForOutput";
const CACHED_TEMPLATES = 256;

const isObject = (value: unknown): boolean => typeof value === "object" && value !== null;

/** A list of plain values is joined by commas. Anything deeper is JSON, which loses nothing. */
function asText(value: unknown): string {
  const isDeep = Array.isArray(value) ? value.some(isObject) : isObject(value);
  return isDeep ? JSON.stringify(value) : String(value ?? "");
}

/** A helper's last argument is Handlebars' own. */
const given = (args: unknown[]): unknown[] => args.slice(0, -1);

function json(...args: unknown[]): string {
  return JSON.stringify(given(args)[0] ?? null, null, 2);
}

const HELPERS: Record<(typeof TEMPLATE_HELPERS)[number], (...args: unknown[]) => unknown> = {
  json,
  toJson: json,
  eq: (a, b) => a === b,
  gt: (a, b) => (a as number) > (b as number),
  lt: (a, b) => (a as number) < (b as number),
  formatDate(...args) {
    const [value] = given(args);
    const date = new Date(value as string);
    return value === null || Number.isNaN(date.getTime()) ? asText(value) : date.toISOString();
  },
};

const handlebars = Handlebars.create();
handlebars.registerHelper(HELPERS);
// Its output would land among a command's results.
handlebars.registerHelper("log", () => "");
handlebars.registerHelper(ESCAPE, (value: unknown, escaping: Escaping) => {
  const text = asText(value);
  return escaping === "json"
    ? JSON.stringify(text).slice(1, -1)
    : escaping === "html"
      ? Handlebars.escapeExpression(text)
      : text;
});

/** Handlebars knows only HTML escaping, so each `{{…}}` is rewritten as a call of our own. */
class Escaper extends Handlebars.Visitor {
  readonly #escaping: Escaping;

  constructor(escaping: Escaping) {
    super();
    this.#escaping = escaping;
  }

  override MustacheStatement(node: hbs.AST.MustacheStatement): void {
    const { path, params, hash, loc } = node;
    const name = String((path as hbs.AST.PathExpression).original);
    const isCall = params.length > 0 || hash !== undefined;
    const isJsonAlready = this.#escaping === "json" && isCall && (name === "json" || name === "toJson");
    const escaping = node.escaped && !isJsonAlready ? this.#escaping : "none";
    const value = isCall ? { type: "SubExpression", path, params, hash, loc } : asPath(path, name);
    Object.assign(node, {
      path: pathTo(ESCAPE, loc),
      params: [value, { type: "StringLiteral", value: escaping, original: escaping, loc }],
      hash: undefined,
      escaped: false,
    });
  }
}

function pathTo(name: string, loc: hbs.AST.SourceLocation): hbs.AST.PathExpression {
  return { type: "PathExpression", data: false, depth: 0, parts: [name], original: name, loc };
}

/** `{{"a b"}}` names a variable, where the same literal as an argument would be a string. */
const asPath = (path: hbs.AST.Node, name: string): hbs.AST.Node =>
  path.type === "PathExpression" ? path : pathTo(name, path.loc);

const paths = new WeakMap<Projection, string[][]>();

/** What a deliverable and the name of its file may read. */
export function pathsOf(projection: Projection): string[][] {
  const read =
    paths.get(projection) ??
    [projection.template, projection.output].flatMap((text) => pathsRead(handlebars.parseWithoutProcessing(text)));
  paths.set(projection, read);
  return read;
}

const compiled = new Map<string, HandlebarsTemplateDelegate>();

export function renderTemplate(text: string, variables: object, escaping: Escaping): string {
  const key = `${escaping} ${text}`;
  let template = compiled.get(key);
  if (!template) {
    const program = handlebars.parseWithoutProcessing(text);
    new Escaper(escaping).accept(program);
    template = handlebars.compile(program);
    if (compiled.size >= CACHED_TEMPLATES) compiled.clear();
    compiled.set(key, template);
  }
  return template(variables, { allowProtoPropertiesByDefault: false, allowProtoMethodsByDefault: false });
}
