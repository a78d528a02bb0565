import type { Model, Node } from "@rsa/schemas";
import type { LoweredMachine } from "../3-lower/config.ts";
import { obeys } from "../3-lower/value-rules.ts";
import { objectOf } from "../guards/build.ts";
import { printExpression } from "../guards/print.ts";
import { Code, flowing, literal, SOFT, tallObject } from "./literals.ts";

/** An expression as a function of its scope, or of the one name `param`. The helpers that it calls join `used`. */
export function printArrow(ast: Node, used: Set<string>, param?: string): string {
  const { code, names, helpers } = printExpression({ ast }, SOFT);
  for (const helper of helpers) used.add(helper);
  return `(${names.length === 0 ? "" : (param ?? `{ ${names.join(", ")} }`)}) =>${SOFT}${code}`;
}

const table = (entries: [string, unknown][], type: string): Code =>
  new Code(`${tallObject(Object.fromEntries(entries)).text} as Record<string, ${type}>`);

/** The value of `rules`, which the declarations from the runtime read. */
export function printRules(model: Model, { rules, assignments }: LoweredMachine, used: Set<string>): string {
  const keys = (list?: string[]): unknown => (list?.length === 0 ? new Code("[] as string[]") : list);
  const data = { ...rules, contextKeys: keys(rules.contextKeys), inputKeys: keys(rules.inputKeys) };
  if (!model.variables) return flowing(data);

  const tests = Object.entries(model.variables).map(([name, rule]): [string, Code] => [
    name,
    new Code(printArrow(obeys({ kind: "name", name: "value" }, rule), used, "value")),
  ]);
  const assigners = [...assignments].map(([name, { values, state, leaf }]): [string, Code] => {
    const arrow = printArrow(objectOf(values.map(([variable, { ast }]) => [variable, ast])), used);
    return [name, new Code(literal({ values: new Code(arrow), state, leaf: leaf === state ? undefined : leaf }))];
  });
  return tallObject({
    ...data,
    variables: table(tests, "(value: Loose) => unknown"),
    assignments: assigners.length > 0 ? table(assigners, "Assigner") : undefined,
  }).text;
}
