import type { Expression, Node, StatePath, Transition } from "@rsa/schemas";
import type { Check } from "./config.ts";
import type { Preconditions } from "./runtime.ts";

export function preconditionsOf({ judgment }: Transition): Preconditions | undefined {
  if (!judgment) return undefined;
  const { requiredContextPaths: contextPaths, requiredPayload: payload } = judgment;
  return contextPaths.length + Object.keys(payload).length > 0 ? { contextPaths, payload } : undefined;
}

const isEvent = (node: Node | undefined): boolean => node?.kind === "name" && node.name === "event";

/** Whether a guard may read `event.state`, so that its value depends on the active leaf. */
export function readsLeaf(guard: Expression | undefined): boolean {
  if (!guard?.source.includes("event")) return false;
  const reads = (value: unknown): boolean => {
    if (typeof value !== "object" || value === null) return false;
    const node = value as Node;
    if (node.kind === "member" && isEvent(node.object) && node.key.kind === "literal")
      return node.key.value === "state";
    return isEvent(node) || Object.values(node).some(reads);
  };
  return reads(guard.ast);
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
    const hasChecks =
      transition.contract || transition.guard || (!transition.guardModule && preconditionsOf(transition));
    if (!hasChecks) return "accepted";
    return this.#name("can", {
      transition,
      leaf: readsLeaf(transition.guard) ? leaf : transition.from,
      afterModule: false,
    });
  }

  /** The guard that decides whether a transition goes on once its module has answered. */
  afterModule(transition: Transition): string {
    if (!preconditionsOf(transition)) return "modulePassed";
    return this.#name("can judge", { transition, leaf: transition.from, afterModule: true });
  }

  #name(prefix: string, check: Check): string {
    const { transition, leaf } = check;
    const identity = JSON.stringify([prefix, transition.at, leaf]);
    let name = this.#byIdentity.get(identity);
    if (name === undefined) {
      name = this.#names.take(camelCase(prefix, transition.signal, "from", leaf));
      this.#byIdentity.set(identity, name);
      this.checks.set(name, check);
    }
    return name;
  }
}
