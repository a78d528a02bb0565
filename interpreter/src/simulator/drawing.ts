import { type Arrow, arrowsByState, type Move } from "@rsa/compiler/6-draw/arrows";
import { type Diagram, drawDiagram, drawPicture, MAX_CHARACTERS } from "@rsa/compiler/6-draw/diagram";
import { createRenderer } from "@rsa/compiler/6-draw/renderer";
import { type Chart, isWithin } from "@rsa/compiler/model/chart";
import type { State, StatePath } from "@rsa/schemas";
import type { RunEvent } from "../runs/events.ts";
import { lastMoveOf } from "./last-move.ts";
import type { Drawing, Scope } from "./protocol.ts";

/** With more states and arrows than this, a chart opens on the part around the active state. */
const CROWDED = 64;
/** With more than this, Mermaid takes seconds or refuses. */
const DRAWABLE = 400;
const NEARBY_ARROWS = 40;
/** The widest picture that a laptop shows whole at a readable size. */
const PANEL_WIDTH = 950;
const CACHED_PICTURES = 32;

type Rendered = Pick<Drawing, "markup" | "width" | "height">;

const mermaid = createRenderer();
const rendered = new Map<string, Rendered>();

async function render(text: string): Promise<Rendered> {
  let picture = rendered.get(text);
  if (!picture) {
    const { svg, width, height } = await (await mermaid).render("chart", text);
    // The outer element holds Mermaid's theme as an inline style, which the page's policy forbids. The page has its own.
    picture = { markup: svg.replace(/^<svg[^>]*>|<\/svg>$/g, ""), width, height };
    if (rendered.size >= CACHED_PICTURES) rendered.clear();
    rendered.set(text, picture);
  }
  return picture;
}

const isSame = (one: Move | undefined, other: Move | undefined): boolean =>
  !!one && !!other && one.at === other.at && one.via === other.via && one.to === other.to && one.label === other.label;

/** The active path, the arrow that led to it and those that leave it. States outside it are drawn as dashed boxes. */
async function drawNearby(chart: Chart, all: Arrow[], leaf: StatePath, last: Move | undefined): Promise<Diagram> {
  const leaves = ({ from }: Arrow): boolean => typeof from === "string" && isWithin(leaf, from);
  const near = [...all.filter(({ move }) => isSame(move, last)), ...all.filter(leaves)];
  const arrows = [...new Set(near)].slice(0, NEARBY_ARROWS);
  const path = chart.lineage(leaf).map((state) => state.path);
  const ends = arrows.flatMap(({ from, to }) => (typeof from === "string" ? [from, to] : [to]));
  // A diamond is declared with its state, so a judgment's source is always drawn in full.
  const judging = arrows.flatMap(({ from, stem }) => (stem ? [from] : []));
  const draw = (shows: (state: State) => boolean): Diagram => {
    const states = chart.model.states.filter((state) => judging.includes(state.path) || shows(state));
    return drawPicture(chart, { states, arrows });
  };
  const nested = draw(
    ({ path: own, parent = "" }) => path.includes(own) || (ends.includes(own) && path.includes(parent)),
  );
  const { width } = await render(nested.text);
  if (width <= PANEL_WIDTH) return nested;

  // Many exits side by side are too wide for the panel. Without the composites they can stand one under another.
  const flat = draw((state) => state.path === leaf);
  const sideways = { ...flat, text: flat.text.replace("\n", "\n  direction LR\n") };
  return (await render(sideways.text)).width < width ? sideways : nested;
}

/** The chart as it stands after `events`, in `leaf`. */
export async function drawingOf(chart: Chart, leaf: StatePath, events: RunEvent[], wanted?: Scope): Promise<Drawing> {
  const arrows = [...arrowsByState(chart).values()].flat();
  const size = chart.model.states.length + arrows.length;
  const whole = size <= DRAWABLE ? drawDiagram(chart.model) : undefined;
  const fitsWhole = whole !== undefined && whole.text.length <= MAX_CHARACTERS;
  const scope = fitsWhole ? (wanted ?? (size > CROWDED ? "nearby" : "whole")) : "nearby";
  const last = lastMoveOf(chart, events);
  const { text, states, edges } = scope === "whole" && whole ? whole : await drawNearby(chart, arrows, leaf, last);

  const visited = new Set(events.map(({ state }) => state));
  const open = new Set(chart.openTransitions(leaf).map(({ at }) => at));
  const statesWhere = (test: (path: StatePath) => boolean): string[] =>
    states.flatMap(({ path, id }) => (test(path) ? [id] : []));
  const marks = {
    leaf: statesWhere((path) => path === leaf),
    active: statesWhere((path) => isWithin(leaf, path)),
    visited: statesWhere((path) => visited.has(path)),
    open: edges.flatMap(({ at, ids }) => (at !== undefined && open.has(at) ? ids : [])),
    last: edges.flatMap((edge) => (isSame(edge, last) ? edge.ids : [])),
  };
  return { ...(await render(text)), scope, fitsWhole, marks };
}
