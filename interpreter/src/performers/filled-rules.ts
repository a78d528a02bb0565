// Fills the project's lists and the computed paths into a file gate's rules.

import { resolve } from "node:path";
import { PATTERN_KEYS } from "@rsa/compiler/machine";
import { realPath } from "@rsa/compiler/node";
import type { Computed, FilePattern, FileRule, Globs } from "@rsa/schemas";
import { pathInTree } from "../workspace/computed-paths.ts";
import { toText } from "../workspace/files/git.ts";
import { type Difference, type FilledPattern, type FilledRule, isAtOrBelow } from "../workspace/files/patterns.ts";
import type { WorkingFiles } from "../workspace/files/working-files.ts";
import { listIn, type Project } from "../workspace/project.ts";

/** Without `pathsOf`, the computed paths are left out. */
export function fillRule(
  rule: FileRule,
  project: Project | undefined,
  pathsOf?: (part: Computed) => string[],
): FilledRule {
  function fill(pattern: FilePattern | undefined): Globs | FilledPattern | undefined {
    if (!pattern || Array.isArray(pattern)) return pattern;
    if ("use" in pattern) return listIn(project, "paths", pattern);
    const others = pattern.parts.filter((part) => typeof part !== "string");
    return {
      globs: pattern.parts.filter((part) => typeof part === "string"),
      lists: others.filter((part) => "use" in part).map((list) => listIn(project, "paths", list) ?? []),
      paths: others.filter((part) => "from" in part).flatMap((part) => pathsOf?.(part) ?? []),
    };
  }
  const [changed, unchanged, only] = PATTERN_KEYS.map((key) => fill(rule[key]));
  return { ...rule, changed, unchanged, only };
}

const guardedPaths = ({ unchanged }: FilledRule): string[] =>
  unchanged && "paths" in unchanged ? unchanged.paths : [];

/** Git reports an edit under a file's real path, so a guarded path that goes through a link guards that too. */
const withRealPath = (tree: string, path: string): string[] => [
  ...new Set([path, pathInTree(realPath(tree), realPath(resolve(tree, path)))]),
];

export function guardingThroughLinks(rule: FilledRule, tree: string): FilledRule {
  if (!rule.unchanged || !("paths" in rule.unchanged)) return rule;
  return {
    ...rule,
    unchanged: { ...rule.unchanged, paths: guardedPaths(rule).flatMap((path) => withRealPath(tree, path)) },
  };
}

/** Returns a sentence for each computed path of `unchanged` that guards no file, as a slip in it would open the gate. */
export function emptyGuards(rule: FilledRule, files: WorkingFiles, found: Difference[]): string[] {
  const paths = rule.kinds?.every((kind) => kind === "added") ? [] : guardedPaths(rule);
  const known = paths.length > 0 ? [...files.paths().map(toText), ...found.map(({ path }) => path)] : [];
  return paths
    .filter((path) => !withRealPath(files.site.folders.tree, path).some((one) => known.some(isAtOrBelow(one))))
    .map((path) => `${JSON.stringify(path)} must stay unchanged, but it is missing or ignored by git.`);
}
