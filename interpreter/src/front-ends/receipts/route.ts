// The way through a skill for work that is already done. Every gate on it is asked as in any other run.

import { chartOf } from "@rsa/compiler/machine";
import type { FieldRule, Json, JsonObject, Model, StatePath, Transition, ValueRule } from "@rsa/schemas";

/** Returns `text` in the shape that a rule asks for. Facts that only the person knows are never made up. */
function filled(rule: ValueRule, text: string): Json | undefined {
  if (rule.const !== undefined || rule.enum) return undefined;
  if (rule.type === "string") return text.slice(0, rule.max);
  return rule.type === "array" && rule.min === 1 && rule.items?.type === "string" && !rule.items.enum
    ? [text]
    : undefined;
}

function filledFields(fields: [string, ValueRule][], text: string): JsonObject | undefined {
  const values = fields.map(([name, rule]) => [name, filled(rule, text)]);
  return values.every(([, value]) => value !== undefined) ? Object.fromEntries(values) : undefined;
}

export function payloadFor({ contract }: Transition, text: string): JsonObject | undefined {
  const required = Object.entries<FieldRule>(contract?.fields ?? {}).filter(([, { required }]) => required);
  return filledFields(required, text);
}

export function inputFor(model: Model, text: string): JsonObject | undefined {
  const needed = Object.entries(model.variables ?? {}).filter(
    ([, { input, initial }]) => input && initial === undefined,
  );
  const input = filledFields(needed, text);
  return input && (model.contextKeys.includes("goal") ? { goal: text, ...input } : input);
}

/** Returns the first transition of the shortest way from a leaf to one of `goals`, if there is a way. */
export function firstStep(model: Model, from: StatePath, goals: StatePath[]): Transition | undefined {
  const chart = chartOf(model);
  const firsts = new Map<StatePath, Transition | undefined>([[from, undefined]]);
  for (const [leaf, first] of firsts) {
    if (first && goals.includes(leaf)) return first;
    const { action, call } = chart.state(leaf);
    // Finished work has no test that fails, and nothing left for a child to do.
    if (call || (action?.task.kind === "tests" && action.task.expect === "failure")) continue;
    const open = chart.openTransitions(leaf).filter((one) => chart.gateState(leaf) || payloadFor(one, "text"));
    for (const transition of action ? chart.successTransitions(leaf) : open) {
      const target = transition.target && chart.entryLeaf(transition.target);
      if (target && !firsts.has(target)) firsts.set(target, first ?? transition);
    }
  }
  return undefined;
}

export function takesFinishedWork(model: Model): boolean {
  const chart = chartOf(model);
  return (
    inputFor(model, "text") !== undefined &&
    firstStep(model, chart.entryLeaf(model.initial), chart.successes()) !== undefined
  );
}
