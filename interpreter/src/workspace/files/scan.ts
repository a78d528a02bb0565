// `.rsa/files` is a git folder of our own, so no setting, filter, flag or `gc` of the user's repository reaches it.
// Its index is a cache of digests. Its objects are trees without blobs: no file's content is copied.

import { cpSync, existsSync, mkdirSync, mkdtempSync, readlinkSync, renameSync, rmSync, statSync } from "node:fs";
import { devNull, hostname } from "node:os";
import { join, resolve } from "node:path";
import { changedAt, namesIn, sha256, writeAtomically } from "@rsa/compiler/node";
import { messageOf, RsaError } from "@rsa/schemas";
import { DeliveredFiles } from "../delivered.ts";
import { prepareRsaFolder, type RunFolders, rsaFolderOf } from "../rsa-folder.ts";
import { Disk } from "./disk.ts";
import type { FileSet } from "./file-set.ts";
import { allEnded, type Digest, type Git, gitIn, type RawPath, sidesOf } from "./git.ts";
import { type Excludes, type Listing, listFiles } from "./listing.ts";

/** The workspace as it is now, beside the cache. */
export interface Scan extends Listing {
  workspace: string;
  store: string;
  scratch: string;
  /** Runs in the store, on this scan's own copy of the cache. */
  git: Git;
  disk: Disk;
  delivered: DeliveredFiles;
  /** The entries of the cache whose files were touched since, with the cached digest first. */
  touched: ReturnType<typeof sidesOf>;
  /** What the cache has, and `files` has not. */
  dropped: Set<RawPath>;
  /** The files by other rules than today's. */
  listBy(rules: Excludes): Promise<FileSet>;
  /** Brings the cache up to date, and gives the id of its tree. */
  save(): Promise<string>;
}

const LAYOUT = {
  "info/attributes": "* -text -eol -crlf -filter -ident -working-tree-encoding\n",
  config: "[core]\nprotectNTFS = false\nprotectHFS = false\nfsync = loose-object,index\nfsyncMethod = batch\n",
  HEAD: "ref: refs/heads/none\n",
};
const NO_USER_SETTINGS = { GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_COUNT: "0" };
const HOUR_MS = 3_600_000;
const NO_FILE: Digest = `000000 ${"0".repeat(40)}`;

function openStore(workspace: string): string {
  const store = resolve(rsaFolderOf(workspace), "files");
  prepareRsaFolder(workspace);
  for (const folder of ["objects", "refs"]) mkdirSync(join(store, folder), { recursive: true });
  for (const [file, text] of Object.entries(LAYOUT)) {
    if (!existsSync(join(store, file))) writeAtomically(join(store, file), text);
  }
  return store;
}

/** Returns a name for the processes whose ids this one can look up. A sandbox or a container has ids of its own. */
const processSpace = (): string =>
  sha256(hostname() + (existsSync("/proc/self/ns/pid") ? readlinkSync("/proc/self/ns/pid") : "")).slice(0, 8);

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

/** Removes the scratch folders of scans that were interrupted. One whose process cannot be looked up goes after an hour. */
function sweep(store: string): void {
  for (const name of namesIn(store).filter((one) => one.startsWith("scan-"))) {
    const [, space, pid] = name.split("-");
    const isOld = (changedAt(join(store, name)) ?? Date.now()) < Date.now() - HOUR_MS;
    if (isOld || (space === processSpace() && hasEnded(Number(pid))))
      rmSync(join(store, name), { recursive: true, force: true });
  }
}

async function scanIn(folders: RunFolders, store: string, cache: string, scratch: string): Promise<Scan> {
  const [workspace, delivered] = [folders.tree, new DeliveredFiles(folders)];
  // Git may compare times to the second, so it would miss a second edit within the second of the first.
  const thisSecond = Math.floor(statSync(scratch).ctimeMs / 1000) * 1000;
  const index = join(scratch, "index");
  if (existsSync(cache)) cpSync(cache, index, { preserveTimestamps: true });
  const place = { GIT_DIR: store, GIT_WORK_TREE: resolve(workspace), GIT_INDEX_FILE: index };
  const git = gitIn(workspace, { ...NO_USER_SETTINGS, ...place });
  const disk = new Disk(workspace);

  const source = {
    workspace,
    scratch,
    disk,
    cache: allEnded([git(["ls-files", "-z"]), git(["diff-files", "-z"]).then(sidesOf)]),
  };
  const { files, stale, excludes } = await listFiles(source);
  const [, touched] = await source.cache;
  const dropped = new Set(files.missing());

  async function save(): Promise<string> {
    const isRecent = (path: RawPath): boolean => (disk.stat(path)?.ctimeMs ?? 0) >= thisSecond;
    // An entry given by its digest has no times, so the next scan reads the file again.
    const recent = [...stale].filter(isRecent).map((path) => `${disk.digest(path)}\t${path}`);
    const entries = [...[...dropped].map((path) => `${NO_FILE}\t${path}`), ...recent];
    const settled = [...stale].filter((path) => !isRecent(path));
    if (entries.length > 0) await git(["update-index", "-z", "--index-info"], entries);
    if (settled.length > 0)
      await git(["update-index", "--add", "--remove", "--replace", "--info-only", "-z", "--stdin"], settled);
    const [tree = ""] = await git(["write-tree", "--missing-ok"]);
    cpSync(index, `${index}.saved`, { preserveTimestamps: true });
    renameSync(`${index}.saved`, cache);
    return tree;
  }

  const listBy = async (rules: Excludes): Promise<FileSet> => (await listFiles(source, rules)).files;
  return { workspace, files, excludes, store, scratch, git, disk, delivered, touched, stale, dropped, listBy, save };
}

/** Each scan works on a copy of the cache, so several processes need no lock. */
export async function withScan<T>({ workspace, tree }: RunFolders, use: (scan: Scan) => Promise<T>): Promise<T> {
  const store = openStore(workspace);
  // Baselines outlast a worktree, and hold in the next one. A cache is of one tree.
  const cache = join(store, tree === workspace ? "index" : `index-${sha256(tree).slice(0, 16)}`);
  sweep(store);
  const scratch = mkdtempSync(join(store, `scan-${processSpace()}-${process.pid}-`));
  try {
    return await use(await scanIn({ workspace, tree }, store, cache, scratch));
  } catch (error) {
    // A damaged cache must not fail every later scan.
    if (/index file|bad signature|bad index/.test(String(error))) rmSync(cache, { force: true });
    if (error instanceof RsaError) throw error;
    throw new RsaError("scan-failed", `The files in ${tree} cannot be read: ${messageOf(error)}`, {
      cause: error,
    });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
