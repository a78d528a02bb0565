// A merge or a rebase in mid-run brings in the edits of colleagues. They are not the agent's, so a tree from before it
// gets them too.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { BaseChoice } from "../../workspace/files/base.ts";
import { gitIn, toText } from "../../workspace/files/git.ts";
import type { TreeId } from "../../workspace/files/objects.ts";
import type { TreeEdit, Trees } from "../../workspace/files/trees.ts";
import { withTemporaryFolder } from "./temporary.ts";

/** Returns the base's commit at the run's start, if the base is one that can move. */
export async function baseAtStart(folder: string, choice: BaseChoice): Promise<string | undefined> {
  const tip = choice.target?.commit ?? choice.branch?.tip;
  if (!tip || !choice.startedAt) return undefined;
  // Git may have collected a commit that was rebased.
  const [commit] = await gitIn(folder)
    .lines(["merge-base", tip, choice.startedAt])
    .catch(() => []);
  return commit;
}

/** Which side counts where two edits conflict: the run's, or the base's. */
type Winner = "ours" | "theirs";

/** Merges the texts `[ours, common, theirs]`. Git refuses a binary file. */
const merged = (texts: string[], winner: Winner): Promise<string | undefined> =>
  withTemporaryFolder(async (folder) => {
    for (const [at, text] of texts.entries()) writeFileSync(join(folder, String(at)), text);
    return gitIn(folder)
      .raw(["merge-file", "-p", `--${winner}`, "0", "1", "2"])
      .then(toText, () => undefined);
  });

/** Returns `tree` with what the base gained between `from` and `to`. */
export async function withBaseEdits(
  trees: Trees,
  tree: TreeId,
  [from, to]: [TreeId, TreeId],
  winner: Winner,
): Promise<TreeId> {
  if (from === to) return tree;
  const own = new Set((await trees.diff(from, tree)).map(({ path }) => path));
  const edits = new Map<string, TreeEdit>();
  for (const { path } of await trees.diff(from, to)) {
    const texts = own.has(path) ? await Promise.all([tree, from, to].map((one) => trees.read(one, path))) : [];
    const text = own.has(path) && texts.every((one) => one !== undefined) ? await merged(texts, winner) : undefined;
    if (text !== undefined) edits.set(path, { text });
    else if (!own.has(path) || winner === "theirs") edits.set(path, { from: to });
  }
  return trees.edit(tree, edits);
}
