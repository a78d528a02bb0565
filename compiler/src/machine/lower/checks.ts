import type { Expression, StatePath, Transition } from "@rsa/schemas";
import { pathsRead } from "../guards/walk.ts";
import { conditionsOf, preconditionsOf } from "./conditions.ts";
import type { Check } from "./config.ts";

/** Whether a guard may read `event.state`, so that its value depends on the active leaf. */
export function readsLeaf(guard: Expression | undefined): boolean {
  return !!guard && pathsRead(guard.ast).some(([root, key = "state"]) => root === "event" && key === "state");
}

export function camelCase(...texts: string[]): string {
  const words = texts.flatMap((text) => text.match(/[\p{L}\p{N}]+/gu) ?? []).map((word) => word.toLowerCase());
  return words
    .map((word, index) => (index === 0 ? word : word.replace(/^./u, (first) => first.toUpperCase())))
    .join("");
}

/** Hands out each name once, by numbering those that are asked for again. */
export class Names {
  readonly #taken = new Set<string>();
  readonly #lastNumber = new Map<string, number>();

  take(wanted: string): string {
    let number = this.#lastNumber.get(wanted) ?? 1;
    let name = wanted;
    while (this.#taken.has(name)) name = `${wanted}${++number}`;
    this.#lastNumber.set(wanted, number);
    this.#taken.add(name);
    return name;
  }
}

/** The machine's named guards. */
export class CheckTable {
  readonly checks = new Map<string, Check>();
  readonly #names = new Names();
  readonly #byIdentity = new Map<string, string>();

  /** The guard that decides whether a transition is tried at all. */
  opening(transition: Transition, leaf: StatePath): string {
    return this.#name(transition, readsLeaf(transition.guard) ? leaf : transition.from, false) ?? "accepted";
  }

  /** The guard, if there is one, that decides whether a transition goes on once its module has passed. */
  afterModule(transition: Transition): string | undefined {
    return this.#name(transition, transition.from, true);
  }

  #name(transition: Transition, leaf: StatePath, afterModule: boolean): string | undefined {
    const identity = JSON.stringify([afterModule, transition.at, leaf]);
    if (this.#byIdentity.has(identity)) return this.#byIdentity.get(identity);
    const conditions = afterModule ? preconditionsOf(transition) : conditionsOf(transition);
    if (conditions.length === 0) return undefined;
    const name = this.#names.take(camelCase(afterModule ? "can judge" : "can", transition.signal, "from", leaf));
    this.#byIdentity.set(identity, name);
    this.checks.set(name, { transition, leaf, conditions, afterModule });
    return name;
  }
}
