import type { FieldRule, Model, ValueRule } from "@rsa/schemas";

/** With `notes`, each field's description is given too. */
type Detail = "shape" | "notes";

/** A rule on one line, such as `array(1..) of {line: integer(1..), level: "low"|"high"}`. */
export function describeRule(rule: ValueRule, detail: Detail): string {
  const { type, integer, min, max, pattern, items, fields, description } = rule;
  const values = (rule.const === undefined ? rule.enum : [rule.const])?.map((value) => JSON.stringify(value));
  const range = min === undefined && max === undefined ? "" : `(${min ?? ""}..${max ?? ""})`;
  const matching = pattern === undefined ? "" : ` matching /${pattern}/`;
  const shape = fields
    ? `{${describeFields(fields, detail).join(", ")}}`
    : (integer ? "integer" : type) + range + matching;
  const note = detail === "notes" && description ? ` (${description.trim().replace(/\s+/g, " ")})` : "";
  return (values?.join("|") ?? shape) + note + (items && !values ? ` of ${describeRule(items, detail)}` : "");
}

export function describeFields(fields: Record<string, FieldRule>, detail: Detail): string[] {
  return Object.entries(fields).map(
    ([name, rule]) => `${name}${rule.required ? "" : "?"}: ${describeRule(rule, detail)}`,
  );
}

/** The input variables, as the payload that starts a run. */
export function describeInput({ variables = {} }: Model): string | undefined {
  const inputs = Object.entries(variables).flatMap(([name, rule]) =>
    rule.input ? describeFields({ [name]: { ...rule, required: rule.initial === undefined } }, "notes") : [],
  );
  return inputs.length > 0 ? `{${inputs.join(", ")}}` : undefined;
}
