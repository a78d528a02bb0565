import { posix } from "node:path";
import { describeKinds, describeList, describePattern, describeSince, partsOf } from "@rsa/compiler/machine";
import type { FileChange, FilePattern, FileRule, Globs } from "@rsa/schemas";
import picomatch from "picomatch";
import { isTemplated, outputMatcher } from "../delivered.ts";

export type Difference = { path: string; kind: FileChange };

/** What a run's gates look at, beside the files that git lists. It is the same for all the run's baselines. */
export interface FileScope {
  /** Whether a path is that of a deliverable whose `output` has no template. Such a file never counts. */
  isLeftOut(path: string): boolean;
  /** Whether a templated `output` could name a path. Such a file counts unless a run really wrote it. */
  mayBeDelivered(path: string): boolean;
  /** The paths that patterns name without a wildcard. */
  named: string[];
}

/** A pattern of several parts, with the project's lists and the computed paths filled in. */
export interface FilledPattern {
  globs: Globs;
  lists: Globs[];
  /** Literal, and from the tree. */
  paths: string[];
}

export type FilledRule = FileRule<Globs | FilledPattern>;

const MAX_FILES_NAMED = 10;
/** Without the flag, a line break in its name would hide a file from `**`. */
const OPTIONS = { dot: true, nonegate: true, windows: false, flags: "s", posix: true };

const isNegative = (glob: string): boolean => glob.startsWith("!");

