import { getOrMake, memoized, type Node, type Variable } from "@rsa/schemas";
import { CONTEXT, equals, literal, member } from "../../machine/guards/build.ts";
import type { Need } from "../../machine/guards/needs.ts";
import { passing, substitute } from "../../machine/guards/needs.ts";
import { pathsRead } from "../../machine/guards/walk.ts";
import { isMetBy, partsOf } from "../logic/conditions.ts";
import { resultOf, THROWS } from "../logic/syntax.ts";
import { isImpossible } from "../prover/prove.ts";
import type { Write } from "../writes.ts";
import { ABOVE, ANY, BELOW, Domain, isKnown, keyOf, magnitudesIn, stepOf, type Value, type Values } from "./domain.ts";

/** The variables that an expression reads, and whether it reads nothing else. */
interface Reads {
  names: string[];
  isClosed: boolean;
}

/** Into how many cases what is unknown may be split at once. */
const MOST_CASES = 512;

/** How writes can come out. */
export interface Outcomes {
  results: Values[];
  mayFail: boolean;
}

/** Evaluates guards and assignments on what is known of the variables. Where unsure, it allows both outcomes. */
export class Valuations {
  readonly #domains = new Map<string, Domain>();
  readonly #rules: Map<string, Variable>;
  readonly #reads = new WeakMap<Node, Reads>();
  readonly #answers = new WeakMap<Need, Map<string, boolean>>();
  /** The parts of a need. They are kept, so that each expression is compiled once. */
  readonly partsOf = memoized(partsOf);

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
    const readersOf = new Map([...rules.keys()].map((name): [string, Node[]] => [name, []]));
    const assigned = new Map([...rules.keys()].map((name) => [name, new Set<Node>()]));
    for (const node of readers) for (const name of this.readsOf(node).names) readersOf.get(name)?.push(node);
    for (const [name, node] of values) assigned.get(name)?.add(node);
    for (const [name, rule] of rules)
      this.#domains.set(
        name,
        new Domain(name, rule, [...(assigned.get(name) ?? [])], readersOf.get(name) ?? [], widest),
      );
  }

  readsOf(node: Node): Reads {
    return getOrMake(this.#reads, node, () => {
      const paths = pathsRead(node);
      const names = paths.flatMap(([root, key]) =>
        root === "context" && key !== undefined && this.#rules.has(key) ? key : [],
      );
      return { names: [...new Set(names)], isClosed: names.length === paths.length };
    });
  }

  initial(): Values {
    const starts = [...this.#rules].filter(([, { input }]) => !input);
    return new Map(starts.map(([name, { initial }]) => [name, this.#domain(name).stored(initial) ?? ANY]));
  }

  /** What is known of variables that hold these concrete values. */
  holding(concrete: [string, unknown][]): Values {
    return new Map(concrete.map(([name, value]) => [name, this.#domain(name).stored(value) ?? ANY]));
  }

  /** What a variable with this abstract value obeys. */
  factsOf(name: string, value: Value | undefined): Need[] {
    return isKnown(value) ? [passing(equals(member(CONTEXT, name), value))] : this.#domain(name).facts(value);
  }

  /** Whether these values decide a need, and leave it unmet. */
  miss(need: Need, values: Values): boolean {
    return this.#isSettled(need.node, values) && !this.#mayMeetAlone(need, values);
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

  /**
   * False only if no payload and no context with these values meet the needs, which taken alone can be met. With
   * `unless`, they must also miss a need of each of those lists.
   */
  admit(needs: Need[], signal: string, values: Values, unless?: Need[][]): boolean {
    const stillOpen = (list: Need[]): Need[] | undefined => {
      const parts = list.flatMap((need) => this.partsOf(need));
      if (parts.some((need) => this.miss(need, values))) return undefined;
      return parts.filter(({ node }) => !this.#isSettled(node, values));
    };
    const open = stillOpen(needs);
    const others = (unless ?? []).map(stillOpen).filter((list) => list !== undefined);
    if (!open || others.some((list) => list.length === 0)) return false;
    if (unless) return open.length + others.length === 0 || this.#mayMeet(open, signal, values, others);
    // A guard may test many variables, each by itself. Those parts are settled one by one, and remembered.
    const uses = new Map<string, number>();
    for (const name of this.#namesIn(open)) uses.set(name, (uses.get(name) ?? 0) + 1);
    const isApart = ({ node }: Need): boolean =>
      this.readsOf(node).isClosed && this.readsOf(node).names.every((name) => uses.get(name) === 1);
    const joint = open.filter((need) => !isApart(need));
    if (!open.filter(isApart).every((need) => this.#mayMeetAlone(need, values))) return false;
    return this.#namesIn(joint).length === 0 || this.#mayMeet(joint, signal, values);
  }

  #namesIn(needs: Need[]): string[] {
    return needs.flatMap(({ node }) => this.readsOf(node).names);
  }

  #mayMeetAlone(need: Need, values: Values): boolean {
    const answers = getOrMake(this.#answers, need, () => new Map());
    return getOrMake(answers, keyOf(this.readsOf(need.node).names, values), () =>
      this.#isSettled(need.node, values)
        ? isMetBy(need, this.#resultOf(need.node, values))
        : this.#mayMeet([need], "", values),
    );
  }

  #mayMeet(open: Need[], signal: string, values: Values, others: Need[][] = []): boolean {
    const names = new Set(this.#namesIn([open, ...others].flat()));
    const bindings = new Map<string, Node>();
    const facts: Need[] = [];
    for (const name of names) {
      const value = values.get(name);
      if (isKnown(value)) bindings.set(`context.${name}`, literal(value));
      else facts.push(...this.#domain(name).facts(value));
    }
    const bound = (list: Need[]): Need[] => list.map(({ node, want }) => ({ node: substitute(node, bindings), want }));
    return !isImpossible([...bound(open), ...facts], signal, others.map(bound));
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
