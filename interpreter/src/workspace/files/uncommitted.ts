import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Digest, gitIn, type RawPath, toText } from "./git.ts";
import type { Difference, FileScope } from "./patterns.ts";
import { inPathOrder } from "./patterns.ts";
import type { Scan } from "./scan.ts";

/** The records of `ls-tree` or `ls-files --stage`, by path. */
function digestsOf(records: string[]): Map<RawPath, Digest> {
  const entries = records.map((record) => /^(\d+) (?:[a-z]+ )?(\w+)[^\t]*\t(.*)$/s.exec(record) ?? []);
  return new Map(entries.map(([, mode, id, path = ""]) => [path, `${mode} ${id}`]));
}

/** How one repository's files differ from its `HEAD`. Takes those that `HEAD` has out of `present`. */
async function compare(scan: Scan, prefix: RawPath, present: Map<RawPath, Digest>): Promise<Difference[]> {
  const folder = join(scan.workspace, toText(prefix));
  const git = gitIn(folder);
  const [head] = await git(["rev-parse", "--quiet", "--verify", "HEAD"]);
  const suspects: string[] = [];
  const [above = ""] = await git(["rev-parse", "--show-prefix"]);
  for (const [path, digest] of digestsOf(head ? await git(["ls-tree", "-rz", head]) : [])) {
    const isSame = present.get(prefix + path) === digest;
    if (!isSame && !(prefix + path).startsWith(".rsa/")) suspects.push(`${digest}\t${above}${path}`);
    present.delete(prefix + path);
  }
  if (suspects.length === 0) return [];

  // Other bytes may be a filter's doing, which git can tell. An index of their own has no flags or times to trust.
  const index = join(scan.scratch, "suspects");
  rmSync(index, { force: true });
  const afresh = gitIn(folder, { GIT_INDEX_FILE: index });
  await afresh(["update-index", "-z", "--index-info"], suspects);
  await afresh(["update-index", "-q", "--refresh"]);
  const edited = await afresh(["diff-files", "--name-only", "-z", "--relative", "--ignore-submodules=dirty"]);
  const [isSparse] = await git(["config", "--type=bool", "core.sparseCheckout"]);
  const flagged = new Set(isSparse === "true" ? await git(["ls-files", "-tz"]) : []);
  return edited.flatMap((path): Difference[] => {
    const kind = scan.disk.stat(prefix + path) ? "modified" : "removed";
    return kind === "removed" && flagged.has(`S ${path}`) ? [] : [{ path: toText(prefix + path), kind }];
  });
}

/** The files that differ from `HEAD`, whatever the index says of them. The scan must have been saved. */
export async function uncommitted(scan: Scan, scope: FileScope): Promise<Difference[]> {
  const present = digestsOf(await scan.git(["ls-files", "--stage", "-z"]));
  const found: Difference[][] = [];
  // A nested repository has a `HEAD` of its own.
  for (const prefix of Object.keys(scan.excludes)) found.push(await compare(scan, prefix, present));
  found.push([...present.keys()].map((path) => ({ path: toText(path), kind: "added" })));
  const isDeliverable = (path: string): boolean =>
    scope.isLeftOut(path) || (scope.mayBeDelivered(path) && scan.delivered.seemsDelivered(path));
  return inPathOrder(found.flat().filter(({ path }) => !isDeliverable(path)));
}
