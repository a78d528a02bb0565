import type { Model, State, StatePath } from "@rsa/schemas";
import { type Chart, chartOf, isWithin } from "../machine/model/chart.ts";
import { countOf } from "../machine/model/wording.ts";
import { type Arrow, append, arrowsByState, type Move } from "./arrows.ts";
import { mermaidText } from "./escape.ts";
import { type Label, type Look, traitsOf } from "./labels.ts";

/** Mermaid text, and the `data-id` of each element that Mermaid renders for it. Plain JSON. */
export interface Diagram {
  text: string;
  states: { path: StatePath; id: string }[];
  /** A branch of a judgment has two ids: the edge into its diamond and the edge out of it. */
  edges: (Move & { ids: string[] })[];
}

/** What one diagram shows. A state whose children are not among `states` is drawn folded. */
export interface Picture {
  /** Each parent before its children. */
  states: State[];
  arrows: Arrow[];
  /** More to say in a state's box. */
  notes?: Map<State, Label>;
}

/** Mermaid refuses longer text. */
export const MAX_CHARACTERS = 50_000;

/** The text colour is set with the fill, so that both suit a dark page too. */
const LOOKS: Record<Look, string> = {
  action: "fill:#d7f0fa,stroke:#0b7499,color:#1f2328",
  person: "fill:#fff3c9,stroke:#b07d00,color:#1f2328",
  finished: "fill:#e4e7eb,stroke:#24292f,color:#1f2328",
  folded: "fill:#e2dcfb,stroke:#5a45c2,stroke-width:4px,color:#1f2328",
  elsewhere: "fill:#ffffff,stroke:#8c959f,stroke-dasharray:4 4,color:#57606a",
};

/** The whole chart in one diagram, however large. */
export function drawDiagram(model: Model): Diagram {
  const chart = chartOf(model);
  return drawPicture(chart, { states: model.states, arrows: [...arrowsByState(chart).values()].flat() });
}

export function drawPicture(chart: Chart, picture: Picture): Diagram {
  return new Drawing(chart, picture).diagram;
}

class Drawing {
  readonly diagram: Diagram = { text: "", states: [], edges: [] };
  readonly #chart: Chart;
  readonly #notes: Picture["notes"];
  readonly #lines = ["stateDiagram-v2"];
  readonly #children = new Map<StatePath | undefined, State[]>();
  readonly #leaving = new Map<Arrow["from"], Arrow[]>();
  readonly #anySubstate = new Map<StatePath, string>();
  readonly #ids = new Map<StatePath, string>();
  readonly #idUses = new Map<string, number>();
  readonly #outsiders = new Map<StatePath, string>();
  readonly #diamonds = new Map<Arrow["stem"], { id: string; edge?: string }>();
  readonly #looks = new Map<Look, string[]>();
  #edgeCount = 0;

