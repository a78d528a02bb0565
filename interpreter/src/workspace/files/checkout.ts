// The files of a baseline as another checkout of them would have them.
import { join } from "node:path";
import { type Digest, gitIn, type RawPath, toText } from "./git.ts";
import type { Difference } from "./patterns.ts";
import type { Scan } from "./scan.ts";

/** By path. */
export type Checkout = Map<string, Digest>;

/** A gate watches a `.gitignore` that ignores itself, such as a tool's cache has, but no commit carries one. */
async function ignoredRules({ workspace, excludes }: Scan, paths: RawPath[]): Promise<Set<RawPath>> {
  const innermostFirst = Object.keys(excludes).sort((a, b) => b.length - a.length);
  const rules = paths.filter((path) => /(^|\/)\.gitignore$/.test(path));
  const ignored = new Set<RawPath>();
  for (const prefix of innermostFirst) {
    const own = rules.filter((path) => innermostFirst.find((one) => path.startsWith(one)) === prefix);
    const inside = own.map((path) => `./${path.slice(prefix.length)}`);
    if (inside.length === 0) continue;
    const found = await gitIn(join(workspace, toText(prefix)))(["check-ignore", "-z", "--stdin"], inside);
    for (const path of found) ignored.add(prefix + path.slice("./".length));
  }
  return ignored;
}

/** Returns the files of a tree in the store. */
export async function checkoutOf(scan: Scan, tree: string): Promise<Checkout> {
  const entries = (await scan.git(["ls-tree", "-rz", "--full-tree", tree])).map((record): [RawPath, Digest] => {
    const [, mode, id, path = ""] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(record) ?? [];
    return [path, `${mode} ${id}`];
  });
  const ignored = await ignoredRules(
    scan,
    entries.map(([path]) => path),
  );
  const kept = entries.filter(([path]) => !ignored.has(path));
  return new Map(kept.map(([path, digest]) => [toText(path), digest]));
}

/** How `now` differs from `then`, in the order of the paths. */
export function differencesOf(then: Checkout, now: Checkout, isLeftOut: (path: string) => boolean): Difference[] {
  return [...new Set([...then.keys(), ...now.keys()])]
    .filter((path) => !isLeftOut(path) && then.get(path) !== now.get(path))
    .sort()
    .map((path) => ({ path, kind: then.has(path) ? (now.has(path) ? "modified" : "removed") : "added" }));
}
