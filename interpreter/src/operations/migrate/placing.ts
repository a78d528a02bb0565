// Where a run's state and context go in an edited skill, or why they have no place there.
import {
  type Chart,
  chartOf,
  deadlinesOf,
  evaluatorOf,
  faultsOf,
  isWithin,
  listFaults,
  timeIn,
  timersAndDeadlinesOf,
} from "@rsa/compiler/machine";
import type { Deadline } from "@rsa/schemas";
import { type Advice, advice, type JsonObject, type NextStep, RsaError, type StatePath } from "@rsa/schemas";
import type { ContextPatch, StartedTimer } from "../../history/events.ts";
import type { Head } from "../../history/head.ts";
import { isoTime, timersStarted } from "../../step/waits.ts";

export const unfit = (message: string, next?: Advice): RsaError =>
  new RsaError("cannot-migrate", `${message} Nothing was changed.`, { next });

const STATES: NextStep = { do: "set", option: "states" };
const VARIABLES: NextStep = { do: "set", option: "variables" };

const hasState = ({ model }: Chart, path: string): boolean => model.states.some((state) => state.path === path);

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
    throw unfit(
      `The run is in ${leaf}, and the edited skill has no state ${path}. ${known}`,
      advice`Say where ${leaf} goes, with ${STATES}.`,
    );
  }
  const to = after.entryLeaf(path);
  if (after.isFinished(to) && !before.isFinished(leaf)) {
    throw unfit(`The run is not finished, and ${to} is. Only a signal finishes a run: move it to a state before that.`);
  }
  return to;
}

/** Returns the leaves that history remembers, as the edited skill names them. None is lost unless the caller says so. */
export function placeHistory(
  after: Chart,
  history: Record<StatePath, StatePath> | undefined,
  states: Record<string, string>,
  to: StatePath,
): typeof history {
  const kept = Object.entries(history ?? {}).flatMap(([oldState, oldLeaf]) => {
    const [state, leaf] = [renamed(oldState, states), renamed(oldLeaf, states)];
    // A state that is gone may have been renamed to any that has history.
    const remembers = hasState(after, state)
      ? after.state(state).history
      : after.model.states.some((one) => one.history);
    if (!remembers) return [];
    if (hasState(after, leaf) && hasState(after, state))
      return isWithin(leaf, state) ? [[state, after.entryLeaf(leaf)]] : [];
    // The run will not go back there, or will remember another leaf by then.
    if (after.isFinished(to) || isWithin(to, state)) return [];
    const [lacking, old] = hasState(after, state) ? [leaf, oldLeaf] : [state, oldState];
    throw unfit(
      `The history of ${oldState} would take the run back to ${oldLeaf}, and the edited skill has no state ${lacking}.`,
      advice`Say where ${old} goes, with ${STATES}.`,
    );
  });
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** A timer that both skills have keeps its deadline, or stays fired. A new one starts now, and an edited `at` is read anew. */
export function placeTimers(
  { model, checkpoint }: Head,
  after: Chart,
  to: StatePath,
  states: Record<string, string>,
  context: JsonObject,
): StartedTimer[] | undefined {
  const nameOf = (state: StatePath, timer: { signal: string; at?: unknown }): string =>
    JSON.stringify([state, timer.signal, timer.at !== undefined]);
  const had = chartOf(model)
    .lineage(checkpoint.state)
    .flatMap((state) => timersAndDeadlinesOf(state).map((timer) => nameOf(renamed(state.path, states), timer)));
  const pending = checkpoint.owed.filter((work) => work.kind === "timer");
  const entered = after.lineage(to).toReversed();
  const deadlines = entered.flatMap(deadlinesOf);
  const timeOf = ({ state, at }: StartedTimer): string => {
    const { at: expression } = deadlines.find((one) => one.state === state && one.at.source === at) as Deadline;
    const time = timeIn(evaluatorOf(expression)({ context }));
    if (time === undefined) throw unfit(`The deadline of ${state}, \`${at}\`, is no time in this run's context.`);
    return isoTime(Math.max(time, Date.now()));
  };
  // Where a state has several for one signal, the longest are those still to fire.
  const fresh = timersStarted({ enteredAt: Date.now() }, entered)?.reverse();
  const kept = fresh?.flatMap((timer) => {
    const name = nameOf(timer.state, timer);
    const index = pending.findLastIndex((one) => nameOf(renamed(one.state, states), one) === name);
    const [earlier] = index >= 0 ? pending.splice(index, 1) : [];
    if (earlier && earlier.at === timer.at) return { ...timer, due: earlier.due };
    if (!earlier && had.includes(name)) return [];
    return timer.at === undefined ? timer : { ...timer, due: timeOf(timer) };
  });
  return kept?.reverse();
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
      const lacks = sources.has(name)
        ? `${sources.get(name)} goes to ${name} too`
        : `the edited skill has no variable ${name}`;
      throw unfit(`The run has the variable ${old}, and ${lacks}.`, advice`Rename or drop ${old}, with ${VARIABLES}.`);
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
      throw unfit(
        `A variable does not fit the edited skill: ${listFaults(faults)}.`,
        advice`Widen its rule, or drop ${source ?? name} with ${VARIABLES}, so that it starts afresh.`,
      );
    }
    if (source !== name) updates.set(name, value);
  }
  const contextRemoved = [...removed].filter((key) => !updates.has(key));
  return { contextUpdates: Object.fromEntries(updates), contextRemoved };
}
