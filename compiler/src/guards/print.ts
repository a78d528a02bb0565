import type { Expression } from "@rsa/schemas";
import { SCOPE_NAMES } from "./library.ts";
import { needsMeter } from "./print/needs-meter.ts";
import { printBody } from "./print/node.ts";
import { helperCall, type Printer } from "./print/printer.ts";
import { nodesOf, pathsRead } from "./walk.ts";

export { printGuardHelpers } from "./print/helpers.ts";

/**
 * An expression as strict TypeScript, fit to be an arrow's body. It reads `names` from the scope, all of the type
 * `Loose`, and calls `helpers`, which `printGuardHelpers` declares.
 */
export function printExpression({ ast }: Expression): { code: string; names: string[]; helpers: string[] } {
  const written = nodesOf(ast).flatMap((node) => (node.kind === "arrow" ? node.params : []));
  const printer: Printer = {
    metered: needsMeter(ast),
    helpers: new Set(),
    taken: new Set([...SCOPE_NAMES, ...written]),
    params: new Map(),
  };
  const body = printBody(ast, printer);
  const code = printer.metered ? helperCall(printer, "metered", `() => ${body}`).text : body;
  const names = new Set(pathsRead(ast).map(([root = ""]) => root));
  return { code, names: [...names], helpers: [...printer.helpers] };
}
