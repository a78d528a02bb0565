import {
  type Assignments,
  type Hook,
  type Json,
  type Model,
  messageOf,
  type StatePath,
  type Transition,
} from "@rsa/schemas";
import { evaluate } from "../guards/evaluate.ts";
import { pathsRead } from "../guards/walk.ts";
import { camelCase, Names, readsLeaf } from "./checks.ts";
import type { Action, Assignment } from "./config.ts";
import type { Rules } from "./runtime.ts";
import { faultsOf, listFaults } from "./value-rules.ts";

export const assignsByLeaf = ({ assign = [] }: Transition): boolean => assign.some(([, value]) => readsLeaf(value));

export const writes = ({ setContext, assign }: Hook): boolean => setContext !== undefined || assign !== undefined;

const UPDATES = ["remember", "keepChanges", "recordVerdict", "store", "commit", "setContext", "startDeadline"];

/** Whether the runtime's `updated` works this action out. No `assign` can see what the others do. */
export const isUpdate = (action: Action): boolean =>
  UPDATES.includes(typeof action === "string" ? action : action.type);

/** The machine's named `assign` maps. */
export class AssignmentTable {
  readonly assignments = new Map<string, Assignment>();
  readonly #model: Model;
  readonly #names = new Names();
  readonly #byIdentity = new Map<string, string>();

  constructor(model: Model) {
    this.#model = model;
  }

  ofTransition(transition: Transition, active: StatePath): Action[] {
    const { assign: values, at, signal, from: state } = transition;
    const leaf = assignsByLeaf(transition) ? active : state;
    return values
      ? [this.#store(`${at}\n${leaf}`, camelCase("on", signal, "from", leaf), { values, state, leaf })]
      : [];
  }

  ofHooks(hooks: Hook[], when: "enter" | "exit", state: StatePath): Action[] {
    return hooks.flatMap(({ at, setContext, assign: values, emit }): Action[] => [
      ...(setContext ? [{ type: "setContext", params: setContext } as const] : []),
      ...(values ? [this.#store(at, camelCase("on", when, state), { values })] : []),
      ...(emit === undefined ? [] : [{ type: "emitSignal", params: emit } as const]),
    ]);
  }

  /** Those of a move's actions that must be worked out beforehand, since the last of them may fail. */
  toTry(actions: Action[]): Action[] {
    const mayFail = (action: Action): boolean =>
      typeof action !== "string" &&
      (action.type === "startDeadline" ||
        (action.type === "store" && !this.#isSafe(this.assignments.get(action.params as string)?.values ?? [])));
    return actions.slice(0, actions.findLastIndex(mayFail) + 1).filter(isUpdate);
  }

  #isSafe(values: Assignments): boolean {
    return values.every(([name, expression]) => {
      const rule = this.#model.variables?.[name];
      const result = pathsRead(expression.ast).length === 0 ? evaluate(expression, {}) : undefined;
      const { value } = JSON.parse(JSON.stringify(result ?? {})) as { value?: Json };
      return rule && faultsOf(name, value, rule).length === 0;
    });
  }

  #store(identity: string, wanted: string, assignment: Assignment): Action {
    const name = this.#byIdentity.get(identity) ?? this.#names.take(wanted);
    this.#byIdentity.set(identity, name);
    this.assignments.set(name, assignment);
    return { type: "store", params: name };
  }
}

/** The functions that a generated module has in print, on the evaluator. These throw, to say what is wrong. */
export function evaluated(
  model: Model,
  assignments: Map<string, Assignment>,
): Pick<Rules, "variables" | "assignments"> {
  if (!model.variables) return {};
  const tests = Object.entries(model.variables).map(([name, rule]) => [
    name,
    (value: Json) => {
      const faults = faultsOf(name, value, rule);
      if (faults.length > 0) throw new Error(`The variable ${listFaults(faults)}.`);
      return true;
    },
  ]);
  const tables = [...assignments].map(([name, { values, ...place }]) => {
    const valuesIn = (scope: object): object =>
      Object.fromEntries(
        values.map(([variable, expression]) => {
          const result = evaluate(expression, scope);
          if ("value" in result) return [variable, result.value];
          throw new Error(
            `The variable ${variable} gets no value from \`${expression.source.trim()}\`: ${messageOf(result.error)}`,
          );
        }),
      );
    return [name, { ...place, values: valuesIn }];
  });
  return { variables: Object.fromEntries(tests), assignments: Object.fromEntries(tables) };
}
