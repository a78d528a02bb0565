import type { Node, Variable } from "@rsa/schemas";
import { literal } from "../../machine/guards/build.ts";
import type { Need } from "../../machine/guards/needs.ts";
import { substitute } from "../../machine/guards/needs.ts";
import { pathsRead } from "../../machine/guards/walk.ts";
import { resultOf, THROWS } from "../logic/syntax.ts";
import { isImpossible } from "../prover/prove.ts";
import type { Write } from "../writes.ts";
import { ABOVE, ANY, BELOW, Domain, isKnown, magnitudesIn, stepOf, type Value, type Values } from "./domain.ts";

/** The variables that an expression reads, and whether it reads nothing else. */
interface Reads {
  names: string[];
  isClosed: boolean;
}

/** Into how many cases what is unknown may be split at once. */
const MOST_CASES = 4096;

/** How writes can come out. */
export interface Outcomes {
  results: Values[];
  mayFail: boolean;
}

/** Evaluates guards and assignments on what is known of the variables. Where unsure, it allows both outcomes. */
export class Valuations {
  readonly #domains = new Map<string, Domain>();
  readonly #rules: Map<string, Variable>;
  readonly #reads = new Map<Node, Reads>();

  /** `conditions` and `writes` are all that the skill has. */
  constructor(rules: Map<string, Variable>, conditions: Node[], writes: Write[]) {
    this.#rules = rules;
    const values = writes.flatMap((write) => write.values).filter(([name]) => rules.has(name));
    const others = values.flatMap(([name, node]) => (stepOf(name, node) === undefined ? node : []));
    const readers = [...new Set([...conditions, ...others])].filter((node) => this.readsOf(node).names.length > 0);
    const limits = [...rules.values()].flatMap(({ initial, min, max }) => [initial, min, max]);
    const widest = [
      ...[...readers, ...others].flatMap(magnitudesIn),
      ...limits.filter((one) => typeof one === "number"),
    ].reduce((most, value) => Math.max(most, Math.abs(value)), 0);
    for (const [name, rule] of rules) {
      const assigned = new Set(values.flatMap(([target, node]) => (target === name ? node : [])));
      const own = readers.filter((node) => this.readsOf(node).names.includes(name));
      this.#domains.set(name, new Domain(name, rule, [...assigned], own, widest));
    }
  }

  readsOf(node: Node): Reads {
    let reads = this.#reads.get(node);
    if (!reads) {
      const paths = pathsRead(node);
      const names = paths.flatMap(([root, key]) =>
        root === "context" && key !== undefined && this.#rules.has(key) ? key : [],
      );
      reads = { names: [...new Set(names)], isClosed: names.length === paths.length };
      this.#reads.set(node, reads);
    }
    return reads;
  }

  initial(): Values {
    const starts = [...this.#rules].filter(([, { input }]) => !input);
    return new Map(starts.map(([name, { initial }]) => [name, this.#domain(name).stored(initial) ?? ANY]));
  }

  /** Splits a valuation into one case for each value of its unknown variables that have only a few values. */
  cases(values: Values, names: string[]): Values[] {
    let cases = [values];
    for (const name of names) {
      const { options } = this.#domain(name);
      if (!options || (values.get(name) ?? ANY) !== ANY || cases.length * options.length > MOST_CASES) continue;
      cases = cases.flatMap((known) => options.map((option) => new Map(known).set(name, option)));
    }
    return cases;
  }

  /** False only if no payload and no context with these values meet the needs, which taken alone can be met. */
  admit(needs: Need[], signal: string, values: Values): boolean {
    const open = needs.filter(({ node }) => !this.#isSettled(node, values));
    const isMet = ({ node, want }: Need): boolean => {
      const result = this.#resultOf(node, values);
      return result === THROWS ? want === "fails" : Boolean(result) === (want === "truthy");
    };
    if (!needs.every((need) => open.includes(need) || isMet(need))) return false;
    const names = [...new Set(open.flatMap(({ node }) => this.readsOf(node).names))];
    if (names.length === 0) return true;
    const bindings = new Map<string, Node>();
    const facts: Need[] = [];
    for (const name of names) {
      const value = values.get(name);
      if (isKnown(value)) bindings.set(`context.${name}`, literal(value));
      else facts.push(...this.#domain(name).facts(value));
    }
    return !isImpossible(
      [...open.map(({ node, want }) => ({ node: substitute(node, bindings), want })), ...facts],
      signal,
    );
  }

  after(writes: Write[], before: Values): Outcomes {
    const outcomes: Outcomes = { results: [before], mayFail: false };
    for (const { values, isOwn } of writes) {
      outcomes.results = outcomes.results.flatMap((current) => {
        let results = [current];
        for (const [name, node] of values.filter(([key]) => this.#rules.has(key))) {
          const { options, mayFail } = this.#assigned(name, node, isOwn ? before : current);
          outcomes.mayFail ||= mayFail;
          results = results.flatMap((known) => options.map((option) => new Map(known).set(name, option)));
        }
        return results;
      });
    }
    return outcomes;
  }

  #assigned(name: string, node: Node, values: Values): { options: Value[]; mayFail: boolean } {
    const domain = this.#domain(name);
    if (this.#isSettled(node, values)) {
      const result = this.#resultOf(node, values);
      const value = result === THROWS ? undefined : domain.stored(result);
      // A text that is built up could take endless values.
      const isBuilt = typeof value === "string" && !domain.options && this.readsOf(node).names.length > 0;
      return { options: value === undefined ? [] : [isBuilt ? ANY : value], mayFail: value === undefined };
    }
    const value = values.get(name);
    const step = stepOf(name, node);
    const isBeyond = step !== undefined && (value === ABOVE || value === BELOW);
    const { min, max, integer } = this.#rules.get(name) as Variable;
    const staysInRule =
      isBeyond && min === undefined && max === undefined && !domain.options && (!integer || Number.isInteger(step));
    return { options: isBeyond ? domain.stepped(value, step) : [ANY], mayFail: !staysInRule };
  }

  #isSettled(node: Node, values: Values): boolean {
    const { names, isClosed } = this.readsOf(node);
    return isClosed && names.every((name) => isKnown(values.get(name)));
  }

  #resultOf(node: Node, values: Values): unknown {
    const known = this.readsOf(node).names.map((name) => [name, values.get(name)]);
    return resultOf(node, { context: Object.fromEntries(known) });
  }

  #domain(name: string): Domain {
    return this.#domains.get(name) as Domain;
  }
}
