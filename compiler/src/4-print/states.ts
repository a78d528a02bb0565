import { kindOf } from "../machine/actors/kinds.ts";
import type { Edge, Invocation, NodeConfig, Ref } from "../machine/lower/config.ts";
import { Code, flowing, literal, quote, SOFT, tallObject } from "./literals.ts";

/** Prints state nodes, and notes which guards, actions, actors and helpers they use. */
export class StatePrinter {
  readonly used: Set<string>;
  readonly #aliases: Map<string, string>;
  /** Gates' fixed inputs, printed once since a leaf may share them with its siblings. */
  readonly constants = new Map<object, { name: string; text: string }>();

  constructor(used: Set<string>, aliases: Map<string, string>) {
    this.used = used;
    this.#aliases = aliases;
  }

  states(states: Record<string, NodeConfig>): Code {
    return tallObject(Object.fromEntries(Object.entries(states).map(([name, node]) => [name, this.#node(node)])));
  }

  #node({ type, description, tags, entry, exit, invoke, after, on = {}, initial, states }: NodeConfig): object {
    const signals = Object.entries(on).map(([signal, edges]) => [signal, this.#edges(edges)]);
    return {
      type,
      description,
      tags: tags?.length ? tags : undefined,
      entry: this.#refs(entry),
      exit: this.#refs(exit),
      invoke: invoke && this.#invoke(invoke),
      after: after && Object.fromEntries(Object.entries(after).map(([delay, edges]) => [delay, this.#edges(edges)])),
      on: signals.length > 0 ? Object.fromEntries(signals) : undefined,
      initial,
      states: states && this.states(states),
    };
  }

  #edges(edges: Edge[]): unknown {
    const printed = edges.map(({ guards, target, actions, description }) => {
      const guard = this.#refs(guards?.map((ref) => (typeof ref === "string" && this.#aliases.get(ref)) || ref));
      if (Array.isArray(guard)) this.used.add("and");
      return {
        guard: Array.isArray(guard) ? new Code(`and(${literal(guard)})`) : guard,
        target,
        actions: this.#refs(actions),
        description,
      };
    });
    return printed.length === 1 ? printed[0] : printed;
  }

  #refs(refs: Ref<string>[] = []): unknown {
    for (const ref of refs) {
      this.used.add(typeof ref === "string" ? ref : ref.type);
      if (typeof ref !== "string" && ref.type === "unlessEnded") this.#refs(ref.params as Ref<string>[]);
    }
    return refs.length > 1 ? refs : refs[0];
  }

  #invoke(invocation: Invocation): object {
    const { src, onDone, onError } = invocation;
    this.used.add(src);
    const input = new Code(this.#input(invocation));
    return { id: src, src, input, onDone: this.#edges(onDone), onError: this.#edges(onError) };
  }

  #input({ src, leaf, transition, subject, isAttempted }: Invocation): string {
    if (isAttempted) {
      this.used.add("actionInput");
      return `({ context }) => actionInput(context, ${quote(leaf)})`;
    }
    this.used.add(transition ? "gateInput" : "given");
    if (!transition) {
      const parts = Object.entries(subject).map(([key, value]) => [key, new Code(flowing(value))]);
      return `({ context }) => (${literal({ ...Object.fromEntries(parts), context: new Code("given(context)"), state: leaf })})`;
    }
    const parts = Object.entries(subject).map(([key, value]) => `${key}: ${this.#constant(src, key, value)}`);
    return `(args) => ({ ...gateInput(args, ${quote(transition.from)},${SOFT}${quote(leaf)}),${SOFT}${parts.join(", ")} })`;
  }

  #constant(src: string, key: string, value: unknown): string {
    if (typeof value !== "object" || value === null) return literal(value);
    const name = this.constants.get(value)?.name ?? `${key}${this.constants.size + 1}`;
    this.constants.set(value, {
      name,
      text: `const ${name}: ${kindOf(src).types.input}["${key}"] = ${flowing(value)};`,
    });
    return name;
  }
}
