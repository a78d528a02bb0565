import type { Argument, Node } from "@rsa/schemas";
import { growthOf } from "../regex-check.ts";
import { childrenOf, nodesOf, pathsRead } from "../walk.ts";

/** Calls whose result can be of any size, however small their input. */
const UNBOUNDED = /^(Array|Array\.from|flat|flatMap|repeat|padStart|padEnd)$/;
/** Calls whose result can be several times their input. */
const GROWING = /^(join|map|replace|replaceAll|normalize|JSON\.stringify)$/;
/** Calls that hold or copy several values, which an arrow could feed back to them. */
const COMBINING = /^(concat|fill|split|toSpliced|with|Array\.of|Object\.fromEntries)$/;

const MOST_LOOPS = 3;
const MOST_LITERAL_STEPS = 1_000_000;

const nameOf = (node: Argument): string => (node.kind === "method" || node.kind === "builtin" ? node.name : "");
const isSum = (node: Argument): boolean => node.kind === "binary" && node.operator === "+";
const isShortLiteral = (node: Argument): boolean => node.kind === "literal" && String(node.value).length <= 8;

/** Whether a guard's own text could make it run long or grow large. Other guards are printed as they were written. */
export function needsMeter(ast: Node): boolean {
  const nodes = nodesOf(ast);
  const inArrows = new Set(nodes.flatMap((node) => (node.kind === "arrow" ? nodesOf(node.body) : [])));
  const sums = [...inArrows].filter(isSum);
  const folds = nodes.filter((node) => nameOf(node).startsWith("reduce"));
  const loops = loopDepth(ast);
  return (
    nodes.some(isUnbounded) ||
    nodes.filter((node) => GROWING.test(nameOf(node))).length > 2 ||
    [...inArrows].some(combines) ||
    sums.length > 4 ||
    (sums.length > 0 && !folds.every(isRunningTotal)) ||
    loops > MOST_LOOPS ||
    nodes.reduce((size, node) => Math.max(size, literalSize(node)), 0) ** loops > MOST_LITERAL_STEPS
  );
}

function isUnbounded(node: Argument): boolean {
  if (node.kind === "regex") return growthOf(new RegExp(node.pattern, node.flags)) !== "linear";
  if (node.kind !== "method") return UNBOUNDED.test(nameOf(node));
  const [first, second] = node.args;
  if (/^(match|matchAll|search)$/.test(node.name)) return first?.kind !== "regex";
  if (node.name === "join") return first !== undefined && !isShortLiteral(first);
  if (!node.name.startsWith("replace")) return UNBOUNDED.test(node.name);
  return second?.kind !== "literal" || !isShortLiteral(second) || String(second.value).includes("$");
}

/** `(total, item) => total + item.size` reads its total once, so it cannot double it. */
function isRunningTotal(fold: Argument): boolean {
  const [, arrow] = childrenOf(fold);
  if (arrow?.kind !== "arrow" || arrow.body.kind !== "binary" || arrow.body.left.kind !== "name") return false;
  return pathsRead(arrow.body.right).every(([root]) => root !== arrow.params[0]);
}

function combines(node: Argument): boolean {
  if (node.kind === "array" || node.kind === "object" || node.kind === "template") {
    return childrenOf(node).some((child) => child.kind !== "literal");
  }
  return GROWING.test(nameOf(node)) || COMBINING.test(nameOf(node));
}

function loopDepth(node: Argument): number {
  const depthOf = (child: Argument): number =>
    loopDepth(child) + Number(child.kind === "arrow" && node.kind !== "apply");
  return childrenOf(node).reduce((depth, child) => Math.max(depth, depthOf(child)), 0);
}

function literalSize(node: Argument): number {
  return node.kind === "literal" ? String(node.value).length : childrenOf(node).length;
}
