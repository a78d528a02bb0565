// The cache of one repository's digests is a git index of our own, so no flag in the user's index reaches it. Its file
// is named for its tree. Each scan works on a copy, so several processes need no lock.

import { cpSync, existsSync, linkSync, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { namesIn, sha256 } from "@rsa/compiler/node";
import { type Disk, writtenAt } from "./disk.ts";
import type { Git, RawPath } from "./git.ts";
import type { Edits, Objects, TreeId } from "./objects.ts";
import type { Repository } from "./repository.ts";

/** Git may compare times to the second, so it would miss a second edit within the second of the first. */
export const startOfSecond = (ms: number): number => Math.floor(ms / 1000) * 1000;

export const cachesIn = (gitFolder: string): string => join(gitFolder, "caches");

/** Git replaces an index and never edits it, so a second name is as good as a copy. */
function copyIndex(from: string, to: string): void {
  try {
    linkSync(from, to);
  } catch {
    cpSync(from, to, { preserveTimestamps: true });
  }
}

export class Cache {
  /** This scan's copy. */
  readonly index: string;
  readonly git: Git;
  tree: TreeId;
  readonly #objects: Objects;
  readonly #repository: Repository;
  readonly #folder: string;

  private constructor(objects: Objects, repository: Repository) {
    this.#objects = objects;
    this.#repository = repository;
    this.#folder = join(cachesIn(objects.folder), sha256(`${repository.folder}\0${repository.above}`).slice(0, 16));
    this.index = objects.scratchFile();
    this.git = objects.inRepository(repository, this.index);
    this.tree = objects.emptyTree;
  }

  static async open(
    objects: Objects,
    repository: Repository,
    disk: Disk,
    counts: (path: RawPath) => boolean,
  ): Promise<Cache> {
    const cache = new Cache(objects, repository);
    if (!cache.#load()) await cache.#seed(disk, counts);
    return cache;
  }

  /** Whether the user's index was written after the cache. Git may then commit the same bytes in another form. */
  isOlderThanIndex(): boolean {
    return (writtenAt(this.#repository.index) ?? 0) >= (writtenAt(this.index) ?? 0);
  }

  edit(edits: Edits): Promise<void> {
    return this.#objects.editIndex(this.index, edits, this.#repository.above);
  }

  /** Offers this copy to later scans. */
  async save(): Promise<void> {
    this.tree = await this.#objects.writeTree(this.index, this.#repository.above);
    mkdirSync(this.#folder, { recursive: true });
    const draft = this.#objects.scratchFile();
    copyIndex(this.index, draft);
    renameSync(draft, join(this.#folder, this.tree));
    for (const name of namesIn(this.#folder)) if (name !== this.tree) rmSync(join(this.#folder, name), { force: true });
  }

  /** A damaged cache must not fail every later scan. */
  discard(): void {
    rmSync(this.#folder, { recursive: true, force: true });
  }

  #load(): boolean {
    const [tree] = namesIn(this.#folder);
    if (tree === undefined) return false;
    try {
      copyIndex(join(this.#folder, tree), this.index);
    } catch {
      // Another scan has just replaced it.
      return false;
    }
    this.tree = tree;
    return true;
  }

  /** Starts from the entries of the user's index that can be trusted, so that the first scan need not read each file. */
  async #seed(disk: Disk, counts: (path: RawPath) => boolean): Promise<void> {
    const { index, above } = this.#repository;
    if (existsSync(index)) {
      cpSync(index, this.index, { preserveTimestamps: true });
      const written = startOfSecond(statSync(this.index).mtimeMs);
      const isTrusted = (record: string): boolean => {
        const path = record.slice("H ".length + above.length);
        const stats = record.startsWith(`H ${above}`) && counts(path) ? disk.stat(path) : undefined;
        return stats !== undefined && !stats.isDirectory() && stats.ctimeMs < written;
      };
      const records = await this.git(["ls-files", "-vz", "--full-name", ":/"]);
      const none = `0 ${"0".repeat(this.tree.length)}`;
      const removals = records.filter((one) => !isTrusted(one)).map((one) => `${none}\t${one.slice("H ".length)}`);
      // This also makes a split or a sparse index whole.
      await this.git(["update-index", "--force-write-index", "-z", "--index-info"], removals);
    }
    await this.save();
  }
}
