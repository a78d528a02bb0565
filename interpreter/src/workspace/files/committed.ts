// Reads what the user's own commits hold. Paths are relative to `tree`, which is a folder of the checkout.

import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { type Digest, digestsIn, gitIn, idOf, isGitlink, toText } from "./git.ts";

export async function textAt(tree: string, ref: string, path: string): Promise<string | undefined> {
  const found = await gitIn(tree).raw(["cat-file", "--batch"], `${ref}:./${path}\n`);
  return /^\w+ blob \d+\n/.test(found) ? toText(found.slice(found.indexOf("\n") + 1, -1)) : undefined;
}

/** Returns a commit's files at or under these paths. */
export async function filesAt(tree: string, commit: string, paths: string[]): Promise<Map<string, Digest>> {
  const records = await gitIn(tree, { GIT_LITERAL_PATHSPECS: "1" })(["ls-tree", "-rz", commit, "--", ...paths]);
  return new Map([...digestsIn(records)].map(([path, digest]) => [toText(path), digest]));
}

/** Returns the bytes of each blob, in order. One that the clone lacks is empty. */
export async function readBlobs(tree: string, digests: Digest[]): Promise<Buffer[]> {
  if (digests.length === 0) return [];
  const output = await gitIn(tree).raw(["cat-file", "--batch"], digests.map((one) => `${idOf(one)}\n`).join(""));
  let at = 0;
  return digests.map(() => {
    const start = output.indexOf("\n", at) + 1;
    const size = output.slice(at, start - 1).split(" ")[2];
    at = size === undefined ? start : start + Number(size) + 1;
    return Buffer.from(output.slice(start, start + Number(size ?? 0)), "latin1");
  });
}

/** Writes these paths of a commit into `dir`, with all that their links lead to inside the project. */
export async function extract(
  tree: string,
  commit: string,
  paths: string[],
  dir: string,
  done = new Set<string>(),
): Promise<void> {
  const listed = [...(await filesAt(tree, commit, paths))];
  const isInner = (path: string): boolean => !posix.isAbsolute(path) && !path.split("/").includes("..");
  const files = listed.filter(([path, digest]) => isInner(path) && !isGitlink(digest) && !done.has(path));
  const contents = await readBlobs(
    tree,
    files.map(([, digest]) => digest),
  );
  const targets: string[] = [];
  for (const [index, [path, digest]] of files.entries()) {
    const [file, bytes] = [join(dir, path), contents[index] as Buffer];
    done.add(path);
    mkdirSync(dirname(file), { recursive: true });
    if (!digest.startsWith("120000")) {
      writeFileSync(file, bytes, { flag: "wx" });
      continue;
    }
    const target = posix.join(posix.dirname(path), bytes.toString());
    if (posix.isAbsolute(bytes.toString()) || !isInner(target)) continue;
    symlinkSync(join(dir, target), file, "junction");
    targets.push(target);
  }
  if (targets.length > 0) await extract(tree, commit, targets, dir, done);
}
