import { pathsRead } from "@rsa/compiler/1-parse/template-paths";
import Handlebars from "handlebars";
import { ESCAPE, type Escaping } from "./escaping.ts";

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

export const findPaths = (text: string): string[][] => pathsRead(Handlebars.parseWithoutProcessing(text));

/** A JavaScript expression, which Handlebars' runtime takes. */
export function compileTemplate(text: string, escaping: Escaping): string {
  const program = Handlebars.parseWithoutProcessing(text);
  new Escaper(escaping).accept(program);
  return Handlebars.precompile(program) as string;
}