/** Returns the globs that an author may mean by one. A file that matches any of them is matched. */
function readingsOf(written: string): string[] {
  const glob = written.trim().normalize();
  const spellings = [glob, glob.replace(/^\\/, "").replaceAll("\\", "/")]
    .filter(Boolean)
    .map((one) => posix.normalize(one));
  const readings = spellings.flatMap((one) => [
    // Real folders have such names as `[...slug]`, `(.)photo` and `c++`.
    one.replace(/\\.|[[\]()|+@!]/g, (sign) => (sign.length > 1 ? sign : `\\${sign}`)),
    one
      .replace(/(?<![\\@?*+!])\(([^()|]*)\)/g, "\\($1\\)")
      // `*.{js}` and `*.{js, ts}`.
      .replace(/(?<![\\{])\{([^{}]*)\}/g, (all, values) =>
        /,|\.\./.test(values) ? all.replace(/\s*,\s*/g, ",") : values,
      )
      // `test/**.js`.
      .replace(/(?<=^|\/)\*\*(?=[^/*])/g, "**/*"),
  ]);
  return [...new Set(readings.map((one) => one.replace(/^\.\/?$/, "**")))];
}

const isPlainPath = (glob: string): boolean => !picomatch.scan(glob.replace(/\\./g, "_")).isGlob;

/**
 * Returns a test for paths. A folder stands for all that is in it. Only `src/*` is in doubt, since it may mean the files
 * directly in `src`. It takes in the folders there where that makes a gate stricter, which `guards` tells.
 */
export function matcherOf(pattern: Globs | FilledPattern, guards = true): (path: string) => boolean {
  const { globs, lists, paths } = Array.isArray(pattern) ? { globs: pattern, lists: [], paths: [] } : pattern;
  function anyOf(some: Globs, isWide: boolean): (path: string) => boolean {
    const withContents = (glob: string): string[] =>
      glob.endsWith("/") ? [`${glob}**/*`] : isWide || !/(^|\/)\*$/.test(glob) ? [glob, `${glob}/**/*`] : [glob];
    return picomatch(some.flatMap(readingsOf).flatMap(withContents), OPTIONS);
  }
  const takes = anyOf(
    globs.filter((glob) => !isNegative(glob)),
    guards,
  );
  const spares = anyOf(
    globs.filter(isNegative).map((glob) => glob.slice(1)),
    !guards,
  );
  const tests = [takes, ...lists.map((list) => matcherOf(list, guards)), ...paths.map(isAtOrBelow)];
  return (path) => tests.some((test) => test(path.normalize())) && !spares(path.normalize());
}

/** Returns a test for a literal path and all that is in it. */
export function isAtOrBelow(literal: string): (path: string) => boolean {
  const top = literal.normalize();
  return (path) => top === "." || `${path.normalize()}/`.startsWith(`${top}/`);
}

const globsIn = (pattern: Globs | FilledPattern): Globs =>
  Array.isArray(pattern) ? pattern : [...pattern.globs, ...pattern.lists.flat()];

function describeFilled(pattern: Globs | FilledPattern, written?: FilePattern): string {
  if (Array.isArray(pattern)) return describeList(written ?? pattern, pattern);
  const named = partsOf(written ?? []).filter((part) => typeof part === "string" || "use" in part);
  return describePattern({ parts: [...pattern.paths.map((path) => JSON.stringify(path)), ...named] });
}

/** The scope for all the rules of a skill, and the `output` of its deliverables and its children's. */
export function scopeOf(rules: Omit<FilledRule, "since">[], outputs: string[]): FileScope {
  const named = rules
    .flatMap(({ changed = [], unchanged = [], only = [] }) => [changed, unchanged, only].flatMap(globsIn))
    .filter((glob) => !isNegative(glob))
    .flatMap(readingsOf)
    .filter((glob) => isPlainPath(glob) && !glob.endsWith("/"))
    .map((glob) => posix.normalize(glob.replace(/\\(.)/g, "$1")))
    .filter((path) => !/^(\.\.|\.rsa|)\//.test(path));
  return {
    isLeftOut: outputMatcher(outputs.filter((output) => !isTemplated(output))),
    mayBeDelivered: outputMatcher(outputs.filter(isTemplated)),
    named: [...new Set(named)],
  };
}

/** Returns the difference between two digests of a file, if there is one. A missing file has no digest. */
export const differenceOf = (path: string, before: string | undefined, now: string | undefined): Difference[] =>
  before === now ? [] : [{ path, kind: before ? (now ? "modified" : "removed") : "added" }];

export const inPathOrder = (found: Difference[]): Difference[] => found.sort((a, b) => (a.path < b.path ? -1 : 1));

export function listed(faults: Difference[]): string {
  const names = faults.slice(0, MAX_FILES_NAMED).map(({ path, kind }) => `${JSON.stringify(path)} (${kind})`);
  return names.join(", ") + (faults.length > names.length ? ` and ${faults.length - names.length} more` : "");
}

/** Returns a test for whether an edit to a file could change what these rules say. */
export function editsMatterTo(rules: Omit<FilledRule, "since">[]): (path: string) => boolean {
  const tests = rules
    .filter(({ kinds }) => kinds?.includes("modified") ?? true)
    .map(({ changed = [], unchanged = [], only }) => {
      const [isAsked, isGuarded, isAllowed] = [
        matcherOf(changed, false),
        matcherOf(unchanged),
        only && matcherOf(only, false),
      ];
      return (path: string) => isAsked(path) || isGuarded(path) || isAllowed?.(path) === false;
    });
  return (path) => tests.some((matters) => matters(path));
}

/** A sentence for each part of a rule that these differences break. It reads no file. */
export function faultsOf(
  { changed, unchanged, only, kinds, since }: FilledRule,
  found: Difference[],
  written?: FileRule,
): string[] {
  const counted = found.filter(({ kind }) => kinds?.includes(kind) ?? true);
  const where = (globs: Globs | FilledPattern, isMatch: boolean, guards = false): Difference[] => {
    const matches = matcherOf(globs, guards);
    return counted.filter(({ path }) => matches(path) === isMatch);
  };
  const [verb, when] = [describeKinds(kinds), describeSince(since)];
  const [guarded, outside] = [unchanged ? where(unchanged, true, true) : [], only ? where(only, false) : []];
  return [
    changed &&
      where(changed, true).length === 0 &&
      `No file in ${describeFilled(changed, written?.changed)} was ${verb} ${when}.`,
    guarded.length > 0 && `These files must not be ${verb} ${when}: ${listed(guarded)}.`,
    only &&
      outside.length > 0 &&
      `Only files in ${describeFilled(only, written?.only)} may be ${verb} ${when}, not ${listed(outside)}.`,
  ].filter((fault) => typeof fault === "string");
}
