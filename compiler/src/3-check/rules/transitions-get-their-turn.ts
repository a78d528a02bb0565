import type { StatePath, Transition } from "@rsa/schemas";
import type { Finding } from "../../diagnostics/catalogue.ts";
import type { Need } from "../../machine/guards/needs.ts";
import { passing } from "../../machine/guards/needs.ts";
import { branchesOf, isWithin } from "../../machine/model/chart.ts";
import { quote } from "../../machine/model/wording.ts";
import type { Analysis, Rule } from "../analysis.ts";
import { startsDeadline } from "../deadlines.ts";
import { nameOf } from "../describe.ts";
import type { Vertex } from "../graph.ts";
import { conditionOf } from "../logic/conditions.ts";

/** Every transition of a reachable state can be tried: no earlier transition or hook always moves the run first. */
export const transitionsGetTheirTurn: Rule = (analysis) => {
  const { chart, choices, reachable, open } = analysis;
  const unused = chart.model.states
    .filter((state) => reachable.has(state.path))
    .flatMap((state) => state.transitions)
    .filter((transition) => !open.has(transition) && !choices.isDead(transition));
  if (unused.length === 0) return [];

  const firstInLine = (leaf: StatePath): Transition[] =>
    choices.signalsAt(leaf).flatMap((signal) => choices.contenders(leaf, signal));
  const unrivalled = new Set(chart.leaves.flatMap(({ path }) => (reachable.has(path) ? firstInLine(path) : [])));

  return unused.map((transition): Finding => {
    const finding = { code: "shadowed-transition", at: transition.at, on: "key" } as const;
    const lead = `${nameOf(transition)} is never taken`;
    const starved = neverSent(analysis, transition) ?? starvedBy(analysis, transition);
    if (starved) return starved;
    if (!unrivalled.has(transition) || isOutdone(analysis, transition)) {
      return { ...finding, message: `${lead}: whenever its checks pass, an earlier transition takes the signal.` };
    }
    if (chart.requiredOrigin(transition, transition.from) === "timer") {
      const help = "Let the sooner timer's transition stay in the state, or remove this timer.";
      return { ...finding, message: `${lead}: the run always moves on before its timer is due.`, help };
    }
    const help = "Guard the transition that the hook's signal takes, or remove this one.";
    return { ...finding, message: `${lead}: a hook's signal always moves the run on first.`, help };
  });
};

/** Whether the variables have values, somewhere in the transition's state, with which the needs there may be met. */
function isAdmitted(
  { chart, unfolder, followed }: Analysis,
  transition: Transition,
  needsAt: (leaf: StatePath) => Need[],
): boolean {
  const { from, signal } = transition;
  const { valuations } = unfolder.effects;
  const namesAt = (leaf: StatePath): string[] => needsAt(leaf).flatMap(({ node }) => valuations.readsOf(node).names);
  const names = chart.leaves.flatMap(({ path }) => (isWithin(path, from) ? namesAt(path) : []));
  const isAt = ({ leaf }: Vertex): boolean => isWithin(leaf, from);
  const vertices =
    names.length > 0 && unfolder.unfold([...names, ...(followed.get(transition) ?? [])], { names, isAt });
  if (!vertices) return true;
  return vertices.some(
    ({ base, values }) =>
      isAt(base) &&
      valuations.cases(values, namesAt(base.leaf)).some((one) => valuations.admit(needsAt(base.leaf), signal, one)),
  );
}

function isOutdone(analysis: Analysis, transition: Transition): boolean {
  const checksAt = (leaf: StatePath): Need[] =>
    analysis.choices.of(leaf, transition.signal).find((choice) => choice.transition === transition)?.checks ?? [];
  return !isAdmitted(analysis, transition, checksAt);
}

function starvedBy(analysis: Analysis, transition: Transition): Finding | undefined {
  const { at, guard, assign } = transition;
  const code = "dead-transition";
  if (analysis.unfolder.effects.failing.has(transition)) {
    const { chart } = analysis;
    const isTimed = branchesOf(transition).some(({ to }) =>
      startsDeadline(chart, { from: transition.from, to: chart.entryLeaf(to) }),
    );
    const faults = ["a variable a value that breaks its rule", ...(isTimed ? ["a deadline no time"] : [])];
    const message = `${nameOf(transition)} is always refused: its move gives ${faults.join(", or ")}.`;
    return {
      code,
      message,
      help: "Correct the `assign`, here or in a hook on the way, or widen the rule.",
      at: assign ? `${at}/assign` : at,
    };
  }
  if (isAdmitted(analysis, transition, () => [passing(conditionOf(transition))])) return undefined;
  const fault = guard
    ? `The guard of ${nameOf(transition)} is false`
    : `The judgment of ${nameOf(transition)} lacks its evidence`;
  const message = `${fault} for every value that the variables can have there.`;
  return {
    code,
    message,
    help: "Compare it with what `initial` and each `assign` give.",
    at: guard ? `${at}/guard` : at,
  };
}

function neverSent({ chart, choices }: Analysis, transition: Transition): Finding | undefined {
  const caller = chart.leaves.find(
    ({ path, call }) => call?.onSuccess === transition.signal && isWithin(path, transition.from),
  );
  if (!caller?.call || choices.outcomesOfCall(caller.path).includes("success")) return undefined;
  const message = `${nameOf(transition)} is never sent: no run of ${quote(caller.call.skill)} finishes in a state that is a success.`;
  return {
    code: "dead-transition",
    message,
    help: "Name the child's good ends in `succeeds_in`.",
    at: transition.at,
    on: "key",
  };
}
