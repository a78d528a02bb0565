import type { Json } from "@rsa/schemas";
import type { Head } from "../../history/head.ts";

const LONGEST_GOAL = 1000;

const textOf = (value: Json | undefined): string =>
  typeof value === "string" ? value.trim() : JSON.stringify(value ?? null);
const isGiven = (value: Json | undefined): boolean => !["", "null", "[]", "{}"].includes(textOf(value));

/** Returns what a run is for: its `goal`, the task that supervision holds it to, or else its input variables. */
export function goalOf({ model, checkpoint: { context } }: Pick<Head, "model" | "checkpoint">): string | undefined {
  const goal = [context.goal, model.supervision && context[model.supervision.task]].find(isGiven);
  const inputs = Object.entries(model.variables ?? {})
    .filter(([name, { input }]) => input && isGiven(context[name]))
    .map(([name]) => `${name}: ${textOf(context[name])}`);
  const text = goal === undefined ? inputs.join(", ") : textOf(goal);
  return text.length > LONGEST_GOAL ? `${text.slice(0, LONGEST_GOAL).replace(/\p{Cs}$/u, "")}…` : text || undefined;
}
