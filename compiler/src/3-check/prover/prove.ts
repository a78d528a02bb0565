import type { ComparisonOperator, Node } from "@rsa/schemas";
import type { Need } from "../../machine/guards/needs.ts";
import { compare, isComparison, isPrimitive } from "../logic/comparisons.ts";
import { constantOf, isNode, resultOf, THROWS } from "../logic/syntax.ts";
import { all, any, FALSE, type Formula, isContradiction, not, TRUE, type Unknown } from "./formula.ts";
import { Unknowns } from "./unknowns.ts";

/** When an expression is truthy, and when falsy. Where it throws, neither holds. */
interface Meaning {
  truthy: Formula;
  falsy: Formula;
}

/** The builtins whose answer the samples tell apart. */
const TYPE_TESTS: Record<string, (value: unknown) => boolean> = {
  "Array.isArray": Array.isArray,
  "Number.isInteger": Number.isInteger,
  "Number.isFinite": Number.isFinite,
  "Number.isNaN": Number.isNaN,
};

/** Each item adds samples and is compared with each, so a longer list stays an unknown. */
const LONGEST_LIST = 1000;

const SIGNAL_KEY = JSON.stringify(["payload", "signal"]);

/**
 * True only if no payload and no context meet all the needs, by JavaScript's own rules. With `unless`, they must also
 * miss a need of each of those lists.
 * Whatever the prover does not take apart is an unknown that can be anything, so doubt never becomes proof.
 */
export function isImpossible(needs: Need[], signal: string, unless: Need[][] = []): boolean {
  if (unless.length === 0 && needs.every(({ node }) => node.kind === "literal")) {
    return needs.some(({ node, want }) => Boolean(resultOf(node, {})) !== (want === "truthy"));
  }
  const unknowns = new Unknowns();

  function tested(unknown: Unknown, readable: Formula, test: (sample: unknown) => unknown): Meaning {
    const gives = (answer: boolean): Formula =>
      all(readable, { unknown, passes: (sample) => sample !== THROWS && test(sample) === answer });
    return { truthy: gives(true), falsy: gives(false) };
  }

  function about(node: Node, constants: unknown[], test: (sample: unknown) => unknown): Meaning {
    const operand = unknowns.operand(node);
    if (operand.key === SIGNAL_KEY) return settled(test(signal));
    for (const constant of constants) operand.constants.add(constant);
    return tested(operand.unknown, operand.readable, test);
  }

  function comparison(left: Node, operator: ComparisonOperator, right: Node): Meaning | undefined {
    const [first, second] = [constantOf(left), constantOf(right)];
    const constant = second ?? first;
    if (!constant) return relation(left, operator, right);
    const { value } = constant;
    if (!isPrimitive(value) || value === THROWS) return undefined;
    const node = second ? left : right;
    const test = (sample: unknown): unknown =>
      second ? compare(sample, operator, value) : compare(value, operator, sample);
    if (node.kind === "unary" && node.operator === "typeof") return about(node.operand, [], (one) => test(typeof one));
    // Texts are ordered by their letters, which the samples do not cover.
    if (typeof value === "string" && /[<>]/.test(operator)) return undefined;
    return about(node, [value], test);
  }

  function relation(left: Node, operator: ComparisonOperator, right: Node): Meaning {
    const [first, second] = [unknowns.operand(left), unknowns.operand(right)];
    const inOrder = first.key <= second.key;
    const pair = inOrder ? unknowns.pair(first, second) : unknowns.pair(second, first);
    return tested(pair, all(first.readable, second.readable), (sample) => {
      const [a, b] = sample as unknown[];
      return inOrder ? compare(a, operator, b) : compare(b, operator, a);
    });
  }

  function callMeaning(node: Extract<Node, { kind: "builtin" | "method" }>): Meaning | undefined {
    const [argument] = node.args;
    if (node.args.length !== 1 || !isNode(argument)) return undefined;
    if (node.kind === "builtin") {
      const test = TYPE_TESTS[node.name];
      return node.name === "Boolean" ? meaningOf(argument) : test && about(argument, [], test);
    }
    const list = node.name === "includes" ? constantOf(node.object)?.value : undefined;
    if (!Array.isArray(list) || list.length > LONGEST_LIST || !list.every(isPrimitive)) return undefined;
    return about(argument, list, (sample) => list.includes(sample));
  }

  function meaningOf(node: Node): Meaning {
    if (node.kind === "unary" && node.operator === "!") return opposite(meaningOf(node.operand));
    if (node.kind === "logical" && node.operator === "&&") return both(meaningOf(node.left), meaningOf(node.right));
    if (node.kind === "logical" && node.operator === "||") {
      return opposite(both(opposite(meaningOf(node.left)), opposite(meaningOf(node.right))));
    }
    if (node.kind === "conditional") {
      const [test, yes, no] = [meaningOf(node.test), meaningOf(node.consequent), meaningOf(node.alternate)];
      const when = (side: keyof Meaning): Formula => any(all(test.truthy, yes[side]), all(test.falsy, no[side]));
      return { truthy: when("truthy"), falsy: when("falsy") };
    }
    const constant = constantOf(node);
    if (constant) return settled(constant.value);
    let meaning: Meaning | undefined;
    if (node.kind === "builtin" || node.kind === "method") meaning = callMeaning(node);
    if (node.kind === "binary" && isComparison(node.operator)) {
      meaning = comparison(node.left, node.operator, node.right);
    }
    return meaning ?? about(node, [], Boolean);
  }

  const formulaOf = ({ node, want }: Need): Formula =>
    want === "fails" ? not(meaningOf(node).truthy) : meaningOf(node)[want];
  const formulas = [...needs.map(formulaOf), ...unless.map((list) => not({ all: list.map(formulaOf) }))];
  return isContradiction({ all: [...formulas, ...unknowns.facts] });
}

function settled(value: unknown): Meaning {
  return { truthy: value && value !== THROWS ? TRUE : FALSE, falsy: value ? FALSE : TRUE };
}

function opposite({ truthy, falsy }: Meaning): Meaning {
  return { truthy: falsy, falsy: truthy };
}

function both(left: Meaning, right: Meaning): Meaning {
  return { truthy: all(left.truthy, right.truthy), falsy: any(left.falsy, all(left.truthy, right.falsy)) };
}
