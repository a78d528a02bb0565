import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sha256, writeAtomically } from "@rsa/compiler/node";
import { type Globs, RsaError } from "@rsa/schemas";
import { type Digest, sidesOf, toRaw, toText } from "./git.ts";
import type { Excludes } from "./listing.ts";
import { type Difference, type FileScope, inPathOrder, matcherOf } from "./patterns.ts";
import type { Scan } from "./scan.ts";

/** The files as they stood. It is kept in `.rsa/files` under its hash, which a ledger holds. This is a stored format. */
interface Baseline {
  tree: string;
  excludes: Excludes;
  named: [path: string, digest: Digest | null][];
  /** The files that were deliverables of a templated `output`. Earlier releases did not record them. */
  deliverables?: string[];
}

/** After a checkout or a formatter's run, saving the cache costs less than reading these files at each gate. */
const MANY_STALE_FILES = 500;

const fileOf = ({ store }: Scan, id: string): string => join(store, "baselines", id);
const namedDigest = ({ disk }: Scan, path: string): Digest | undefined => disk.digestThroughLinks(toRaw(path));

/** Gives the baseline's id. */
export async function takeBaseline(scan: Scan, scope: FileScope): Promise<string> {
  const named: Baseline["named"] = scope.named.map((path) => [path, namedDigest(scan, path) ?? null]);
  const paths = new Set([...scan.files.members().map(toText), ...scope.named]);
  const deliverables = [...paths]
    .filter((path) => scope.mayBeDelivered(path) && scan.delivered.seemsDelivered(path))
    .sort();
  const text = JSON.stringify({
    tree: await scan.save(),
    excludes: scan.excludes,
    named,
    deliverables,
  } satisfies Baseline);
  const id = sha256(text);
  writeAtomically(fileOf(scan, id), text);
  return id;
}

export function readBaseline(scan: Scan, id: string): Baseline {
  const text = existsSync(fileOf(scan, id)) ? readFileSync(fileOf(scan, id), "utf8") : "";
  if (sha256(text) === id) return JSON.parse(text) as Baseline;
  const mend = "Put that folder back, go on in the workspace where the run began, or start a new run.";
  throw new RsaError("baseline-lost", `The baseline of a file gate is not in ${scan.store}. ${mend}`);
}

/**
 * Whether a file is the deliverable of a templated `output`, as a run left it. One that was no deliverable at the
 * baseline never becomes one, so a template cannot switch a file's gate off by overwriting it.
 */
export function isDelivered({ delivered }: Scan, { deliverables }: Baseline, path: string, isNew: boolean): boolean {
  if (!deliverables) return delivered.seemsDelivered(path);
  return (isNew || deliverables.includes(path)) && delivered.isUnedited(path);
}

async function compare(scan: Scan, { tree, excludes, named }: Baseline): Promise<Difference[]> {
  const { git, disk, files, stale, dropped, touched } = scan;
  const cached = sidesOf(await git(["diff-index", "--cached", "-z", tree]));
  // An edit to `.git/info/exclude` or to the global rules shows in no file, so it must hide none.
  const byOldRules = JSON.stringify(excludes) === JSON.stringify(scan.excludes) ? files : await scan.listBy(excludes);
  const hidden = byOldRules === files ? [] : byOldRules.members().filter((path) => !files.has(path));

  const found: Difference[] = [];
  const note = (path: string, before: Digest | undefined, now: Digest | undefined): void => {
    if (before !== now) found.push({ path, kind: before ? (now ? "modified" : "removed") : "added" });
  };
  const isNamed = new Set(named.map(([path]) => toRaw(path)));
  for (const path of new Set([...cached.keys(), ...touched.keys(), ...stale, ...hidden])) {
    const sides = cached.get(path) ?? touched.get(path);
    if (isNamed.has(path) || (!sides && dropped.has(path))) continue;
    const before = sides?.[0];
    if (!before && !files.has(path) && !byOldRules.has(path)) continue;
    note(toText(path), before, files.has(path) && !stale.has(path) ? sides?.[1] : disk.digest(path));
  }
  for (const [path, before] of named) note(path, before ?? undefined, namedDigest(scan, path));
  return found;
}

/** For each baseline, the files that differ from it now, in the order of their paths. */
export async function differences(scan: Scan, ids: string[], scope: FileScope): Promise<Difference[][]> {
  const found = new Map<string, Difference[]>();
  for (const id of new Set(ids)) {
    const baseline = readBaseline(scan, id);
    const counts = ({ path, kind }: Difference): boolean =>
      !scope.isLeftOut(path) && !(scope.mayBeDelivered(path) && isDelivered(scan, baseline, path, kind === "added"));
    found.set(id, inPathOrder((await compare(scan, baseline)).filter(counts)));
  }
  if (scan.stale.size > MANY_STALE_FILES) await scan.save();
  return ids.map((id) => found.get(id) as Difference[]);
}

/** Those of `patterns` that match no file at all, and so guard nothing. */
export function unmatchedPatterns(scan: Scan, patterns: Globs[], scope: FileScope): Globs[] {
  const paths = [...scope.named.filter((path) => namedDigest(scan, path)).map(toRaw), ...scan.files.members()];

  const distinct = new Map(patterns.map((globs) => [JSON.stringify(globs), globs]));
  return [...distinct.values()].filter((globs) => {
    const matches = matcherOf(globs);
    return !paths.some((path) => matches(toText(path)) && !scope.isLeftOut(toText(path)));
  });
}
