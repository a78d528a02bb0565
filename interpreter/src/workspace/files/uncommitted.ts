import { gitIn, toText } from "./git.ts";
import type { TreeId } from "./objects.ts";
import { type Difference, differenceOf, type FileScope, inPathOrder } from "./patterns.ts";
import type { WorkingFiles } from "./working-files.ts";

/** Returns the files of a snapshot that differ from `HEAD`. A nested repository has a `HEAD` of its own. */
export async function uncommitted(files: WorkingFiles, snapshot: TreeId, scope: FileScope): Promise<Difference[]> {
  const { objects } = files.site;
  const innermostFirst = files.repositories.map(([prefix]) => prefix).reverse();
  const found: Difference[] = [];
  for (const [prefix, { folder }] of files.repositories) {
    const [head] = await gitIn(folder).lines(["rev-parse", "--quiet", "--verify", "HEAD"]);
    const committed = head ? await files.treeOf(head, prefix) : objects.emptyTree;
    for (const [path, [before, now]] of await objects.compare(committed, await objects.subtree(snapshot, prefix))) {
      const isOwn = innermostFirst.find((one) => `${prefix}${path}/`.startsWith(one)) === prefix;
      if (isOwn) found.push(...differenceOf(toText(prefix + path), before, now));
    }
  }
  const isDeliverable = (path: string): boolean =>
    scope.isLeftOut(path) || (scope.mayBeDelivered(path) && files.delivered.seemsDelivered(path));
  return inPathOrder(found.filter(({ path }) => !isDeliverable(path)));
}
