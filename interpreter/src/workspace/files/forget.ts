import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "@rsa/compiler/node";
import { allBaselines, baselinesIn } from "./baseline-file.ts";
import { collect } from "./collect.ts";
import { writtenAt } from "./disk.ts";
import { keptIn } from "./kept.ts";
import { gitFolderOf, storeOf } from "./objects.ts";

/** Removes each baseline that has not been taken again since its time, and the contents that only they held. */
export async function forgetBaselines(workspace: string, unused: Map<string, number>): Promise<void> {
  const store = storeOf(workspace);
  if (!existsSync(baselinesIn(store))) return;
  const before = allBaselines(store);
  for (const [id, since] of unused) {
    const file = join(baselinesIn(store), id);
    if (Math.floor(writtenAt(file) ?? Infinity) <= since) rmSync(file, { force: true });
  }
  const left = new Set(allBaselines(store).map(({ tree }) => tree));
  const gone = new Set(before.map(({ tree }) => tree).filter((tree) => !left.has(tree)));
  if (gone.size === 0) return;
  for (const folder of ["sha1", "sha256"].map((format) => keptIn(gitFolderOf(store, format)))) {
    // With no baseline left, no run can need any other snapshot.
    for (const tree of namesIn(folder))
      if (left.size === 0 || gone.has(tree)) rmSync(join(folder, tree), { force: true });
  }
  await collect(store);
}
