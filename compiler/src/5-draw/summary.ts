import { getOrMake, type State, type StatePath } from "@rsa/schemas";
import { branchesOf, type Chart, isWithin } from "../machine/model/chart.ts";
import { type Arrow, append } from "./arrows.ts";
import { mermaidText } from "./escape.ts";
import { firstOf, type Label, shortList } from "./labels.ts";

/** How a folded composite connects to the states around it. */
interface Summary {
  arrows: Arrow[];
  notes: Label;
}

/** With more neighbours than this, the arrows back to earlier states would bury the way forward. */
const FEW_NEIGHBOURS = 3;

/** For each folded composite, one arrow to each neighbour that a transition inside it leads to. */
export function summarize(chart: Chart, isFolded: (state: State) => boolean): Map<StatePath, Summary> {
  const order = new Map(chart.model.states.map((state, index) => [state, index]));
  const summaries = new Map<StatePath, Summary>();
  for (const [source, signals] of signalsBetween(chart, isFolded)) {
    const isBack = (target: State): boolean =>
      signals.size > FEW_NEIGHBOURS && (order.get(target) ?? 0) < (order.get(source) ?? 0);
    const back = [...signals.keys()].filter(isBack).map(({ name }) => mermaidText(name, 32));
    const arrows = [...signals]
      .filter(([target]) => !isBack(target))
      .map(([{ path }, names]) => ({ from: source.path, to: path, label: firstOf(names, 1) }));
    summaries.set(source.path, { arrows, notes: back.length > 0 ? [`back to ${shortList(back, 3)}`] : [] });
  }
  return summaries;
}

function signalsBetween(chart: Chart, isFolded: (state: State) => boolean): Map<State, Map<State, Label>> {
  const signals = new Map<State, Map<State, Label>>();
  for (const transition of chart.model.states.flatMap((state) => state.transitions)) {
    for (const { to } of branchesOf(transition)) {
      const source = chart.lineage(transition.from).findLast((state) => !isWithin(to, state.path));
      if (!source || !isFolded(source)) continue;
      const neighbour = chart.lineage(to).find((state) => state.parent === source.parent);
      if (!neighbour) continue;
      const targets = getOrMake(signals, source, () => new Map());
      append(targets, isFolded(neighbour) ? neighbour : chart.state(to), mermaidText(transition.signal));
    }
  }
  return signals;
}
