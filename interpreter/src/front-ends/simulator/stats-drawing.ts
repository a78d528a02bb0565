import { chartOf, countOf } from "@rsa/compiler/machine";
import type { Model, StatePath } from "@rsa/schemas";
import { duration } from "../../operations/stats/duration.ts";
import type { SkillStats, StateStats } from "../../operations/stats/types.ts";
import { render, statesWhere, wholeDiagram } from "./drawing.ts";
import type { Measured } from "./protocol.ts";

const counted = (counts: Record<string, number>): string =>
  Object.entries(counts)
    .flatMap(([words, count]) => (count > 0 ? `${count} ${words}` : []))
    .join(", ");

function linesOf({ visits, time, stalled, refusals, fallbacks, escalations }: StateStats): string[] {
  const median = time ? `, median ${duration(time.median_ms)}` : "";
  return [
    countOf(visits, "visit") + median,
    counted({ "still here": stalled, refused: refusals }),
    counted({ "fell back": fallbacks, escalated: escalations }),
  ].filter(Boolean);
}

/** The chart with each state's figures in its box. Undefined if it is too large to draw. */
export async function statsDrawingOf(model: Model, { states }: SkillStats): Promise<Measured["picture"]> {
  const figures = new Map<StatePath, StateStats>(Object.entries(states));
  const notes = model.states.flatMap((state) => {
    const own = figures.get(state.path);
    return own ? [[state, linesOf(own)] as const] : [];
  });
  const diagram = wholeDiagram(chartOf(model), new Map(notes));
  if (!diagram) return undefined;
  const marks = {
    stalled: statesWhere(diagram, (path) => !!figures.get(path)?.stalled),
    refusing: statesWhere(diagram, (path) => !!figures.get(path)?.refusals),
  };
  return { ...(await render(diagram.text)), marks, states: diagram.states };
}
