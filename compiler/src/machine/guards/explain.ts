import { type Expression, type GuardScope, type Node, orNothing } from "@rsa/schemas";
import { run } from "./closures.ts";
import { field } from "./runtime/access.ts";
import { metered } from "./runtime/budget.ts";
import { pathOf, pathsRead, withoutEvent } from "./walk.ts";
import { showValue, spellPath } from "./wording.ts";

const MOST_FACTS = 4;

/** Why a guard is false, in a few words: the values that its deciding part read, or what it failed on. */
export function explain(expression: Expression, scope: Partial<GuardScope>): string {
  try {
    const value = run(expression.ast, scope);
    const facts = new Set<string>();
    for (const path of pathsToTell(expression.ast, scope)) {
      if (facts.size < MOST_FACTS) facts.add(describe(path, scope));
    }
    return [...facts].join(", ") || `its value is ${showValue(value)}`;
  } catch (error) {
    return (error as Error).message;
  }
}

/** Parts run more than once on the way down. A guard that cannot afford that is explained by all that it reads. */
const pathsToTell = (ast: Node, scope: object): string[][] =>
  orNothing(() => metered(() => decidingPaths(ast, false, scope))) ?? pathsRead(ast);

/** The paths that made a node come out truthy or falsy, as `outcome` says it did. */
function decidingPaths(node: Node, outcome: boolean, scope: object): string[][] {
  if (node.kind === "unary" && node.operator === "!") return decidingPaths(node.operand, !outcome, scope);
  if (node.kind === "logical" && node.operator !== "??") {
    const tookBoth = outcome === (node.operator === "&&");
    if (tookBoth) return [node.left, node.right].flatMap((side) => decidingPaths(side, outcome, scope));
    return decidingPaths(Boolean(run(node.left, scope)) === outcome ? node.left : node.right, outcome, scope);
  }
  if (node.kind === "conditional") {
    const test = Boolean(run(node.test, scope));
    const branch = test ? node.consequent : node.alternate;
    return [...decidingPaths(node.test, test, scope), ...decidingPaths(branch, outcome, scope)];
  }
  const item = decidingItem(node.kind === "chain" ? node.body : node, outcome, scope);
  return item ? [item] : pathsRead(node);
}

/** The path of the item at which an `every` failed or a `some` held. */
function decidingItem(node: Node, outcome: boolean, scope: object): string[] | undefined {
  if (node.kind !== "method" || node.name !== (outcome ? "some" : "every")) return undefined;
  const [callback] = node.args;
  const list = pathOf(node.object);
  if (!list || callback?.kind !== "arrow") return undefined;
  const body: Node = outcome ? callback.body : { kind: "unary", operator: "!", operand: callback.body };
  const index = run({ kind: "chain", body: { ...node, name: "findIndex", args: [{ ...callback, body }] } }, scope);
  return typeof index === "number" && index >= 0 ? [...list, String(index)] : undefined;
}

/** Says what stands at a path, or where along it the data ends. */
function describe(path: string[], scope: object): string {
  let value: unknown = scope;
  let length = 0;
  while (length < path.length && value != null) value = field(value, path[length++]);
  const name = spellPath(withoutEvent(path.slice(0, length)));
  return `${name} is ${value === undefined ? "missing" : showValue(value)}`;
}
