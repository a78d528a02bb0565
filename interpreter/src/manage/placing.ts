// Where a run's state and context go in an edited skill, or why they have no place there.
import { faultsOf, listFaults } from "@rsa/compiler/3-lower/value-rules";
import { type Chart, isWithin } from "@rsa/compiler/model/chart";
import { type JsonObject, RsaError, type StatePath } from "@rsa/schemas";
import type { ContextPatch } from "../runs/events.ts";

export const unfit = (message: string): RsaError => new RsaError("cannot-migrate", `${message} Nothing was changed.`);

export const hasState = ({ model }: Chart, path: string): boolean => model.states.some((state) => state.path === path);

/** By the entry for the state itself, else for its nearest ancestor. */
export function renamed(path: StatePath, states: Record<string, string>): StatePath {
  const [old] = Object.keys(states)
    .filter((key) => isWithin(path, key))
    .sort((a, b) => b.length - a.length);
  return old === undefined ? path : `${states[old]}${path.slice(old.length)}`;
}

export function placeState(before: Chart, after: Chart, leaf: StatePath, states: Record<string, string>): StatePath {
  const known = `Its states: ${after.leaves.map(({ path }) => path).join(", ")}.`;
  const unknown = Object.values(states).find((path) => !hasState(after, path));
  if (unknown !== undefined) throw unfit(`The edited skill has no state ${unknown}. ${known}`);
  const path = renamed(leaf, states);
  if (!hasState(after, path)) {
    const mend = `Say where it goes, with \`--state ${leaf}=NEW\` or the option \`states\`.`;
    throw unfit(`The run is in ${leaf}, and the edited skill has no state ${path}. ${mend} ${known}`);
  }
  const to = after.entryLeaf(path);
  if (after.isFinished(to) && !before.isFinished(leaf)) {
    throw unfit(`The run is not finished, and ${to} is. Only a signal finishes a run: move it to a state before that.`);
  }
  return to;
}

/** A value that a caller could have set does not become one that only the skill writes. */
export function placeContext(
  before: Chart,
  after: Chart,
  context: JsonObject,
  renames: Record<string, string | null>,
): ContextPatch {
  const had = new Map(Object.entries(context));
  const updates = new Map(Object.entries(after.model.defaultContext).filter(([key]) => !had.has(key)));
  const removed = new Set<string>();
  /** The old name of each variable that goes on. */
  const sources = new Map<string, string>();

  for (const old of Object.keys(before.model.variables ?? {})) {
    const name = Object.hasOwn(renames, old) ? (renames[old] as string | null) : old;
    if (name !== old) removed.add(old);
    if (name === null) continue;
    if (!after.variable(name) || sources.has(name)) {
      const mend = `Rename or drop it, with \`--variable ${old}=NEW\`, \`--drop ${old}\` or the option \`variables\`.`;
      const lacks = sources.has(name)
        ? `${sources.get(name)} goes to ${name} too`
        : `the edited skill has no variable ${name}`;
      throw unfit(`The run has the variable ${old}, and ${lacks}. ${mend}`);
    }
    sources.set(name, old);
  }
  const wasClosed = [...before.ownedKeys(), ...before.protectedKeys()];
  for (const key of [...after.ownedKeys(), ...after.protectedKeys()]) {
    if (!had.has(key) || wasClosed.includes(key) || after.variable(key)) continue;
    if (Object.hasOwn(after.model.defaultContext, key)) updates.set(key, after.model.defaultContext[key] ?? null);
    else removed.add(key);
  }
  for (const [name, rule] of Object.entries(after.model.variables ?? {})) {
    const source = sources.get(name) ?? (rule.input && had.has(name) && !removed.has(name) ? name : undefined);
    const value = source === undefined ? rule.initial : had.get(source);
    if (value === undefined) throw unfit(`The run has no value for the variable ${name}. Give it an \`initial\`.`);
    const faults = faultsOf(name, value, rule);
    if (faults.length > 0) {
      const mend = `Widen its rule, or start it afresh with \`--drop ${source}\` or the option \`variables\`.`;
      throw unfit(`A variable does not fit the edited skill: ${listFaults(faults)}. ${mend}`);
    }
    if (source !== name) updates.set(name, value);
  }
  const contextRemoved = [...removed].filter((key) => !updates.has(key));
  return { contextUpdates: Object.fromEntries(updates), contextRemoved };
}
