import type { FileRule, Judgment, Pointer } from "@rsa/schemas";
import type { ManifestFileRule, ManifestJudgment } from "@rsa/schemas/manifest";
import { BASE, namesState, PATTERN_KEYS } from "../machine/actors/file-gate.ts";
import { resolvePattern } from "./file-patterns.ts";
import type { Declared } from "./outline.ts";
import { defined, invalid, type Scope } from "./scope.ts";
import { resolveTarget } from "./targets.ts";

export function resolveFileGate(
  scope: Scope,
  written: ManifestFileRule | ManifestFileRule[],
  at: Pointer,
  from: Declared,
): FileRule[] {
  return Array.isArray(written)
    ? written.flatMap((rule, index) => resolveRule(scope, rule, `${at}/${index}`, from))
    : [resolveRule(scope, written, at, from)];
}

function resolveRule(scope: Scope, rule: ManifestFileRule, at: Pointer, from: Declared): FileRule {
  if (!PATTERN_KEYS.some((key) => scope.document.declares(rule, key))) {
    invalid(scope, at, "This file gate asks nothing.", "Add `changed`, `unchanged` or `only`, with a glob.");
  }
  const [changed, unchanged, only] = PATTERN_KEYS.map((key) => resolvePattern(scope, rule[key], `${at}/${key}`));
  const since = resolveSince(scope, rule.since, `${at}/since`, from);
  return defined({ changed, unchanged, only, kinds: rule.kinds && [...new Set(rule.kinds)], since });
}

/** Resolves the name of a baseline. Without one, it is the state `from`. */
export function resolveSince(scope: Scope, since: string | undefined, at: Pointer, from: Declared): string {
  return since !== undefined && !namesState(since) ? since : (resolveTarget(scope, since, at, from) ?? from.path);
}

/** Resolves a judgment's `diff`, whose keys mean what they do in a file gate. */
export function resolveDiff(
  scope: Scope,
  diff: ManifestJudgment["diff"],
  at: Pointer,
  from: Declared,
): Judgment["diff"] {
  if (!diff) return undefined;
  const { since = BASE, paths } = diff === true ? ({} as Exclude<typeof diff, true>) : diff;
  const pattern = resolvePattern(scope, paths, `${at}/paths`);
  if (!pattern || !("parts" in pattern))
    return defined({ since: resolveSince(scope, since, `${at}/since`, from), paths: pattern });
  return void invalid(
    scope,
    `${at}/paths`,
    "A diff's `paths` cannot be computed or mixed.",
    "Write globs, or one `{ use: NAME }`.",
  );
}
