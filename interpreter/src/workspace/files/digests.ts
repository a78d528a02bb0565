// Compares the working files with a list of digests. An export has such a list, and so has a baseline without a
// `version`. Earlier releases took the digests of the bytes on disk, so a file matches in that form too.

import type { Baseline } from "./baseline-file.ts";
import { type Digest, toRaw, toText } from "./git.ts";
import { type Difference, differenceOf, inPathOrder } from "./patterns.ts";
import { isOurs, UNREAD, type WorkingFiles } from "./working-files.ts";

/** By path. */
export type Digests = Map<string, Digest>;

export async function digestsOf({ site: { objects } }: WorkingFiles, { version, tree }: Baseline): Promise<Digests> {
  // Earlier releases used SHA-1 in every repository.
  const entries = await (version ? objects : objects.ofFormat("sha1")).entries(tree);
  return new Map([...entries].map(([path, digest]) => [toText(path), digest]));
}

/**
 * Returns how the files differ from `then`, in the order of their paths. A file that is there, and is ignored by now,
 * is compared if `countsIgnored`, and is otherwise removed. Only a file that `matters` is read.
 */
export async function differencesFromDigests(
  files: WorkingFiles,
  then: Digests,
  { matters, countsIgnored }: { matters(path: string): boolean; countsIgnored: boolean },
): Promise<Difference[]> {
  const [all = new Map()] = await files.compare([files.site.objects.emptyTree], () => false);
  const now = new Map<string, { raw: string; digest: Digest }>();
  for (const [raw, [, digest]] of all) if (digest) now.set(toText(raw), { raw, digest });
  for (const path of countsIgnored ? then.keys() : []) {
    if (!now.has(path) && files.isFile(toRaw(path))) now.set(path, { raw: toRaw(path), digest: UNREAD });
  }

  const found: Difference[] = [];
  const doubtful = new Map<string, Digest>();
  for (const path of new Set([...then.keys(), ...now.keys()])) {
    const [before, file] = [then.get(path), now.get(path)];
    if (isOurs(path) || before === file?.digest) continue;
    // Earlier releases did not list a sparse checkout's other files, or an empty submodule.
    if (!file || !files.isFile(file.raw)) found.push(...(before ? differenceOf(path, before, file?.digest) : []));
    else if (!before) found.push({ path, kind: "added" });
    else if (matters(path) && files.disk.digest(file.raw) !== before) doubtful.set(file.raw, before);
  }
  const digests = await files.hash([...doubtful.keys()]);
  for (const [raw, before] of doubtful) found.push(...differenceOf(toText(raw), before, digests.get(raw)));
  return inPathOrder(found);
}
