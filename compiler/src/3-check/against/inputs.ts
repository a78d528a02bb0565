// A gate that reads the context is only as strict as what fills it, such as a threshold's `initial` and each `assign`.
import { type Expression, getOrMake, type Json, type Model, memoized } from "@rsa/schemas";
import { pathsRead } from "../../machine/guards/walk.ts";
import { lower } from "../../machine/lower/lower.ts";
import { chartOf } from "../../machine/model/chart.ts";
import { quote } from "../../machine/model/wording.ts";
import { implies } from "../finish/fits.ts";
import type { Gate } from "../grounds/gates.ts";
import { isExpression, type Renaming, renamed, textOf } from "./renaming.ts";

/** The context keys that a part of the model reads, in an expression or as a judge's evidence. */
function keysIn(part: unknown, key = ""): string[] {
  if (isExpression(part)) return pathsRead(part.ast).flatMap(([root, name]) => (root === "context" && name) || []);
  if (typeof part === "string") return key === "contextPaths" ? part.split(".", 1) : [];
  if (typeof part !== "object" || part === null) return [];
  return Object.entries(part).flatMap(([name, inner]) => keysIn(inner, Array.isArray(part) ? key : name));
}

/** The values that a skill writes to each context key. */
const writtenIn = memoized(({ states }: Model) => {
  const written = new Map<string, (Expression | Json)[]>();
  for (const { onEnter, transitions, onExit } of states) {
    const assigned = [...onEnter, ...transitions, ...onExit].flatMap(({ assign = [] }) => assign);
    const set = [...onEnter, ...onExit].flatMap(({ setContext = {} }) => Object.entries(setContext));
    for (const [key, value] of [...assigned, ...set]) getOrMake(written, key, () => []).push(value);
  }
  return written;
});

/** Whether a caller's signal can set a key that is no variable. */
const isOpen = (model: Model, key: string): boolean => !chartOf(model).variable(key) && chartOf(model).takesInput(key);

function isFilledAlike(before: Model, key: string, after: Model, names: Renaming): boolean {
  const name = names.key(key);
  if (isOpen(before, key)) return true;
  const [was, is] = [chartOf(before).variable(key), chartOf(after).variable(name)];
  if (isOpen(after, name) || (is?.input && !was?.input) || (was && !implies(is, was))) return false;
  const valuesOf = (values: unknown[] = []): string => [...new Set(values.map(textOf))].sort().join();
  return (
    textOf(lower(before).rules.defaults[key]) === textOf(lower(after).rules.defaults[name]) &&
    valuesOf(renamed(writtenIn(before).get(key), names)) === valuesOf(writtenIn(after).get(name))
  );
}

/** A sentence for each key that both forms of a gate read, and that now gets its value in another way. */
export function changesOfInputs([before, old]: [Model, Gate], [after, now]: [Model, Gate], names: Renaming): string[] {
  const withSources = (model: Model, { form }: Gate): Set<string> => {
    const keys = new Set(keysIn(form));
    for (const key of keys) for (const source of keysIn(writtenIn(model).get(key))) keys.add(source);
    return keys;
  };
  const read = withSources(after, now);
  return [...withSources(before, old)]
    .filter((key) => read.has(names.key(key)) && !isFilledAlike(before, key, after, names))
    .map((key) => `It reads ${quote(`context.${names.key(key)}`)}, whose rule, first value or assignments differ.`);
}
