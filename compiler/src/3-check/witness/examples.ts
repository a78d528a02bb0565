import type { Json, JsonObject, Model, ValueRule } from "@rsa/schemas";
import { faultsOf } from "../../machine/lower/value-rules.ts";
import { chartOf } from "../../machine/model/chart.ts";
import { plainValueOf } from "../../machine/model/example-value.ts";
import { regexOf } from "../../machine/model/patterns.ts";
import { exampleTimes } from "../deadlines.ts";
import { textsMatching } from "../solver/fuzz.ts";

/** Returns a text that obeys a rule with a pattern, if one is found. */
function exampleMatching(pattern: string, rule: ValueRule, plain: string): string | undefined {
  const fits = (text: string): boolean => faultsOf("", text, rule).length === 0;
  if (fits(plain)) return plain;
  for (const size of ["xsmall", "small", "medium"] as const) {
    const texts = textsMatching(regexOf(pattern), size);
    const found = texts.flatMap((text) => [text, text.padEnd(plain.length, text.at(-1))]).find(fits);
    if (found !== undefined) return found;
  }
  return undefined;
}

/** A plain value that obeys a rule. */
export const exampleOf = (rule: ValueRule): Json => plainValueOf(rule, exampleMatching);

/** An input with which a run can start. */
export function exampleInput(model: Model): JsonObject {
  const needed = Object.entries(model.variables ?? {}).filter(([, { initial }]) => initial === undefined);
  const times = [...exampleTimes(model)].filter(([key]) => chartOf(model).takesInput(key));
  return Object.fromEntries([...needed.map(([name, rule]) => [name, exampleOf(rule)]), ...times]);
}
