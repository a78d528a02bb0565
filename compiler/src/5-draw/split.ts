import type { Model, State, StatePath } from "@rsa/schemas";
import { type Chart, chartOf, isWithin } from "../machine/model/chart.ts";
import { type Arrow, arrowsByState } from "./arrows.ts";
import { drawDiagram, drawPicture, MAX_CHARACTERS, type Picture } from "./diagram.ts";
import { clip } from "./escape.ts";
import type { Label } from "./labels.ts";
import { simplify } from "./simplify.ts";
import { summarize } from "./summary.ts";

/** A diagram with its heading. A chart that fits in one has no heading. */
interface Page {
  title?: string;
  text: string;
}

/** The states and arrows that a reader can follow in one picture. Far below GitHub's 500 edges. */
const PAGE_SIZE = 64;
/** In a split chart, a composite with more states and arrows than this gets a picture of its own. */
const FOLD_SIZE = 10;
/** A crowded composite with more exits than this shows them in a second picture. */
const FEW_EXITS = 6;

/** A state with one of its arrows, or by itself. Pictures are cut between these. */
interface Item {
  state: State;
  arrow?: Arrow;
  notes?: Label;
}

/** The chart as one diagram or, where that would be unreadable, as an overview and diagrams of its large composites. */
export function drawPages(model: Model): Page[] {
  const chart = chartOf(model);
  const arrows = arrowsByState(chart);
  const sizes = new Map<StatePath | undefined, number>();
  for (const { path, parent } of model.states.toReversed()) {
    const size = (sizes.get(path) ?? 0) + 1 + (arrows.get(path)?.length ?? 0);
    sizes.set(path, size).set(parent, (sizes.get(parent) ?? 0) + size);
  }
  if ((sizes.get(undefined) ?? 0) <= PAGE_SIZE) {
    const { text } = drawDiagram(model);
    if (text.length <= MAX_CHARACTERS) return [{ text }];
  }

  const isFolded = (state: State): boolean => state.initial !== undefined && (sizes.get(state.path) ?? 0) > FOLD_SIZE;
  const summaries = summarize(chart, isFolded);
  const arrowItems = (state: State, own: Arrow[] = []): Item[] => own.map((arrow) => ({ state, arrow }));
  const groupOf = (state: State): Item[] => {
    const summary = summaries.get(state.path);
    if (isFolded(state)) return [{ state, notes: summary?.notes }, ...arrowItems(state, summary?.arrows)];
    return [{ state }, ...arrowItems(state, arrows.get(state.path)), ...chart.children(state.path).flatMap(groupOf)];
  };

  return [
    ...drawParts(chart, "Top level", undefined, chart.children().map(groupOf)),
    ...model.states.filter(isFolded).flatMap((scope) => {
      const groups = [...chart.children(scope.path).map(groupOf), arrowItems(scope, arrows.get(scope.path))];
      return drawComposite(chart, scope, groups);
    }),
  ];
}

function drawComposite(chart: Chart, scope: State, groups: Item[][]): Page[] {
  const name = clip(scope.path, 120);
  // A judgment's branches stay together.
  const isExit = ({ arrow }: Item): boolean => arrow !== undefined && !arrow.stem && !isWithin(arrow.to, scope.path);
  const items = groups.flat();
  if (items.length <= PAGE_SIZE / 2 || items.filter(isExit).length <= FEW_EXITS) {
    return drawParts(chart, `Inside ${name}`, scope, groups);
  }
  const inside = groups.map((group) => group.filter((item) => !isExit(item)));
  const exits = groups.map((group) => group.filter(isExit));
  return [...drawParts(chart, `Inside ${name}`, scope, inside), ...drawParts(chart, `Leaving ${name}`, scope, exits)];
}

function drawParts(chart: Chart, title: string, scope: State | undefined, groups: Item[][]): Page[] {
  const texts = pack(groups).flatMap((items) => drawItems(chart, scope, items));
  return texts.map((text, index) => ({
    title: texts.length === 1 ? title : `${title}, part ${index + 1} of ${texts.length}`,
    text,
  }));
}

/** Fills parts of about equal size in order, and cuts a group only if it is larger than a page. */
function pack(groups: Item[][]): Item[][] {
  const total = groups.reduce((sum, group) => sum + group.length, 0);
  const share = total / Math.ceil(total / PAGE_SIZE);
  const parts: Item[][] = [];
  for (const group of groups) {
    for (let start = 0; start < group.length; start += PAGE_SIZE) {
      const piece = group.slice(start, start + PAGE_SIZE);
      const last = parts.at(-1);
      if (last && last.length < share && last.length + piece.length <= PAGE_SIZE) last.push(...piece);
      else parts.push(piece);
    }
  }
  return parts;
}

/** One diagram, unless labels full of escapes make its text too long. */
function drawItems(chart: Chart, scope: State | undefined, items: Item[]): string[] {
  const { text } = drawPicture(chart, simplify(chart, scope, pictureOf(chart, scope, items)));
  if (text.length <= MAX_CHARACTERS || items.length === 1) return [text];
  const half = Math.ceil(items.length / 2);
  return [items.slice(0, half), items.slice(half)].flatMap((part) => drawItems(chart, scope, part));
}

function pictureOf(chart: Chart, scope: State | undefined, items: Item[]): Picture {
  const states = new Set<State>(scope ? [scope] : []);
  const show = (state: State): void => {
    if (states.has(state)) return;
    if (state.parent !== undefined) show(chart.state(state.parent));
    states.add(state);
  };
  for (const { state } of items) show(state);
  return {
    states: [...states],
    arrows: items.flatMap(({ arrow }) => arrow ?? []),
    notes: new Map(items.flatMap(({ state, notes }) => (notes ? [[state, notes]] : []))),
  };
}
