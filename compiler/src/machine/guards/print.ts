import type { Expression } from "@rsa/schemas";
import { SCOPE_NAMES } from "./library.ts";
import { needsMeter } from "./print/needs-meter.ts";
import { printBody, printList, printNode } from "./print/node.ts";
import { helperCall, type Printer } from "./print/printer.ts";
import { nodesOf, pathsRead } from "./walk.ts";

/**
 * An expression as strict TypeScript, fit to be an arrow's body. It reads `names` from the scope, all of the type
 * `Loose`, and calls `helpers`, which the module must declare. `space` stands wherever a line may be broken.
 */
export function printExpression(
  { ast }: Pick<Expression, "ast">,
  space = " ",
): { code: string; names: string[]; helpers: string[] } {
  const written = nodesOf(ast).flatMap((node) => (node.kind === "arrow" ? node.params : []));
  const printer: Printer = {
    metered: needsMeter(ast),
    node: printNode,
    list: printList,
    space,
    helpers: new Set(),
    taken: new Set([...SCOPE_NAMES, ...written]),
    params: new Map(),
  };
  const body = printBody(ast, printer);
  const code = printer.metered ? helperCall(printer, "metered", `() => ${body}`).text : body;
  const names = new Set(pathsRead(ast).map(([root = ""]) => root));
  return { code, names: [...names], helpers: [...printer.helpers] };
}
