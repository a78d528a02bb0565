import type { ActionTask, Pointer, RuntimeAction } from "@rsa/schemas";
import type { ManifestAction, ManifestCommand } from "@rsa/schemas/manifest";
import type { CommandTask } from "../machine/actors/runtime-action.ts";
import { splitCommand } from "../machine/model/command-words.ts";
import { quote } from "../machine/model/wording.ts";
import { resolveArgument, resolveMatch, resolvePath, resolveSkillFile } from "./action-data.ts";
import { resolveCancelOn, resolveRetry } from "./attempts.ts";
import { resolveRule } from "./contracts.ts";
import { resolveExpression } from "./expressions.ts";
import { checkJsonSchema } from "./json-schema.ts";
import { checkOutcomes } from "./outcomes.ts";
import type { Declared } from "./outline.ts";
import { defined, ignored, invalid, type Scope } from "./scope.ts";
import { resolveTests } from "./tests.ts";

const KEYS_OF_KIND: Record<ManifestAction["kind"], string[]> = {
  command: ["command", "use", "default", "args", "timeout_ms", "cwd", "expect_exit", "stdout", "match"],
  read: ["path", "as", "match"],
  tests: ["expect", "since", "fixes", "named", "before", "checks", "timeout_ms"],
  function: ["name", "timeout_ms", "returns"],
  path_exists: ["path", "type"],
  json_schema: ["value", "schema"],
  expression: ["expression"],
};

export function resolveAction(scope: Scope, action: ManifestAction, state: Declared): RuntimeAction | undefined {
  const at = `${state.at}/runtime_action`;
  checkOutcomes(scope, action, state, "runtime_action");
  for (const key of Object.keys(action)) {
    const kinds = Object.entries(KEYS_OF_KIND).flatMap(([kind, keys]) => (keys.includes(key) ? kind : []));
    if (kinds.length === 0 || kinds.includes(action.kind)) continue;
    ignored(
      scope,
      `${at}/${key}`,
      `${quote(key)} has an effect only where \`kind\` is ${kinds.map(quote).join(" or ")}.`,
    );
  }

  const task = action.kind === "tests" ? resolveTests(scope, action, at, state) : resolveTask(scope, action, at);
  const [retry, cancelOn] = [resolveRetry(scope, action, at), resolveCancelOn(scope, action, state)];
  const { on_success: onSuccess, on_failure: onFailure, record_as: recordAs } = action;
  return task && defined({ task, onSuccess, onFailure, recordAs, retry, cancelOn });
}

function resolveTask(
  scope: Scope,
  action: Exclude<ManifestAction, { kind: "tests" }>,
  at: Pointer,
): ActionTask | undefined {
  switch (action.kind) {
    case "command":
      checkShellSyntax(scope, action, at);
      return defined({
        kind: action.kind,
        command: resolveProgram(scope, action, at),
        args: (action.args ?? []).flatMap((arg, index) => resolveArgument(scope, arg, `${at}/args/${index}`)),
        timeoutMs: action.timeout_ms,
        cwd: action.cwd ? resolvePath(scope, action.cwd, `${at}/cwd`) : undefined,
        stdout: action.stdout,
        match: resolveMatch(scope, action.match, ["stdout", action.stdout], at),
        expectExit: action.expect_exit ?? "zero",
      });
    case "function": {
      const returns = action.returns && resolveRule(scope, action.returns, `${at}/returns`);
      return defined({ kind: action.kind, name: action.name, timeoutMs: action.timeout_ms, returns });
    }
    case "read": {
      const { kind, as = "text" } = action;
      return defined({
        kind,
        path: resolvePath(scope, action.path, `${at}/path`),
        as,
        match: resolveMatch(scope, action.match, ["as", as], at),
      });
    }
    case "path_exists":
      return { kind: action.kind, path: resolvePath(scope, action.path, `${at}/path`), type: action.type ?? "any" };
    case "json_schema":
      checkJsonSchema(scope, action.schema, `${at}/schema`);
      return { kind: action.kind, value: action.value, schema: action.schema };
    case "expression": {
      const expression = resolveExpression(scope, action.expression, `${at}/expression`, ["context"]);
      return expression && { kind: action.kind, expression };
    }
  }
}

/** The project's own command is checked when a run starts. */
function checkShellSyntax(scope: Scope, { command, default: words, args = [] }: ManifestCommand, at: Pointer): void {
  const program = typeof command === "object" ? "program" : (command ?? (words?.[0] ? words : "program"));
  const split = splitCommand([program, args].flat());
  if ("fault" in split) invalid(scope, at, "This command cannot be run as it is written.", split.fault);
}

function resolveProgram(scope: Scope, action: ManifestCommand, at: Pointer): CommandTask["command"] {
  if (action.command !== undefined) {
    for (const key of ["use", "default"].filter((one) => one in action)) {
      ignored(scope, `${at}/${key}`, `${quote(key)} has no effect beside \`command\`.`, "Keep `command` or `use`.");
    }
    return typeof action.command === "string"
      ? action.command
      : resolveSkillFile(scope, action.command.skill_file, `${at}/command`);
  }
  const { use = "", default: words } = action;
  if (words === undefined || (Array.isArray(words) && words[0])) return defined({ use, default: words });
  invalid(scope, `${at}/default`, "`default` must list a program and its arguments.", "Write it as `[npm, test]`.");
  return { use };
}
