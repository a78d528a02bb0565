import { posix } from "node:path";
import { describeKinds, describePattern, describeSince } from "@rsa/compiler/machine";
import type { FileChange, FileRule, Globs } from "@rsa/schemas";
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

const MAX_FILES_NAMED = 10;
/** Without the flag, a line break in its name would hide a file from `**`. */
const OPTIONS = { dot: true, nonegate: true, windows: false, flags: "s" };

const isNegative = (glob: string): boolean => glob.startsWith("!");

/** picomatch would read the folder `(auth)` as a group of a regular expression, and find no file in `test/`. */
const asMeant = (glob: string): string =>
  glob.replace(/(?<![\\@?*+!])\(([^()|]*)\)/g, "\\($1\\)").replace(/\/$/, "/**");

const isPlainPath = (glob: string): boolean => !picomatch.scan(asMeant(glob).replace(/\\./g, "_")).isGlob;

/** A folder's name stands for all that is in it. Otherwise `unchanged: test` would guard nothing. */
const withContents = (glob: string): string[] => (isPlainPath(glob) ? [glob, `${glob}/`] : [glob]);

export function matcherOf(globs: Globs): (path: string) => boolean {
  const anyOf = (some: Globs): ((path: string) => boolean) =>
    picomatch(some.filter(Boolean).flatMap(withContents).map(asMeant), OPTIONS);
  const takes = anyOf(globs.filter((glob) => !isNegative(glob)));
  const spares = anyOf(globs.filter(isNegative).map((glob) => glob.slice(1)));
  return (path) => takes(path) && !spares(path);
}

/** The scope for all the rules of a skill, and the `output` of its deliverables and its children's. */
export function scopeOf(rules: Omit<FileRule<Globs>, "since">[], outputs: string[]): FileScope {
  const named = rules
    .flatMap(({ changed = [], unchanged = [], only = [] }) => [...changed, ...unchanged, ...only])
    .filter((glob) => !isNegative(glob) && isPlainPath(glob))
    .map((glob) => posix.normalize(glob.replace(/\\(.)/g, "$1")))
    .filter((path) => !/^(\.\.|\.rsa|)\//.test(path));
  return {
    isLeftOut: outputMatcher(outputs.filter((output) => !isTemplated(output))),
    mayBeDelivered: outputMatcher(outputs.filter(isTemplated)),
    named: [...new Set(named)],
  };
}

export const inPathOrder = (found: Difference[]): Difference[] => found.sort((a, b) => (a.path < b.path ? -1 : 1));

export function listed(faults: Difference[]): string {
  const names = faults.slice(0, MAX_FILES_NAMED).map(({ path, kind }) => `${JSON.stringify(path)} (${kind})`);
  return names.join(", ") + (faults.length > names.length ? ` and ${faults.length - names.length} more` : "");
}

/** A sentence for each part of a rule that these differences break. It reads no file. */
export function faultsOf({ changed, unchanged, only, kinds, since }: FileRule<Globs>, found: Difference[]): string[] {
  const counted = found.filter(({ kind }) => kinds?.includes(kind) ?? true);
  const where = (globs: Globs, isMatch: boolean): Difference[] => {
    const matches = matcherOf(globs);
    return counted.filter(({ path }) => matches(path) === isMatch);
  };
  const [verb, when] = [describeKinds(kinds), describeSince(since)];
  const [guarded, outside] = [unchanged ? where(unchanged, true) : [], only ? where(only, false) : []];
  return [
    changed && where(changed, true).length === 0 && `No file in ${describePattern(changed)} was ${verb} ${when}.`,
    guarded.length > 0 && `These files must not be ${verb} ${when}: ${listed(guarded)}.`,
    only &&
      outside.length > 0 &&
      `Only files in ${describePattern(only)} may be ${verb} ${when}, not ${listed(outside)}.`,
  ].filter((fault) => typeof fault === "string");
}
