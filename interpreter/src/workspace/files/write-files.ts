// Writes a tree's files into a scratch folder.

import { constants, copyFileSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { dirname } from "node:path/posix";
import { allEnded, idOf, isGitlink, type RawPath, toRaw, toText } from "./git.ts";
import type { TreeId } from "./objects.ts";
import type { WorkingFiles } from "./working-files.ts";

/** Git LFS would download what it lacks. Without its filter, git writes the pointers. */
const NO_LFS = ["filter.lfs.process=", "filter.lfs.smudge=", "filter.lfs.required=false"];
const LFS_POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\noid sha256:(\w\w)(\w\w)(\w{60})\r?\n/;
const LARGEST_POINTER = 1024;
const COPIES_AT_ONCE = 16;

/** A copy that may replace a file truncates it first. On ext4 that sends it to the disk, and doubles the cost. */
export const AS_NEW_FILE: number = constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE;

/** Two paths that differ only in case are one file on some systems. */
function unlessItExists(error: NodeJS.ErrnoException): void {
  if (error.code !== "EEXIST") throw error;
}

const located = (folder: string, path: RawPath): Buffer => Buffer.from(`${toRaw(folder)}/${path}`, "latin1");

/** Puts a file's content in place of its LFS pointer. Returns false if it is a pointer whose content is not at hand. */
function fillPointer({ repositories }: WorkingFiles, file: Buffer): boolean {
  if (statSync(file).size > LARGEST_POINTER) return true;
  const [, first, second = "", rest] = LFS_POINTER.exec(readFileSync(file, "latin1")) ?? [];
  if (first === undefined) return true;
  const places = repositories.map(([, { shared }]) =>
    join(shared, "lfs/objects", first, second, first + second + rest),
  );
  const content = places.find(existsSync);
  if (content) copyFileSync(content, file, constants.COPYFILE_FICLONE);
  return content !== undefined;
}

/** Returns the paths whose contents are not at hand. */
export async function writeFiles(files: WorkingFiles, tree: TreeId, dir: string): Promise<string[]> {
  const { objects, repository, folders } = files.site;
  const entries = await objects.entries(tree);
  const [sides] = await files.compare([tree], () => true);
  const folderOf = ([path, digest]: [RawPath, string]): RawPath => (isGitlink(digest) ? path : dirname(path));
  for (const folder of new Set([".", ...[...entries].map(folderOf)]))
    mkdirSync(located(dir, folder), { recursive: true });

  // A working file that git would commit the same is the surest form of it, whatever filters made it.
  const others = new Map<RawPath, string>();
  const pending = entries.entries();
  async function copyPending(): Promise<void> {
    for (const [path, digest] of pending) {
      const isSame = !sides?.has(path) || sides.get(path)?.[1] === digest;
      if (isSame && files.disk.stat(path)?.isFile())
        await copyFile(located(folders.tree, path), located(dir, path), AS_NEW_FILE).catch(unlessItExists);
      else if (!isGitlink(digest)) others.set(path, digest);
    }
  }
  await allEnded(Array.from({ length: COPIES_AT_ONCE }, copyPending));

  const atHand = await objects.sizes([...others.values()].map(idOf));
  const lacking = [...others].filter(([, digest]) => !atHand.has(idOf(digest))).map(([path]) => path);
  for (const path of lacking) others.delete(path);
  if (others.size === 0) return lacking.map(toText);

  // Git writes each file under its path from the repository's top, so they are moved from there.
  const [index, staging] = [objects.scratchFile(), resolve(dir, ".rsa")];
  await objects.editIndex(index, others, repository.above);
  await objects.inRepository(repository, index, NO_LFS)(["checkout-index", "--all", `--prefix=${staging}/`]);
  for (const [path, digest] of others) {
    renameSync(located(staging, repository.above + path), located(dir, path));
    if (digest.startsWith("100") && !fillPointer(files, located(dir, path))) lacking.push(path);
  }
  rmSync(staging, { recursive: true });
  return lacking.map(toText);
}
