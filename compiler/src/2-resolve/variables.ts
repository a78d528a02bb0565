import type { Assignments, Expression, Json, Pointer, Variable } from "@rsa/schemas";
import { faultsOf, listFaults } from "../machine/lower/value-rules.ts";
import { ANSWER_KEYS } from "../machine/model/chart.ts";
import { childOf } from "../machine/model/pointer.ts";
import { closest, quote } from "../machine/model/wording.ts";
import { resolveRule } from "./contracts.ts";
import { resolveExpression } from "./expressions.ts";
import { checkName } from "./names.ts";
import { defined, invalid, type Scope } from "./scope.ts";

export const variableNames = ({ document, manifest }: Scope): string[] =>
  document.entries(manifest.variables).map(([name]) => name);

export function resolveVariables(scope: Scope): Record<string, Variable> | undefined {
  const { document, manifest } = scope;
  manifest.context_keys?.forEach((key, index) => void checkIsNoVariable(scope, key, `/context_keys/${index}`));
  for (const key of Object.keys(manifest.default_context ?? {}))
    checkIsNoVariable(scope, key, childOf("/default_context", key));

  const variables = Object.entries(manifest.variables ?? {}).map(([name, written]) => {
    const at = childOf("/variables", name);
    checkName(document, "context key", name, at, "key");
    if (name === "" || ANSWER_KEYS.includes(name)) {
      const message = `${quote(name)} cannot name a variable${name && ": the answer at a human gate is kept there"}.`;
      document.complain({ code: "invalid-value", message, help: "Rename the variable.", at, on: "key" });
    }
    const { initial, input, output } = written;
    const rule = resolveRule(scope, written, at);
    const faults = initial === undefined ? [] : faultsOf(name, initial, rule);
    if (faults.length > 0) {
      const help = "Change `initial`, or the rule. Quotes make a value a string.";
      invalid(scope, `${at}/initial`, `\`initial\` breaks the variable's rule: ${listFaults(faults)}.`, help);
    } else if (!input && !document.declares(written, "initial")) {
      invalid(
        scope,
        at,
        `The variable ${quote(name)} has no value to start with.`,
        "Add `initial:`, or `input: true`.",
      );
    }
    return [name, defined({ ...rule, initial, input: input || undefined, output: output || undefined })];
  });
  return variables.length > 0 ? Object.fromEntries(variables) : undefined;
}

/** For each key that something other than `assign` writes. */
export function checkIsNoVariable(scope: Scope, key: string | undefined, at: Pointer): void {
  const { document, manifest } = scope;
  if (key === undefined || !manifest.variables || !document.declares(manifest.variables, key)) return;
  invalid(
    scope,
    at,
    `${quote(key)} is a variable, which only \`assign\` may set.`,
    "Remove it here, or use another name.",
  );
}

/** Plain words that are no expression were most likely meant as they stand. */
function helpForWords(scope: Scope, text: string): string | undefined {
  if (!/^\p{L}[\p{L}\p{N} _-]*$/u.test(text) || variableNames(scope).some((name) => text.split(" ").includes(name)))
    return undefined;
  return `Text here is an expression. For these very words write ${quote(`"'${text}'"`)}, and for a field its whole path.`;
}

/** A number, a boolean or null is that value, and text is an expression. */
export function resolveValue(scope: Scope, value: Json, at: Pointer, names?: string[]): Expression | undefined {
  if (typeof value !== "object" || value === null)
    return resolveExpression(scope, String(value), at, names, helpForWords(scope, String(value)));
  const help = `Write it as an expression, in quotes: ${quote(`'${JSON.stringify(value)}'`)}.`;
  return void invalid(scope, at, "A list or a map is not an expression.", help);
}

export function resolveAssign(
  scope: Scope,
  assign: Record<string, Json> | undefined,
  mapAt: Pointer,
  names?: string[],
): Assignments | undefined {
  const { document, manifest } = scope;
  const values = Object.entries(assign ?? {}).flatMap(([name, value]): Assignments => {
    const at = childOf(mapAt, name);
    if (!manifest.variables || !document.declares(manifest.variables, name)) {
      const meant = closest(name.replace(/^context\./, ""), variableNames(scope));
      const help = meant ? `Did you mean ${quote(meant)}?` : "Declare it under `variables`, at the top level.";
      document.complain({ code: "invalid-value", message: `${quote(name)} is not a variable.`, help, at, on: "key" });
    }
    const expression = resolveValue(scope, value, at, names);
    return expression ? [[name, expression]] : [];
  });
  return values.length > 0 ? values : undefined;
}
