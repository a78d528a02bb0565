import type { Expression, Judgment, Model } from "@rsa/schemas";
import type { Edge, Invocation, NodeConfig } from "../3-lower/config.ts";
import { chartOf } from "../model/chart.ts";
import { Code, literal, quote, tallObject } from "./literals.ts";

/** Prints state nodes, and notes which of the setup's named parts they use. */
export class StatePrinter {
  readonly used = new Set<string>();
  /** Actors' fixed inputs, printed once as constants since a leaf may share them with its siblings. */
  readonly inputs = new Map<object, { name: string; text: string }>();
  readonly #model: Model;

  constructor(model: Model) {
    this.#model = model;
  }

  states(states: Record<string, NodeConfig>): Code {
    return tallObject(Object.fromEntries(Object.entries(states).map(([name, node]) => [name, this.#node(node)])));
  }

  #node({ description, tags, entry, exit, invoke, on = {}, initial, states }: NodeConfig): Code {
    const signals = Object.entries(on).map(([signal, edges]) => [signal, this.#edges(edges)]);
    return tallObject({
      description,
      tags: tags?.length ? tags : undefined,
      entry: this.#refs(entry),
      exit: this.#refs(exit),
      invoke: invoke && this.#invoke(invoke),
      on: signals.length > 0 ? tallObject(Object.fromEntries(signals)) : undefined,
      initial,
      states: states && this.states(states),
    });
  }

  #edges(edges: Edge[]): unknown {
    const printed = edges.map(({ guard, target, actions, description }) => ({
      guard: this.#refs(guard === undefined ? [] : [guard]),
      target,
      actions: this.#refs(actions),
      description,
    }));
    return printed.length === 1 ? printed[0] : printed;
  }

  #refs(refs: (string | { type: string })[] = []): unknown {
    for (const ref of refs) this.used.add(typeof ref === "string" ? ref : ref.type);
    return refs.length > 1 ? refs : refs[0];
  }

  #invoke(invocation: Invocation): Code {
    const { src, onDone, onError } = invocation;
    this.used.add(src);
    const input = new Code(`(args) => (${this.#input(invocation)})`);
    return tallObject({ id: src, src, input, onDone: this.#edges(onDone), onError: this.#edges(onError) });
  }

  #input(invocation: Invocation): string {
    const leaf = quote(invocation.leaf);
    if (invocation.src === "runtimeAction") {
      const { task } = chartOf(this.#model).state(invocation.leaf).action ?? {};
      const shown = task?.kind === "expression" ? { ...task, expression: compact(task.expression) } : task;
      return `{ task: ${this.#constant("task", "ActionTask", task, shown)}, context: settledContext(args), state: ${leaf} }`;
    }
    const { from, guardModule, judgment, effect } = invocation.transition;
    const known = `...evidence(rules, args, ${quote(from)}, ${leaf})`;
    if (invocation.src === "guardModule") return `{ ${known}, module: ${literal(guardModule)} }`;
    if (invocation.src === "effectBroker") return `{ ${known}, effect: ${literal(effect)} }`;
    const ask = judgment?.ask as Judgment;
    const shown = { ...ask, script: ask.script && compact(ask.script) };
    return `{ ${known}, judgment: ${this.#constant("judgment", "Judgment", ask, shown)} }`;
  }

  #constant(prefix: string, type: string, identity: object | undefined, value: unknown): string {
    let input = this.inputs.get(identity as object);
    if (!input) {
      const name = `${prefix}${this.inputs.size + 1}`;
      input = { name, text: `const ${name}: ${type} = ${literal(value)};` };
      this.inputs.set(identity as object, input);
    }
    return input.name;
  }
}

/** An adapter evaluates the parsed form, which no person reads, so it takes one line. */
function compact({ source, ast }: Expression): object {
  return { source, ast: new Code(JSON.stringify(ast)) };
}
