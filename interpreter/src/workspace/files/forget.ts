import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { rsaFolderOf } from "../rsa-folder.ts";
import { gitIn } from "./git.ts";

/** Removes each baseline that has not been taken again since its time, and the trees that only they held. */
export async function forgetBaselines(workspace: string, unused: Map<string, number>): Promise<void> {
  const store = resolve(rsaFolderOf(workspace), "files");
  const folder = join(store, "baselines");
  if (!existsSync(folder)) return;
  for (const [id, since] of unused) {
    const takenAt = statSync(join(folder, id), { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    if (Math.floor(takenAt) <= since) rmSync(join(folder, id), { force: true });
  }
  const kept = readdirSync(folder).filter((name) => /^\w+$/.test(name));
  const trees = new Set(kept.map((id) => JSON.parse(readFileSync(join(folder, id), "utf8")).tree as string));
  // The grace spares the tree of a baseline that is being taken.
  await gitIn(store, { GIT_DIR: store })(["prune", "--expire=10.minutes.ago", ...trees]);
}
