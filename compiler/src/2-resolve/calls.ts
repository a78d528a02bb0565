import { win32 } from "node:path";
import {
  type Assignments,
  type Call,
  type Expression,
  type Json,
  LIMITS,
  type Model,
  type Pointer,
} from "@rsa/schemas";
import type { ManifestCall } from "@rsa/schemas/manifest";
import { helpForMissingSkill } from "../1-parse/folders.ts";
import { evaluate } from "../machine/guards/evaluate.ts";
import { pathOf, pathsRead } from "../machine/guards/walk.ts";
import { faultsOf, listFaults } from "../machine/lower/value-rules.ts";
import { chartOf } from "../machine/model/chart.ts";
import { childOf } from "../machine/model/pointer.ts";
import { closest, quote, suggest } from "../machine/model/wording.ts";
import { joinReferences } from "../node/skill-references.ts";
import { resolveExpression } from "./expressions.ts";
import { checkOutcomes } from "./outcomes.ts";
import type { Declared } from "./outline.ts";
import { defined, ignored, invalid, type Scope } from "./scope.ts";
import { resolveSender } from "./senders.ts";
import { resolveSuccesses } from "./successes.ts";
import { resolveValue } from "./variables.ts";

export function resolveCall(scope: Scope, call: ManifestCall, state: Declared): Call {
  const at = `${state.at}/call`;
  const { for_each, concurrency = 1 } = call;
  checkOutcomes(scope, call, state, "call");
  if (state.body.runtime_action) {
    invalid(
      scope,
      at,
      `${quote(state.path)} has both a \`runtime_action\` and a \`call\`.`,
      "Give each a state of its own.",
    );
  }
  const fansOut = scope.document.declares(call, "for_each");
  if (!fansOut && concurrency > 1)
    ignored(scope, `${at}/concurrency`, "`concurrency` has an effect only beside `for_each`.");

  const names = fansOut ? ["context", "item", "index"] : ["context"];
  const input = Object.entries(call.input ?? {}).flatMap(([key, value]): Assignments => {
    const expression = resolveValue(scope, value, childOf(`${at}/input`, key), names);
    return expression ? [[key, expression]] : [];
  });
  const skill = joinReferences(".", call.skill);
  const child = findChild(scope, skill, `${at}/skill`);
  if (child) checkInput(scope, call, new Map(input), child, at);
  return defined({
    skill,
    forEach: resolveExpression(scope, for_each, `${at}/for_each`, ["context"]),
    input,
    concurrency,
    succeedsIn: child ? resolveSuccesses(scope, call.succeeds_in, child, at, quote(skill)) : [],
    sender: call.sender && resolveSender(scope, call.sender, `${at}/sender`, state),
    onSuccess: call.on_success,
    onFailure: call.on_failure,
    recordAs: call.record_as,
  });
}

function findChild(scope: Scope, folder: string, at: Pointer): Model | undefined {
  const relative = "Name the folder from this skill's own, as in `../review`, or a bundled skill, as in `rsa:tdd`.";
  if (win32.isAbsolute(folder)) return void invalid(scope, at, `${quote(folder)} is an absolute path.`, relative);
  const child = scope.readChild(folder);
  if (child === "missing") {
    scope.document.complain({
      code: "missing-file",
      message: `There is no skill in ${quote(folder)}.`,
      help: helpForMissingSkill(folder, relative),
      at,
    });
  } else if (child === "circle") {
    const help = "Move what both need into a third skill, or loop with a transition.";
    invalid(scope, at, `The skill in ${quote(folder)} is this one, or calls it: the calls go in a circle.`, help);
  } else if (child === "too deep") {
    scope.document.complain({ code: "limit-exceeded", message: `Calls may be nested ${LIMITS.callDepth} deep.`, at });
  } else if (child) {
    scope.children.set(folder, child);
    return child;
  }
  return undefined;
}

function checkInput(
  scope: Scope,
  call: ManifestCall,
  values: Map<string, Expression>,
  child: Model,
  at: Pointer,
): void {
  const chart = chartOf(child);
  const variables = Object.entries(child.variables ?? {});
  const inputs = [...variables.flatMap(([name, { input }]) => (input ? name : [])), ...child.contextKeys];
  const given = Object.keys(call.input ?? {});
  const unused = inputs.filter((name) => !given.includes(name));
  for (const key of given) {
    const place = childOf(`${at}/input`, key);
    const isSlip = !inputs.includes(key) && closest(key, unused) !== undefined;
    if (isSlip || !chart.takesInput(key)) {
      const help = suggest(key, inputs) ?? "Declare it there under `variables`, with `input: true`.";
      scope.document.complain({
        code: "invalid-value",
        message: `${quote(call.skill)} has no input ${quote(key)}.`,
        help,
        at: place,
        on: "key",
      });
    }
    const fault = misfit(scope, key, values.get(key), child);
    if (fault)
      invalid(
        scope,
        place,
        `${quote(call.skill)} would reject this input: ${fault}.`,
        "Change the value, or the child's variable.",
      );
  }
  for (const [name] of variables.filter(([key, { initial }]) => initial === undefined && !given.includes(key))) {
    const help = `Add ${quote(`${name}:`)} under \`input\`.`;
    if (
      !closest(
        name,
        given.filter((key) => !inputs.includes(key)),
      )
    )
      invalid(scope, `${at}/input`, `${quote(call.skill)} needs the input ${quote(name)}.`, help);
  }
}

/**
 * Returns why an input is sure to break the child's rule. That is known only for a constant, or a variable of another
 * type.
 */
function misfit({ manifest }: Scope, key: string, value: Expression | undefined, child: Model): string | undefined {
  const rule = chartOf(child).variable(key);
  if (!rule || !value) return undefined;
  if (pathsRead(value.ast).length === 0)
    return listFaults(faultsOf(key, (evaluate(value, {}) as { value?: Json }).value, rule)) || undefined;
  const [root, name = "", ...rest] = pathOf(value.ast) ?? [];
  const own =
    root === "context" && rest.length === 0 ? new Map(Object.entries(manifest.variables ?? {})).get(name) : undefined;
  const type = own?.type === "integer" ? "number" : own?.type;
  return type && type !== rule.type ? `${key} must be of type ${rule.type}, not ${type}` : undefined;
}
