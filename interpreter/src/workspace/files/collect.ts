// Keeps the store from growing for ever. All that is still needed goes into one pack, and the rest is deleted.

import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "@rsa/compiler/node";
import { allBaselines } from "./baseline-file.ts";
import { cachesIn } from "./cache.ts";
import { writtenAt } from "./disk.ts";
import { keptIn } from "./kept.ts";
import { gitFolderOf, Objects, type TreeId } from "./objects.ts";
import { scratchFoldersIn, withScratch } from "./scratch.ts";

const DAY_MS = 86_400_000;
/** A snapshot that is no baseline, and a cache, go when they are this old. */
const KEPT_MS = 30 * DAY_MS;

const stampOf = (store: string): string => join(store, "collected");
const pathsIn = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name));
const isOlder = (path: string, ms: number): boolean => (writtenAt(path) ?? Date.now()) < Date.now() - ms;

/** Returns the trees that must stay. Of a cache's tree, the files' contents need not. */
function rootsOf(store: string, { folder, emptyTree }: Objects): { whole: TreeId[]; cached: TreeId[] } {
  const trees = [...allBaselines(store).map(({ tree }) => tree), ...namesIn(keptIn(folder))];
  const whole = trees.filter((tree) => tree.length === emptyTree.length);
  return { whole, cached: pathsIn(cachesIn(folder)).flatMap((cache) => namesIn(cache)) };
}

/** Returns false if it had to give way to a scan, which may count on an object that no tree has yet. */
async function collectIn(store: string, objects: Objects): Promise<boolean> {
  const isAlone = (): boolean => scratchFoldersIn(store).length === 1;
  if (!isAlone()) return false;
  for (const path of [keptIn(objects.folder), cachesIn(objects.folder)].flatMap(pathsIn)) {
    if (isOlder(path, KEPT_MS)) rmSync(path, { recursive: true, force: true });
  }
  const old = pathsIn(join(objects.folder, "objects")).flatMap(pathsIn);
  const roots = rootsOf(store, objects);
  const reached = (trees: TreeId[], ...filter: string[]): Promise<string[]> =>
    objects
      .own()
      .lines(["rev-list", "--objects", "--ignore-missing", "--missing=allow-any", ...filter, "--stdin"], trees);
  const needed = [...(await reached(roots.whole)), ...(await reached(roots.cached, "--filter=blob:none"))];
  const pack = needed.length > 0 ? await objects.pack(needed) : undefined;
  if (!isAlone() || JSON.stringify(rootsOf(store, objects)) !== JSON.stringify(roots)) return false;
  for (const file of old) if (!pack || !file.includes(pack)) rmSync(file, { force: true });
  return true;
}

export async function collect(store: string): Promise<void> {
  rmSync(stampOf(store), { force: true });
  // Earlier releases kept their caches here.
  for (const name of namesIn(store)) if (/^index(-\w+)?$/.test(name)) rmSync(join(store, name), { force: true });
  const formats = ["sha1", "sha256"].filter((format) => existsSync(join(gitFolderOf(store, format), "objects")));
  await withScratch(store, async (scratch) => {
    for (const format of formats) if (!(await collectIn(store, new Objects(store, format, scratch)))) return;
    writeFileSync(stampOf(store), "");
  });
}

/** Collects once a day. A failure only leaves the store larger, so it is not the caller's concern. */
export async function collectIfDue(store: string): Promise<void> {
  if (!existsSync(stampOf(store)) || isOlder(stampOf(store), DAY_MS)) await collect(store).catch(() => {});
}

/** A new store has nothing to collect until tomorrow. */
export const markCollected = (store: string): void => writeFileSync(stampOf(store), "");
