// Takes baselines, and tells how the working files differ from them.

import type { Globs } from "@rsa/schemas";
import { type Baseline, writeBaseline } from "./baseline-file.ts";
import { differencesFromDigests, digestsOf } from "./digests.ts";
import { type Digest, type RawPath, toRaw, toText } from "./git.ts";
import { type Difference, differenceOf, type FileScope, inPathOrder, matcherOf } from "./patterns.ts";
import { treeOfCommit } from "./trees.ts";
import { isOurs, type Sides, UNREAD, type WorkingFiles } from "./working-files.ts";

/** Whether an edit to a file could change a gate's answer. Other files are not read. */
export type Matters = (path: string) => boolean;

/** A baseline to compare with. That of the base is of a commit, which lacks whatever git would not commit. */
export type Compared = Baseline & { isBase?: boolean };

const bytesDigest = ({ disk }: WorkingFiles, path: string): Digest | undefined => disk.digestThroughLinks(toRaw(path));

/** Records the files as they are. Returns the baseline and its id. */
export async function takeBaseline(files: WorkingFiles, scope: FileScope): Promise<Baseline & { id: string }> {
  const tree = await files.snapshot();
  const listed = new Set(files.paths().map(toText));
  const others = new Set([...scope.named.filter((path) => !isOurs(path)), ...files.uncommittable().map(toText)]);
  const named: Baseline["named"] = [...others]
    .filter((path) => !listed.has(path))
    .map((path) => [path, bytesDigest(files, path) ?? null]);
  const deliverables = [...new Set([...listed, ...others])]
    .filter((path) => scope.mayBeDelivered(path) && files.delivered.seemsDelivered(path))
    .sort();
  const baseline: Baseline = { version: 2, tree, excludes: files.excludes, named, deliverables };
  return { ...baseline, id: writeBaseline(files.site.store, baseline) };
}

/**
 * Records the commit that a run starts on, so that it outlasts the user's history. What no commit tells, such as an
 * ignored file that a pattern names, is taken from `start`. Returns the id.
 */
export async function takeBaseBaseline(
  files: WorkingFiles,
  { version, excludes, named, deliverables }: Baseline,
  commit: string | undefined,
): Promise<string> {
  const tree = await treeOfCommit(files, commit);
  await files.keep(tree);
  return writeBaseline(files.site.store, { version, tree, commit, excludes, named, deliverables });
}

/**
 * Whether a file is the deliverable of a templated `output`, as a run left it. One that was no deliverable at the
 * baseline never becomes one, so a template cannot switch a file's gate off by overwriting it.
 */
export function isDelivered(
  { delivered }: WorkingFiles,
  { deliverables }: Baseline,
  path: string,
  isNew: boolean,
): boolean {
  if (!deliverables) return delivered.seemsDelivered(path);
  return (isNew || deliverables.includes(path)) && delivered.isUnedited(path);
}

/** Whether a difference is part of the change. That of a deliverable is not. */
export const counts = (
  files: WorkingFiles,
  baseline: Baseline,
  scope: FileScope,
  { path, kind }: Difference,
): boolean =>
  !scope.isLeftOut(path) && !(scope.mayBeDelivered(path) && isDelivered(files, baseline, path, kind === "added"));

/** Returns how the files that git would commit differ, and those of the baseline that are ignored by now. */
async function inTree(
  files: WorkingFiles,
  sides: Map<RawPath, Sides>,
  { isBase }: Compared,
  matters: Matters,
): Promise<Difference[]> {
  const unlisted = [...sides].filter(([path, [before, now]]) => !isBase && before && !now && files.isFile(path));
  const ignored = new Set(unlisted.map(([path]) => path));
  const digests = await files.hash([...ignored].filter((path) => matters(toText(path))));
  return [...sides].flatMap(([path, [before, listed]]) => {
    const now = ignored.has(path) ? (digests.get(path) ?? UNREAD) : listed;
    return before && now === UNREAD ? [] : differenceOf(toText(path), before, now);
  });
}

/** Adds to `found` how the files differ that count although git would not commit them. */
async function withOthers(
  files: WorkingFiles,
  found: Difference[],
  { named, excludes, isBase }: Compared,
  isInTree: (path: RawPath) => boolean,
  matters: Matters,
): Promise<Difference[]> {
  const byPath = new Map(found.map((one) => [one.path, one]));
  const recorded = new Map(named.map(([path, digest]) => [path, digest ?? undefined]));
  // An edit to `.git/info/exclude` or to the global rules shows in no file, so it must hide none.
  for (const path of [...files.uncommittable(), ...(await files.hiddenSince(excludes))].map(toText)) {
    if (!recorded.has(path)) recorded.set(path, undefined);
  }
  for (const [path, before] of recorded) {
    if (isOurs(path) || (isBase && byPath.has(path))) continue;
    const isThere = files.disk.isFileThroughLinks(toRaw(path));
    if ((!before && !isThere) || isInTree(toRaw(path))) continue;
    const now = !isThere ? undefined : !before ? UNREAD : matters(path) ? bytesDigest(files, path) : before;
    byPath.delete(path);
    for (const one of differenceOf(path, before, now)) byPath.set(path, one);
  }
  return [...byPath.values()];
}

/** For each baseline, returns the files that differ from it now, in the order of their paths. */
export async function differences(
  files: WorkingFiles,
  baselines: Compared[],
  scope: FileScope,
  mattersToRules: Matters = () => true,
): Promise<Difference[][]> {
  const matters: Matters = (path) => mattersToRules(path) && !scope.isLeftOut(path);
  const trees = [...new Set(baselines.filter(({ version }) => version).map(({ tree }) => tree))];
  const compared = await files.compare(trees, (path) => matters(toText(path)));

  async function from(baseline: Compared): Promise<Difference[]> {
    const sides = compared[trees.indexOf(baseline.tree)];
    if (sides && baseline.version) {
      const isInTree = (path: RawPath): boolean => (sides.has(path) ? !!sides.get(path)?.[0] : files.has(path));
      return withOthers(files, await inTree(files, sides, baseline, matters), baseline, isInTree, matters);
    }
    const then = await digestsOf(files, baseline);
    const found = await differencesFromDigests(files, then, { matters, countsIgnored: true });
    return withOthers(files, found, baseline, (path) => then.has(toText(path)), matters);
  }

  const found = new Map<Compared, Difference[]>();
  for (const baseline of new Set(baselines)) {
    const counted = (await from(baseline)).filter((one) => counts(files, baseline, scope, one));
    found.set(baseline, inPathOrder(counted));
  }
  return baselines.map((baseline) => found.get(baseline) as Difference[]);
}

/** Returns those of `patterns` that match no file at all, and so guard nothing. */
export function unmatchedPatterns(files: WorkingFiles, patterns: Globs[], scope: FileScope): Globs[] {
  const named = scope.named.map(toRaw).filter((path) => files.disk.isFileThroughLinks(path));
  const paths = [...named, ...files.paths()];
  const distinct = new Map(patterns.map((globs) => [JSON.stringify(globs), globs]));
  return [...distinct.values()].filter((globs) => {
    const matches = matcherOf(globs);
    return !paths.some((path) => matches(toText(path)) && !scope.isLeftOut(toText(path)));
  });
}
