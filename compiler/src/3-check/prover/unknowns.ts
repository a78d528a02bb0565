import type { Node } from "@rsa/schemas";
import { THROWS } from "../logic/syntax.ts";
import { all, any, FALSE, type Formula, not, TRUE, type Unknown } from "./formula.ts";
import { PAIRS, samplesFor } from "./samples.ts";

/** What the prover knows of an expression that it does not take apart. */
export interface Operand {
  key: string;
  unknown: Unknown;
  /** What the value is compared with. Its samples are drawn from these once the whole formula stands. */
  constants: Set<unknown>;
  /** Reading it does not throw. */
  readable: Formula;
}

/** A field under `payload`, `context` or `event`. One that cannot be read counts as `undefined`. */
interface Field {
  path: string[];
  readable: Formula;
  /** A `?.` has cut the chain short. */
  cut: Formula;
}

type Value = Omit<Operand, "readable">;

const isNullish = (value: unknown): boolean => value === undefined || value === null;
const hasLength = (value: unknown): boolean => typeof value === "string" || Array.isArray(value);
const isCount = (value: unknown): boolean => Number.isInteger(value) && (value as number) >= 0;

/** The unknown values of one proof. Expressions are pure, so those that are written alike share one. */
export class Unknowns {
  /** The constraints between each field and the object that holds it. */
  readonly facts: Formula[] = [];
  readonly #values = new Map<string, Value>();
  readonly #pairs = new Map<string, Unknown>();

  operand(node: Node): Operand {
    const field = this.#field(node);
    if (field) return { ...this.#at(field.path), readable: field.readable };
    const value = this.#value(JSON.stringify(node), [THROWS]);
    return { ...value, readable: { unknown: value.unknown, passes: (sample) => sample !== THROWS } };
  }

  /** How two values stand to each other. Its samples are pairs, in the order of the keys. */
  pair(first: Operand, second: Operand): Unknown {
    const key = `${first.key} ${second.key}`;
    const unknown = this.#pairs.get(key) ?? { samples: () => PAIRS };
    this.#pairs.set(key, unknown);
    return unknown;
  }

  #value(key: string, extra: unknown[]): Value {
    let value = this.#values.get(key);
    if (!value) {
      const constants = new Set<unknown>();
      let drawn: unknown[] | undefined;
      const samples = (): unknown[] => (drawn ??= [...samplesFor(constants), ...extra]);
      value = { key, constants, unknown: { samples } };
      this.#values.set(key, value);
    }
    return value;
  }

  #at(path: string[]): Value {
    const key = JSON.stringify(path);
    const isNew = !this.#values.has(key);
    const value = this.#value(key, []);
    if (isNew && path.length > 2) {
      const holder = path.slice(0, -1);
      this.facts.push(
        any(
          not(this.#is(holder, isNullish)),
          this.#is(path, (sample) => sample === undefined),
        ),
      );
      if (path.at(-1) === "length") this.facts.push(any(not(this.#is(holder, hasLength)), this.#is(path, isCount)));
    }
    return value;
  }

  #is(path: string[], passes: (sample: unknown) => boolean): Formula {
    return { unknown: this.#at(path).unknown, passes };
  }

  #field(node: Node): Field | undefined {
    if (node.kind === "name") return { path: [node.name], readable: TRUE, cut: FALSE };
    if (node.kind === "chain") {
      const field = this.#field(node.body);
      return field && { ...field, cut: FALSE };
    }
    if (node.kind !== "member" || node.key.kind !== "literal") return undefined;
    const holder = this.#field(node.object);
    if (!holder) return undefined;
    const path = [...holder.path, String(node.key.value)];
    if (path.length === 2) return { ...holder, path: path.join() === "event,payload" ? ["payload"] : path };
    const missing = this.#is(holder.path, isNullish);
    if (node.optional) return { path, readable: holder.readable, cut: missing };
    return { path, readable: all(holder.readable, any(holder.cut, not(missing))), cut: holder.cut };
  }
}
