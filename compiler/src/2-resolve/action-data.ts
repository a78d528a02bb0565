// What an action takes from the context and from the skill's folder, and the value that it gives.

import type { Computed, Pointer, SkillFile, ValueForm } from "@rsa/schemas";
import type { ManifestCommand, ManifestPath } from "@rsa/schemas/manifest";
import { quote } from "../machine/model/wording.ts";
import { resolveExpression } from "./expressions.ts";
import { checkWorkspacePath, skillPath } from "./paths.ts";
import { resolveRegex } from "./patterns.ts";
import { invalid, type Scope } from "./scope.ts";

export function resolvePath(scope: Scope, written: ManifestPath, at: Pointer): string | Computed {
  if (typeof written === "string") {
    checkWorkspacePath(scope.document, written, at);
    return written;
  }
  const from = resolveExpression(scope, written.from, `${at}/from`, ["context"]);
  return from ? { from } : "";
}

export function resolveSkillFile({ document, files }: Scope, written: string, mapAt: Pointer): SkillFile {
  const at = `${mapAt}/skill_file`;
  const path = skillPath(document, written, at);
  const fault = path === undefined ? undefined : files.check(path);
  if (fault) document.complain({ ...fault, at });
  return { skillFile: path ?? written };
}

export function resolveArgument(
  scope: Scope,
  arg: NonNullable<ManifestCommand["args"]>[number],
  at: Pointer,
): (string | Computed | SkillFile)[] {
  if (typeof arg === "string") return [arg];
  if (scope.document.declares(arg, "from") === scope.document.declares(arg, "skill_file")) {
    const help = "Write `{ from: EXPRESSION }` or `{ skill_file: PATH }`. Put quotes around text that starts with `{`.";
    invalid(scope, at, "An argument that is a map needs either `from` or `skill_file`.", help);
  }
  if (arg.skill_file !== undefined) return [resolveSkillFile(scope, arg.skill_file, at)];
  const from = resolveExpression(scope, arg.from, `${at}/from`, ["context"]);
  return from ? [{ from }] : [];
}

/** `key` is the one that gives the value its form. */
export function resolveMatch(
  scope: Scope,
  match: string | undefined,
  [key, form]: [string, ValueForm | undefined],
  actionAt: Pointer,
): string | undefined {
  const at = `${actionAt}/match`;
  if (match !== undefined && form !== "text" && form !== "lines")
    invalid(scope, at, "`match` picks lines, and this action's value has none.", `Write ${quote(`${key}: lines`)}.`);
  return resolveRegex(scope, match, at);
}