  constructor(chart: Chart, { states, arrows, notes }: Picture) {
    this.#chart = chart;
    this.#notes = notes;
    for (const state of states) {
      const shownParent = state.parent !== undefined && this.#ids.has(state.parent) ? state.parent : undefined;
      append(this.#children, shownParent, state);
      this.#ids.set(state.path, this.#newId(state.path));
    }
    for (const arrow of arrows) append(this.#leaving, arrow.from, arrow);

    this.#declareChildren(undefined, chart.model.initial, "  ");
    // Arrows stand outside every composite, because Mermaid drags the target of one written inside into it.
    for (const arrow of arrows) this.#drawArrow(arrow);
    for (const [look, ids] of this.#looks) {
      this.#lines.push(`  classDef ${look} ${LOOKS[look]}`, `  class ${ids.join(",")} ${look}`);
    }
    this.diagram.text = this.#lines.join("\n");
    this.diagram.states = Array.from(this.#ids, ([path, id]) => ({ path, id }));
  }

  /** Close to the name, so that diffs read well, yet never a keyword or the `_start` id that Mermaid gives a `[*]`. */
  #newId(name: string): string {
    const words = `s_${name.slice(-40)}`.replace(/[^a-z\d]+/gi, "_").replace(/_$/, "");
    const base = words.replace(/_(start|end)$/, "$&_");
    const uses = (this.#idUses.get(base) ?? 0) + 1;
    this.#idUses.set(base, uses);
    return uses === 1 ? base : `${base}__${uses}`;
  }

  #declareChildren(parent: StatePath | undefined, initial: StatePath | undefined, indent: string): void {
    for (const state of this.#children.get(parent) ?? []) this.#declare(state, parent, indent);
    const start = initial && this.#chart.lineage(initial).find((state) => this.#ids.has(state.path));
    const isTopLevel = this.#children.get(undefined)?.[0]?.parent === undefined;
    if (start && start.path !== parent && (parent !== undefined || isTopLevel)) {
      this.#edge("[*]", this.#idOf(start.path), [], indent);
    }
  }

  #declare(state: State, shownParent: StatePath | undefined, indent: string): void {
    const id = this.#idOf(state.path);
    const name = mermaidText(shownParent === undefined ? state.path : state.name);
    const { look, notes } = traitsOf(this.#chart, state);
    const leaving = this.#leaving.get(state.path) ?? [];
    if (this.#children.has(state.path)) {
      // A composite takes no description, so its notes join its title.
      this.#lines.push(`${indent}state "${[name, ...notes].join(" · ")}" as ${id} {`);
      this.#declareChildren(state.path, state.initial, `${indent}  `);
      if (leaving.some(({ to }) => isWithin(to, state.path))) {
        this.#anySubstate.set(state.path, this.#box(this.#newId("any"), ["any substate"], "elsewhere", `${indent}  `));
      }
      this.#lines.push(`${indent}}`);
    } else {
      const folded = this.#chart.children(state.path).length;
      if (folded > 0) notes.push(countOf(folded, "substate"));
      notes.push(...(this.#notes?.get(state) ?? []));
      this.#box(id, [name], folded > 0 ? "folded" : look, indent);
      if (notes.length > 0) this.#lines.push(`${indent}${id} : ${notes.join("<br>")}`);
    }
    for (const stem of new Set(leaving.flatMap(({ stem }) => stem ?? []))) {
      const diamond = this.#newId(`${state.path} judgment`);
      this.#diamonds.set(stem, { id: diamond });
      this.#lines.push(`${indent}state ${diamond} <<choice>>`);
    }
  }

  #box(id: string, label: Label, look: Look | undefined, indent = "  "): string {
    this.#lines.push(`${indent}state "${label.join("<br>")}" as ${id}`);
    if (look) append(this.#looks, look, id);
    return id;
  }

  #drawArrow({ from, to, label, move, stem }: Arrow): void {
    let source = this.#sourceOf(from, to);
    const ids: string[] = [];
    const diamond = this.#diamonds.get(stem);
    if (stem && diamond) {
      diamond.edge ??= this.#edge(source, diamond.id, stem.label);
      ids.push(diamond.edge);
      source = diamond.id;
    }
    ids.push(this.#edge(source, this.#targetOf(from, to), label));
    if (move) this.diagram.edges.push({ ...move, ids });
  }

  /** Mermaid draws an edge from a composite to its own inside across all in its way, so a box stands in. */
  #sourceOf(from: Arrow["from"], to: StatePath): string {
    if (typeof from !== "string") return this.#box(this.#newId("any"), from.anyOf, "elsewhere");
    return (isWithin(to, from) && this.#anySubstate.get(from)) || this.#idOf(from);
  }

  /** For the same reason, an edge to an enclosing composite goes on to the substate that it enters. */
  #targetOf(from: Arrow["from"], to: StatePath): string {
    const { initial } = this.#chart.state(to);
    const encloses = typeof from === "string" && isWithin(from, to) && this.#children.has(to);
    return encloses && initial !== undefined ? this.#targetOf(from, initial) : this.#idOf(to);
  }

  /** Mermaid numbers its edges in the order in which they are written. */
  #edge(from: string, to: string, label: Label, indent = "  "): string {
    this.#lines.push(`${indent}${from} --> ${to}${label.length > 0 ? ` : ${label.join("<br>")}` : ""}`);
    return `edge${this.#edgeCount++}`;
  }

  /** A state that belongs to another picture gets a dashed box when it is first needed. */
  #idOf(path: StatePath): string {
    let id = this.#ids.get(path) ?? this.#outsiders.get(path);
    if (id === undefined) {
      const { parent, name } = this.#chart.state(path);
      const label = parent === undefined ? [mermaidText(name)] : [mermaidText(`${parent}.`, 24), mermaidText(name, 40)];
      id = this.#box(this.#newId(path), label, "elsewhere");
      this.#outsiders.set(path, id);
    }
    return id;
  }
}
