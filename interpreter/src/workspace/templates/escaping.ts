import Handlebars from "handlebars";

export type Escaping = "none" | "json" | "html";

/** The helper through which a compiled template writes each value. */
export const ESCAPE = "escapeForOutput";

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

/** Parses a template so that each value it writes is escaped for the kind of file. */
export function parseEscaping(text: string, escaping: Escaping): hbs.AST.Program {
  const program = Handlebars.parseWithoutProcessing(text);
  new Escaper(escaping).accept(program);
  return program;
}
