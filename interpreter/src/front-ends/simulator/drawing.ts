import {
  arrowsByState,
  createRenderer,
  type Diagram,
  drawPicture,
  type Label,
  MAX_CHARACTERS,
  type Move,
} from "@rsa/compiler/diagram";
import { branchesOf, type Chart, isWithin } from "@rsa/compiler/machine";
import type { State, StatePath } from "@rsa/schemas";
import QuickLRU from "quick-lru";
import type { Checkpoint } from "../../history/checkpoint.ts";
import type { RunEvent } from "../../history/events.ts";
import { lastMoveOf } from "./last-move.ts";
import { nearbyOf } from "./nearby.ts";
import type { Drawing, Picture, Scope } from "./protocol.ts";

/** With more states and arrows than this, the whole chart is drawn only when it is asked for. */
const CROWDED = 64;
/** With more than this, Mermaid takes seconds or refuses. */
const DRAWABLE = 400;
const CACHED_PICTURES = 32;

type Rendered = Pick<Picture, "markup" | "width" | "height">;

const mermaid = createRenderer();
const rendered = new QuickLRU<string, Rendered>({ maxSize: CACHED_PICTURES });

export async function render(text: string): Promise<Rendered> {
  let picture = rendered.get(text);
  if (!picture) {
    const { svg, width, height } = await (await mermaid).render("chart", text);
    // The outer element holds Mermaid's theme as an inline style, which the page's policy forbids. The page has its own.
    picture = { markup: svg.replace(/^<svg[^>]*>|<\/svg>$/g, ""), width, height };

    rendered.set(text, picture);
  }
  return picture;
}

/** Undefined for a chart that is too large for Mermaid. */
export function wholeDiagram(chart: Chart, notes?: Map<State, Label>): (Diagram & { size: number }) | undefined {
  const { states } = chart.model;
  const arrows = [...arrowsByState(chart).values()].flat();
  const size = states.length + arrows.length;
  const diagram = size <= DRAWABLE ? drawPicture(chart, { states, arrows, notes }) : undefined;
  return diagram && diagram.text.length <= MAX_CHARACTERS ? { ...diagram, size } : undefined;
}

export const statesWhere = ({ states }: Diagram, test: (path: StatePath) => boolean): string[] =>
  states.flatMap(({ path, id }) => (test(path) ? [id] : []));

const isSame = (one: Move | undefined, other: Move | undefined): boolean =>
  !!one && !!other && one.at === other.at && one.via === other.via && one.to === other.to && one.label === other.label;

/** The chart as it stands after `events`. */
export async function drawingOf(
  chart: Chart,
  checkpoint: Checkpoint,
  events: RunEvent[],
  wanted?: Scope,
): Promise<Drawing> {
  const leaf = checkpoint.state;
  const last = lastMoveOf(chart, events);
  const nearby = nearbyOf(chart, checkpoint, events, last);
  const diagram = wholeDiagram(chart);
  if (!diagram || wanted === "nearby" || (!wanted && diagram.size > CROWDED))
    return { nearby, fitsWhole: diagram !== undefined };

  const visited = new Set(events.map(({ state }) => state));
  const transitions = chart.openTransitions(leaf);
  const open = new Set(transitions.map(({ at }) => at));
  const targets = new Set(transitions.flatMap(branchesOf).map(({ to }) => chart.entryLeaf(to)));
  const marks = {
    leaf: statesWhere(diagram, (path) => path === leaf),
    active: statesWhere(diagram, (path) => isWithin(leaf, path)),
    visited: statesWhere(diagram, (path) => visited.has(path)),
    target: statesWhere(diagram, (path) => targets.has(path)),
    open: diagram.edges.flatMap(({ at, ids }) => (at !== undefined && open.has(at) ? ids : [])),
    last: diagram.edges.flatMap((edge) => (isSame(edge, last) ? edge.ids : [])),
  };
  return { nearby, fitsWhole: true, whole: { ...(await render(diagram.text)), marks } };
}
