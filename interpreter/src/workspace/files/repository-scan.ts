// One repository's working files, beside the cache of their digests. Listing them reads no file.

import { statSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path/posix";
import { Cache, startOfSecond } from "./cache.ts";
import { Disk } from "./disk.ts";
import { allEnded, type Digest, digestsIn, gitIn, isGitlink, type RawPath, sidesOf, toText } from "./git.ts";
import { pathsIn, splitUntracked, unshared } from "./listings.ts";
import type { Edits, Objects } from "./objects.ts";
import { excludesOf, ignoredAmong, type Repository, sparsenessOf } from "./repository.ts";
import { seemsMadeByTool } from "./tool-folders.ts";

/** Git commits nothing under such a name. */
const REFUSED_NAME = /(^|\/)\.git(\/|$)/i;
/** A file can vanish between the moment when git finds it and the moment when git opens it. */
const ATTEMPTS = 5;

const withoutSlash = (name: RawPath): RawPath => (name.endsWith("/") ? name.slice(0, -1) : name);

/** Paths are relative to the repository's `folder`. */
export class RepositoryScan {
  /** The files that are not as the cache has them. */
  readonly stale = new Set<RawPath>();
  /** What git would commit as the user's index has it: a sparse checkout's other files, and empty submodules. */
  readonly absent = new Map<RawPath, Digest>();
  /** The entries of the cache that may no longer hold. */
  readonly outdated = new Map<RawPath, Digest>();
  /** The folders that have a `.git`, each with its entry in the user's index if it is a submodule. */
  readonly nested: Edits = new Map();
  /** The files that count although git would not commit them. */
  readonly uncommittable: RawPath[] = [];
  /** The ignore rules that stand in no `.gitignore`. */
  excludes = "";
  readonly repository: Repository;
  readonly cache: Cache;
  readonly #objects: Objects;
  readonly #disk: Disk;
  readonly #counts: (path: RawPath) => boolean;
  readonly #thisSecond: number;
  /** The entries of the user's index, but for those that the cache confirms. */
  readonly #tracked = new Map<RawPath, Digest>();
  readonly #untracked = new Set<RawPath>();
  /** The cache's listing when it was opened, and the paths in it that turned out not to hold. */
  #cached = "";
  readonly #unconfirmed = new Set<RawPath>();
  /** The stale files that have been put into the cache since. */
  readonly #refreshed = new Set<RawPath>();

  private constructor(objects: Objects, repository: Repository, cache: Cache, counts: (path: RawPath) => boolean) {
    this.#objects = objects;
    this.repository = repository;
    this.cache = cache;
    this.#counts = counts;
    this.#disk = new Disk(repository.folder);
    // The file system's clock need not be ours.
    const clock = objects.scratchFile();
    writeFileSync(clock, "");
    this.#thisSecond = startOfSecond(statSync(clock).ctimeMs);
  }

  static async of(
    objects: Objects,
    repository: Repository,
    counts: (path: RawPath) => boolean,
  ): Promise<RepositoryScan> {
    objects.borrowFrom(repository);
    const cache = await Cache.open(objects, repository, new Disk(repository.folder), counts);
    const scan = new RepositoryScan(objects, repository, cache, counts);
    await scan.#list();
    return scan;
  }

  /** Returns all that git would commit, without the files of nested repositories. */
  paths(): RawPath[] {
    const confirmed = pathsIn(this.#cached).filter((path) => !this.#unconfirmed.has(path));
    return [...confirmed, ...this.#refreshed, ...this.stale, ...this.absent.keys()];
  }

  has(path: RawPath): boolean {
    if (this.stale.has(path) || this.absent.has(path) || this.#refreshed.has(path)) return true;
    return !this.#unconfirmed.has(path) && this.#cached.includes(` 0\t${path}\0`);
  }

  /** Returns the digests that git would commit these files with. One that has vanished has none. */
  async hash(paths: RawPath[], { store = false } = {}): Promise<Map<RawPath, Digest>> {
    if (paths.length === 0) return new Map();
    const index = this.#objects.scratchFile();
    await this.#add(index, paths, store);
    return digestsIn(await this.#objects.inRepository(this.repository, index)(["ls-files", "-sz"]));
  }

  /** Brings the cache up to date for these of the stale files, and takes the other stale files out of it. */
  async refresh(paths: RawPath[]): Promise<void> {
    if (paths.length + this.outdated.size === 0) return;
    const isRecent = (path: RawPath): boolean => (this.#disk.stat(path)?.ctimeMs ?? 0) >= this.#thisSecond;
    const removals = [...this.outdated.keys()].map((path): [RawPath, undefined] => [path, undefined]);
    // An entry that is given by its digest has no times, so the next scan reads the file again.
    await this.cache.edit(new Map([...removals, ...(await this.hash(paths.filter(isRecent)))]));
    const settled = paths.filter((path) => !isRecent(path));
    if (settled.length > 0) await this.#add(this.cache.index, settled, false);
    await this.cache.save();
    this.outdated.clear();
    for (const path of paths) if (this.stale.delete(path)) this.#refreshed.add(path);
  }

  /** Returns the files and nested repositories that are ignored now, and would not be by other `excludes`. */
  async hiddenSince(excludes: string): Promise<RawPath[]> {
    if (excludes === this.excludes) return [];
    const file = this.#objects.scratchFile();
    writeFileSync(file, excludes, "latin1");
    const args = ["ls-files", "-oz", "--exclude-per-directory=.gitignore", "-X", file];
    const names = await gitIn(this.repository.folder)(args);
    return names.map(withoutSlash).filter((path) => !this.#untracked.has(path) && this.#counts(path));
  }

  /** The user's entries go in first. Git takes a file's mode from them, and whether to leave its line ends alone. */
  async #add(index: string, paths: RawPath[], store: boolean): Promise<void> {
    const entries = paths.map((path): [RawPath, Digest | undefined] => [path, this.#tracked.get(path)]);
    const known = new Map(entries.filter(([, digest]) => digest));
    await this.#objects.editIndex(index, known, this.repository.above);
    const args = ["update-index", "--add", "--remove", "--replace", ...(store ? [] : ["--info-only"]), "-z", "--stdin"];
    for (let attempt = 1; ; attempt++) {
      try {
        await this.#objects.inRepository(this.repository, index)(args, paths);
        return;
      } catch (error) {
        if (attempt === ATTEMPTS || !/No such file|short read/.test(String(error))) throw error;
      }
    }
  }

  async #list(): Promise<void> {
    const { cache, repository } = this;
    const ofCache = allEnded([
      cache.git.raw(["ls-files", "-stz"]),
      cache.git(["diff-files", "--relative", "-z"]).then(sidesOf),
    ]).catch((error) => {
      cache.discard();
      throw error;
    });
    // A `.gitignore` is listed even if it ignores itself.
    const ofUser = gitIn(repository.folder).raw(["ls-files", "-stoz", "--exclude-standard", "-x", "!.gitignore"]);
    const [listing, [cached, touched], excludes] = await allEnded([ofUser, ofCache, excludesOf(repository)]);
    this.excludes = excludes;
    this.#cached = cached;
    const [untracked, tracked] = splitUntracked(listing);
    for (const name of untracked) this.#untracked.add(withoutSlash(name));

    // A file that has the same entry in the user's index and in the cache, and was not touched, needs no more thought.
    const [onlyUsers, onlyCached] = unshared(tracked, cached);
    for (const { path, digest } of onlyCached) this.outdated.set(path, digest);
    for (const [path, [digest = ""]] of touched) {
      if (!this.outdated.has(path)) this.#tracked.set(path, digest);
      this.outdated.set(path, digest);
    }
    for (const { path, digest, isTheirs } of onlyUsers) {
      if (!isTheirs || !this.#tracked.has(path)) this.#tracked.set(path, digest);
    }

    const skipped = new Set(onlyUsers.filter(({ isSkipped }) => isSkipped).map(({ path }) => path));
    const isSparse = skipped.size > 0 ? await sparsenessOf(repository) : () => false;
    const leftOut = await this.#selfIgnoring();
    const doubtsEdits = cache.isOlderThanIndex();
    for (const path of [...this.#tracked.keys(), ...this.#untracked]) {
      if (!this.#counts(path) || leftOut.has(path)) continue;
      const entry = this.#tracked.get(path);
      const isCurrent = entry === undefined || entry === this.outdated.get(path) || !doubtsEdits;
      const isConfirmed = isCurrent && !touched.has(path) && this.outdated.delete(path);
      if (!isConfirmed) this.#look(path, entry, skipped.has(path) && isSparse(path));
    }
    for (const path of this.outdated.keys()) this.#unconfirmed.add(path);

    // A tool's cache ignores all that is in it. Beside other files, or in a folder of no tool, such a `.gitignore` may hide work.
    const others = leftOut.size > 0 ? this.paths() : [];
    for (const path of leftOut) {
      const folder = dirname(path) === "." ? "" : `${dirname(path)}/`;
      const isCache = seemsMadeByTool(repository.folder, toText(folder));
      if (!isCache || others.some((other) => other.startsWith(folder))) this.uncommittable.push(path);
    }
  }

  /** Returns the untracked `.gitignore` files that are themselves ignored. */
  async #selfIgnoring(): Promise<Set<RawPath>> {
    const rules = [...this.#untracked].filter((path) => basename(path) === ".gitignore" && this.#counts(path));
    return new Set(await ignoredAmong(this.repository, rules));
  }

  /** Sorts a path that the cache cannot answer for, by what is there now. */
  #look(path: RawPath, entry: Digest | undefined, isSparse: boolean): void {
    const stats = this.#disk.stat(path);
    if (stats?.isFile() || stats?.isSymbolicLink()) {
      const isRefused = REFUSED_NAME.test(path) || (stats.isSymbolicLink() && /(^|\/)\.gitmodules$/i.test(path));
      if (isRefused) this.uncommittable.push(path);
      else this.stale.add(path);
      return;
    }
    const gitlink = entry && isGitlink(entry) ? entry : undefined;
    if (stats && this.#disk.stat(`${path}/.git`)) this.nested.set(path, gitlink);
    else if (entry && (stats ? gitlink : isSparse)) this.absent.set(path, entry);
  }
}
