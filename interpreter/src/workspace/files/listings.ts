// Reads what `git ls-files -stz` prints. Its records are as `H 100644 e69de2… 0\tsrc/a.js`, in the order of the paths.

import type { Digest, RawPath } from "./git.ts";

export interface Entry {
  path: RawPath;
  digest: Digest;
  /** Whether it is marked `skip-worktree`. */
  isSkipped: boolean;
  /** Whether it is the other side's version in a conflict. */
  isTheirs: boolean;
}

const BLOCK = 4096;

function entryOf(record: string): Entry {
  const tab = record.indexOf("\t");
  const [path, digest] = [record.slice(tab + 1), record.slice("H ".length, tab - " 0".length)];
  return { path, digest, isSkipped: record[0] === "S", isTheirs: record[tab - 1] === "3" };
}

export const pathsIn = (listing: string): RawPath[] =>
  listing
    .split("\0")
    .slice(0, -1)
    .map((record) => record.slice(record.indexOf("\t") + 1));

/** With `-o`, the untracked files come first. Returns their names, and the listing of the others. */
export function splitUntracked(listing: string): [untracked: RawPath[], tracked: string] {
  const names: RawPath[] = [];
  let at = 0;
  for (; listing[at] === "?"; at = listing.indexOf("\0", at) + 1)
    names.push(listing.slice(at + "? ".length, listing.indexOf("\0", at)));
  return [names, listing.slice(at)];
}

/**
 * Returns the entries that only the first listing has, and those that only the second has. It passes over what they
 * share in blocks, since to parse each record would cost half as much as `git status` does.
 */
export function unshared(a: string, b: string): [Entry[], Entry[]] {
  const [onlyA, onlyB]: [Entry[], Entry[]] = [[], []];
  let [i, j] = [0, 0];
  while (i < a.length || j < b.length) {
    const block = a.slice(i, i + BLOCK);
    let shared = block === b.slice(j, j + BLOCK) ? block.lastIndexOf("\0") + 1 : 0;
    const [one, other] = [a.slice(i, a.indexOf("\0", i) + 1), b.slice(j, b.indexOf("\0", j) + 1)];
    if (shared === 0 && one === other) shared = one.length;
    [i, j] = [i + shared, j + shared];
    if (shared > 0) continue;
    const [first, second] = [one && entryOf(one.slice(0, -1)), other && entryOf(other.slice(0, -1))];
    if (first && (!second || first.path <= second.path)) {
      onlyA.push(first);
      i += one.length;
    } else if (second) {
      onlyB.push(second);
      j += other.length;
    }
  }
  return [onlyA, onlyB];
}
