import { getOrMake, type Pointer, type State, type StatePath, type Transition } from "@rsa/schemas";
import { type Branch, branchesOf, type Chart } from "../machine/model/chart.ts";
import { mermaidText } from "./escape.ts";
import { firstOf, type Label, outcomeLabel, triggerLabel } from "./labels.ts";

/** A way from one state to another. A bypass or a preemption has no `at`, since no transition declares it. */
export interface Move {
  at?: Pointer;
  via: Branch["via"] | "bypass" | "preempt";
  to: StatePath;
  /** The verdict that picks a route. */
  label?: string;
}

export interface Arrow {
  /** A state, or words for the many states from which an interruption can come. */
  from: StatePath | { anyOf: Label };
  to: StatePath;
  label: Label;
  /** Absent on an arrow that sums up what another picture shows in full. */
  move?: Move;
  /** The branches of one judgment share this, and are drawn from one diamond. */
  stem?: { label: Label };
}

/** A transition that is tried only after another of its state has refused the same signal. */
export function isAlternative(transitions: Transition[], index: number): boolean {
  return transitions[index - 1]?.signal === transitions[index]?.signal;
}

function transitionArrows({ transitions }: State): Arrow[] {
  return transitions.flatMap((transition, index) => {
    const { at, from, judgment } = transition;
    const trigger = triggerLabel(transition);
    if (isAlternative(transitions, index)) trigger.splice(1, 0, "otherwise");
    const branches = branchesOf(transition);
    const stem = branches.length > 1 ? { label: trigger } : undefined;
    return branches.map((branch) => {
      const outcome = judgment ? outcomeLabel(judgment.ask, branch) : [];
      return { from, to: branch.to, label: stem ? outcome : [...trigger, ...outcome], move: { at, ...branch }, stem };
    });
  });
}

export function append<Key, Value>(groups: Map<Key, Value[]>, key: Key, value: Value): void {
  getOrMake(groups, key, () => []).push(value);
}

/** The leaves that strict execution moves when they idle, by the state that it moves them to. */
export function bypassSources(chart: Chart): Map<StatePath, StatePath[]> {
  const sources = new Map<StatePath, StatePath[]>();
  for (const { path } of chart.leaves) {
    const target = chart.bypassTarget(path);
    if (target !== undefined) append(sources, target, path);
  }
  return sources;
}

/** One arrow for each target of a bypass or a preemption, in place of one from every state. */
function interruptArrows(chart: Chart): Arrow[] {
  const sources = bypassSources(chart);
  const arrows = Array.from(sources, ([to, leaves]): Arrow => {
    const anyOf = sources.size === 1 ? ["any idle state"] : firstOf(leaves, 2).map((leaf) => mermaidText(leaf, 32));
    return { from: { anyOf }, to, label: ["bypass"], move: { via: "bypass", to } };
  });
  const to = chart.model.supervision?.preemptTarget;
  if (to !== undefined) {
    arrows.push({ from: { anyOf: ["any unfinished state"] }, to, label: ["preempt"], move: { via: "preempt", to } });
  }
  return arrows;
}

/** Every arrow, under the state that it is drawn with: its source, or for an interruption its target. */
export function arrowsByState(chart: Chart): Map<StatePath, Arrow[]> {
  const arrows = new Map(chart.model.states.map((state) => [state.path, transitionArrows(state)]));
  for (const arrow of interruptArrows(chart)) append(arrows, arrow.to, arrow);
  return arrows;
}
