import type { FieldRule, RuntimeAction, ValueRule } from "@rsa/schemas";
import { LIMITS, type Model, type Node } from "@rsa/schemas";
import { inputsOf } from "../machine/actors/call.ts";
import { objectOf } from "../machine/guards/build.ts";
import { printExpression } from "../machine/guards/print.ts";
import type { LoweredMachine } from "../machine/lower/config.ts";
import { isAttempted } from "../machine/lower/in-memory.ts";
import type { MemoryRules } from "../machine/lower/memory-runtime.ts";
import { obeys } from "../machine/lower/value-rules.ts";
import { callId, timeSources } from "../machine/lower/waiting.ts";
import { describeRule } from "../machine/model/describe-rule.ts";
import { Code, flowing, literal, SOFT, tallObject } from "./literals.ts";

/** An expression as a function of its scope, or of the one name `param`. The helpers that it calls join `used`. */
export function printArrow(ast: Node, used: Set<string>, param?: string): string {
  const { code, names, helpers } = printExpression({ ast }, SOFT);
  for (const helper of helpers) used.add(helper);
  return `(${names.length === 0 ? "" : (param ?? `{ ${names.join(", ")} }`)}) =>${SOFT}${code}`;
}

const table = (entries: [string, unknown][], type: string): Code | undefined =>
  entries.length > 0
    ? new Code(`${tallObject(Object.fromEntries(entries)).text} as Record<string, ${type}>`)
    : undefined;

const printTest = (rule: ValueRule, used: Set<string>): Code =>
  new Code(printArrow(obeys({ kind: "name", name: "value" }, rule), used, "value"));

/** Splits a rule into one for the value itself and one for each field, each under what it demands. */
function demandsOf(path: string, { fields = {}, ...own }: ValueRule): [string, ValueRule][] {
  const ofFields = Object.entries(fields).flatMap(([key, field]) =>
    demandsOf(`${path}.${key}`, field).map(([demand, part]): [string, ValueRule] => [
      demand,
      { ...own, fields: { [key]: part as FieldRule } },
    ]),
  );
  return [[`${path} must be ${describeRule(own, "shape")}`, own], ...ofFields];
}

function attemptsOf({ task, retry }: RuntimeAction, used: Set<string>): object {
  const unless = retry?.unless && new Code(printArrow(retry.unless.ast, used));
  const returns = task.kind === "function" ? task.returns : undefined;
  return {
    task: new Code(flowing({ ...task, returns: undefined })),
    retry: retry && { ...retry, unless },
    returns:
      returns &&
      Object.fromEntries(demandsOf("value", returns).map(([demand, part]) => [demand, printTest(part, used)])),
  };
}

/** The value of `rules`, which the declarations from the runtime read. */
export function printRules(
  model: Model,
  rules: Partial<MemoryRules>,
  { assignments }: LoweredMachine,
  used: Set<string>,
): string {
  const keys = (list?: string[]): unknown => (list?.length === 0 ? new Code("[] as string[]") : list);
  const data = { ...rules, contextKeys: keys(rules.contextKeys), inputKeys: keys(rules.inputKeys) };
  const calls = model.states.flatMap(({ path, call }): [string, unknown][] => {
    if (!call) return [];
    const { skill, concurrency, succeedsIn } = call;
    const inputs = new Code(printArrow(inputsOf(call), used));
    return [[callId(path), { skill, inputs, concurrency, succeedsIn, most: LIMITS.childrenOfACall }]];
  });
  const attempted = model.states.flatMap(({ path, action }): [string, unknown][] =>
    action && isAttempted(action) ? [[path, attemptsOf(action, used)]] : [],
  );
  const deadlines = timeSources(model, ({ ast }) => new Code(printArrow(ast, used)));
  if (!model.variables && calls.length + attempted.length + deadlines.length === 0) return flowing(data);

  const tests = Object.entries(model.variables ?? {}).map(([name, rule]): [string, Code] => [
    name,
    printTest(rule, used),
  ]);
  const assigners = [...assignments].map(([name, { values, state, leaf }]): [string, Code] => {
    const arrow = printArrow(objectOf(values.map(([variable, { ast }]) => [variable, ast])), used);
    return [name, new Code(literal({ values: new Code(arrow), state, leaf: leaf === state ? undefined : leaf }))];
  });
  return tallObject({
    ...data,
    variables: table(tests, "(value: Loose) => unknown"),
    calls: table(calls, "Caller"),
    attempted: table(attempted, "Attempted"),
    deadlines: table(deadlines, "TimeSource"),
    assignments: table(assigners, "Assigner"),
  }).text;
}
