import {
  canonicalJson,
  type Expression,
  type Json,
  type Model,
  type State,
  type StatePath,
  type Variable,
} from "@rsa/schemas";
import { CONTEXT, member } from "../../machine/guards/build.ts";
import { substitute } from "../../machine/guards/needs.ts";
import { branchesOf, type Chart, chartOf } from "../../machine/model/chart.ts";

const signalsOf = ({ transitions }: State): string[] => [...new Set(transitions.map(({ signal }) => signal))];
const targetsOf = ({ transitions }: State, name: string): StatePath[] =>
  transitions
    .filter(({ signal }) => signal === name)
    .flatMap(branchesOf)
    .map(({ to }) => to);

/** The signals that the runtime sends in a state, each in the place of its role. */
function rolesOf({ action, call, timers = [], deadlines = [] }: State): (string | undefined)[] {
  const work = action ?? call;
  return [work?.onSuccess, work?.onFailure, ...[...timers, ...deadlines].map(({ signal }) => signal)];
}

/**
 * What the states, signals and context keys of an old skill are called in the new one. A name that both have means the
 * same. The others are paired by where they stand.
 */
export class Renaming {
  readonly #old: Chart;
  readonly #new: Chart;
  readonly #states = new Map<StatePath, StatePath>();
  readonly #taken = new Set<StatePath>();
  readonly #keys = new Map<string, string>();

  constructor(before: Model, after: Model) {
    this.#old = chartOf(before);
    this.#new = chartOf(after);
    const shapeOf = (state: State): string =>
      state.transitions.length > 0 ? JSON.stringify([signalsOf(state), state.description]) : "";
    for (const likeness of [({ path }: State) => path, ({ name }: State) => name, shapeOf]) this.#pairAlike(likeness);
    this.#pair(before.initial, after.initial);
    // A pair that is added meanwhile is visited too.
    for (const [from, to] of this.#states) this.#pairNeighbours(this.#old.state(from), this.#new.state(to));
    this.#pairKeys(before, after);
  }

  /** Undefined if the state is gone. */
  state(path: StatePath): StatePath | undefined {
    return this.#states.get(path);
  }

  /** The name of a signal that the old state `path` takes. */
  signal(path: StatePath, name: string): string {
    const to = this.state(path);
    if (to === undefined) return name;
    const [before, after] = [this.#old.state(path), this.#new.state(to)];
    const [known, now] = [signalsOf(before), signalsOf(after)];
    if (now.includes(name)) return name;
    const role = rolesOf(before).indexOf(name);
    if (role >= 0) return rolesOf(after)[role] ?? name;
    const leadsAlike = (other: string): boolean =>
      targetsOf(before, name).some((target) =>
        targetsOf(after, other).some(
          (next) => (this.state(target) ?? next) === next && (this.#states.has(target) || !this.#taken.has(next)),
        ),
      );
    const fresh = now.filter((other) => !known.includes(other) && !rolesOf(after).includes(other));
    const gone = known.filter((other) => !now.includes(other) && !rolesOf(before).includes(other));
    return [fresh[gone.indexOf(name)] ?? [], ...fresh].flat().find(leadsAlike) ?? name;
  }

  key(name: string): string {
    return this.#keys.get(name) ?? name;
  }

  expression({ source, ast }: Expression): Expression {
    const bindings = new Map([...this.#keys].map(([from, to]) => [`context.${from}`, member(CONTEXT, to)]));
    return { source, ast: substitute(ast, bindings) };
  }

  #pair(from: StatePath | undefined, to: StatePath | undefined): void {
    if (from === undefined || to === undefined || this.#states.has(from) || this.#taken.has(to)) return;
    this.#states.set(from, to);
    this.#taken.add(to);
  }

  /** Pairs the states that are alike, where only one on each side is. */
  #pairAlike(likeness: (state: State) => string): void {
    const lone = ({ model }: Chart, paired: { has(path: StatePath): boolean }): Map<string, StatePath | undefined> => {
      const found = new Map<string, StatePath | undefined>();
      for (const state of model.states.filter(({ path }) => !paired.has(path)))
        found.set(likeness(state), found.has(likeness(state)) ? undefined : state.path);
      return found;
    };
    const now = lone(this.#new, this.#taken);
    for (const [key, path] of lone(this.#old, this.#states)) if (key !== "") this.#pair(path, now.get(key));
  }

  #pairNeighbours(before: State, after: State): void {
    this.#pair(before.parent, after.parent);
    for (const { name, path } of this.#old.children(before.path))
      this.#pair(path, this.#new.children(after.path).find((child) => child.name === name)?.path);
    this.#pair(before.initial, after.initial);
    for (const name of signalsOf(before)) {
      const targets = targetsOf(after, this.signal(before.path, name));
      for (const [index, target] of targetsOf(before, name).entries()) this.#pair(target, targets[index]);
    }
    this.#pair(before.bypassTarget, after.bypassTarget);
  }

  #pairKeys(before: Model, after: Model): void {
    const keysOf = (chart: Chart): Set<string> =>
      new Set([...Object.keys(chart.model.variables ?? {}), ...chart.ownedKeys(), ...chart.model.contextKeys]);
    const [known, now] = [keysOf(this.#old), keysOf(this.#new)];
    const isGone = (key: string): boolean => !now.has(key) && !this.#keys.has(key);
    const isFresh = (key: string): boolean => !known.has(key) && ![...this.#keys.values()].includes(key);
    const pair = (from?: string, to?: string): void => {
      if (from !== undefined && to !== undefined && isGone(from) && isFresh(to)) this.#keys.set(from, to);
    };
    const recordsOf = ({ action, call, transitions }: State) => [
      (action ?? call)?.recordAs,
      ...transitions.flatMap(({ judgment }) => judgment?.recordAs ?? []),
    ];
    for (const [from, to] of this.#states)
      for (const [index, key] of recordsOf(this.#old.state(from)).entries())
        pair(key, recordsOf(this.#new.state(to))[index]);
    const ruleOf = ({ description: _, ...rule }: Variable): string => JSON.stringify(rule);
    for (const likeness of [ruleOf, ({ type }: Variable): string => type])
      for (const [name, rule] of Object.entries(before.variables ?? {}))
        pair(
          name,
          Object.entries(after.variables ?? {}).find(
            ([other, its]) => isFresh(other) && likeness(its) === likeness(rule),
          )?.[0],
        );
    for (const key of before.contextKeys) pair(key, after.contextKeys.find(isFresh));
  }
}

export const isExpression = (part: unknown): part is Expression =>
  typeof part === "object" && part !== null && "ast" in part && "source" in part;

/** A text that is the same for two parts of a model that differ only in how their expressions are spelled. */
export const textOf = (value: unknown): string =>
  canonicalJson(JSON.parse(JSON.stringify(value ?? null, (_, part) => (isExpression(part) ? part.ast : part))) as Json);

/** An old part of the model, with the names that the new skill uses. */
export function renamed<Part>(part: Part, names: Renaming, key = ""): Part {
  if (isExpression(part)) return names.expression(part) as Part;
  if (Array.isArray(part)) return part.map((item) => renamed(item, names, key)) as Part;
  if (typeof part === "object" && part !== null)
    return Object.fromEntries(Object.entries(part).map(([name, inner]) => [name, renamed(inner, names, name)])) as Part;
  if (typeof part !== "string") return part;
  if (["since", "not", "approvers"].includes(key)) return (names.state(part) ?? part) as Part;
  const isContext = ["fixes", "contextPaths", "requiredContextPaths"].includes(key);
  return (isContext ? part.replace(/^[^.]+/, (name) => names.key(name)) : part) as Part;
}
