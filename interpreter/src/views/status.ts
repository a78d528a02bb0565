import { chartOf } from "@rsa/compiler/machine";
import type { Head } from "../history/head.ts";

type Stored = Pick<Head, "model" | "checkpoint" | "archived">;

export const isOver = ({ archived, model, checkpoint }: Stored): boolean =>
  archived || chartOf(model).isFinished(checkpoint.state);

/** The tools that the run allows now. Undefined where its states name none, which allows all. */
export function allowedTools({ model, checkpoint: { state, supervised } }: Stored): string[] | undefined {
  if (supervised?.output === "contain") return [];
  if (supervised?.homeostat.calmNeeded) return [...(model.supervision?.narrowedTools ?? [])];
  const tools = new Set<string>();
  for (const one of chartOf(model).lineage(state).toReversed()) for (const tool of one.tools) tools.add(tool);
  return tools.size > 0 ? [...tools] : undefined;
}
