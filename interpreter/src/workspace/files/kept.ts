// The trees whose contents were lately copied into the store. Each has an empty file, whose time says when.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "@rsa/compiler/node";
import { writtenAt } from "./disk.ts";
import type { Objects, TreeId } from "./objects.ts";

export const keptIn = (gitFolder: string): string => join(gitFolder, "kept");

export function keep({ folder }: Objects, tree: TreeId): void {
  mkdirSync(keptIn(folder), { recursive: true });
  writeFileSync(join(keptIn(folder), tree), "");
}

/** Returns the latest. Only what differs from it needs copying for the next one. */
export function lastKept({ folder, emptyTree }: Objects): TreeId {
  const times = namesIn(keptIn(folder)).map((tree) => ({ tree, at: writtenAt(join(keptIn(folder), tree)) ?? 0 }));
  return times.sort((a, b) => b.at - a.at)[0]?.tree ?? emptyTree;
}
