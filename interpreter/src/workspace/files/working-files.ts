// The files of a run's tree as they are now, in its own repository and in those that are nested in it.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { messageOf, RsaError } from "@rsa/schemas";
import { DeliveredFiles } from "../delivered.ts";
import { prepareRsaFolder, type RunFolders } from "../rsa-folder.ts";
import type { Excludes } from "./baseline-file.ts";
import { collectIfDue, markCollected } from "./collect.ts";
import { Disk } from "./disk.ts";
import { type Digest, digestsIn, idOf, isGitlink, type RawPath, toText } from "./git.ts";
import { keep, lastKept } from "./kept.ts";
import { type Edits, LARGEST_COPY, Objects, storeOf, type TreeId } from "./objects.ts";
import { type Repository, repositoryOf } from "./repository.ts";
import { RepositoryScan } from "./repository-scan.ts";
import { withScratch } from "./scratch.ts";

/** A file's digest in a tree, and now. */
export type Sides = [before: Digest | undefined, now: Digest | undefined];

/** Stands for the digest of a file that is there, and was not read. */
export const UNREAD: Digest = "unread";

/** To read more than this at each gate would cost more than to save the cache. */
const MANY_FILES = 500;
const MANY_BYTES = 4 << 20;

/** Whether a path is in a folder that holds runs or their receipts. Those are no part of any change. */
export const isOurs = (path: RawPath): boolean => /^\.(rsa|changes)(\/|$)/.test(path);

/** Returns a tree or a commit without those folders. `prefix` is where it lies in the run's tree. */
export async function withoutOurs(objects: Objects, tree: string, prefix: RawPath = ""): Promise<TreeId> {
  const top = await objects.all()(["ls-tree", "-z", tree]);
  const records = top.filter((record) => !isOurs(prefix + record.slice(record.indexOf("\t") + 1)));
  return (await objects.own()(["mktree", "-z", "--missing"], records))[0] as TreeId;
}

/** A run's tree, with the store that holds its trees. */
export interface Site {
  folders: RunFolders;
  store: string;
  objects: Objects;
  repository: Repository;
}

export async function withSite<T>(folders: RunFolders, use: (site: Site) => Promise<T>): Promise<T> {
  const store = storeOf(folders.workspace);
  prepareRsaFolder(folders.workspace);
  if (mkdirSync(store, { recursive: true })) markCollected(store);
  await collectIfDue(store);
  return withScratch(store, async (scratch) => {
    const repository = await repositoryOf(folders.tree);
    const objects = new Objects(store, repository.format, scratch);
    objects.borrowFrom(repository);
    return use({ folders, store, objects, repository });
  });
}

/** Lists the files once, and gives `use` the result. */
export const withFiles = <T>(folders: RunFolders, use: (files: WorkingFiles) => Promise<T>): Promise<T> =>
  withSite(folders, async (site) => use(await WorkingFiles.of(site))).catch((cause) => {
    if (cause instanceof RsaError) throw cause;
    throw new RsaError("scan-failed", `The files in ${folders.tree} cannot be read: ${messageOf(cause)}`, { cause });
  });

/** Paths are relative to the run's tree. A file is read only when its digest is asked for. */
export class WorkingFiles {
  readonly site: Site;
  readonly disk: Disk;
  readonly delivered: DeliveredFiles;
  /** By prefix. A repository comes before those that are nested in it. */
  readonly #scans = new Map<RawPath, RepositoryScan>();

  private constructor(site: Site) {
    this.site = site;
    this.disk = new Disk(site.folders.tree);
    this.delivered = new DeliveredFiles(site.folders);
  }

  static async of(site: Site): Promise<WorkingFiles> {
    const files = new WorkingFiles(site);
    await files.#scan("", site.repository);
    return files;
  }

  get excludes(): Excludes {
    return Object.fromEntries([...this.#scans].map(([prefix, { excludes }]) => [prefix, excludes]));
  }

  get repositories(): [prefix: RawPath, repository: Repository][] {
    return [...this.#scans].map(([prefix, { repository }]) => [prefix, repository]);
  }

  /** Returns all that git would commit. */
  paths(): RawPath[] {
    return this.#fromEach((scan) => scan.paths());
  }

  /** Whether git would commit a path. It takes a search, so it is for a few paths only. */
  has(path: RawPath): boolean {
    return [...this.#scans].some(([prefix, scan]) => path.startsWith(prefix) && scan.has(path.slice(prefix.length)));
  }

  /** Returns the files that count although git would not commit them. */
  uncommittable(): RawPath[] {
    return this.#fromEach((scan) => scan.uncommittable);
  }

  isFile(path: RawPath): boolean {
    const stats = this.disk.stat(path);
    return stats !== undefined && (stats.isFile() || stats.isSymbolicLink());
  }

  /** Returns the files that only an edit to `.git/info/exclude` or to the global rules keeps out of `paths`. */
  async hiddenSince(excludes: Excludes): Promise<RawPath[]> {
    const found: RawPath[][] = [];
    // The map grows on the way, if a rule hides a repository.
    const all = new WorkingFiles(this.site);
    for (const [prefix, scan] of this.#scans) all.#scans.set(prefix, scan);
    for (const [prefix, scan] of all.#scans) {
      const hidden = (await scan.hiddenSince(excludes[prefix] ?? "")).map((path) => prefix + path);
      const unseen = this.#scans.has(prefix) ? [] : scan.paths().map((path) => prefix + path);
      found.push([...hidden, ...unseen].filter((path) => this.isFile(path)));
      for (const path of hidden) if (this.disk.stat(`${path}/.git`)) await all.#scanNested(path);
    }
    return found.flat();
  }

  /** Returns the digests that git would commit these files with, ignored or not. With `store`, it keeps their contents. */
  async hash(paths: RawPath[], { store = false } = {}): Promise<Map<RawPath, Digest>> {
    const found = new Map<RawPath, Digest>();
    let rest = paths;
    for (const [prefix, scan] of [...this.#scans].reverse()) {
      const own = rest.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
      rest = rest.filter((path) => !path.startsWith(prefix));
      for (const [path, digest] of await scan.hash(own, { store })) found.set(prefix + path, digest);
    }
    return found;
  }

  /**
   * For each tree, returns the paths where the files may differ from it. A file whose digest the cache lacks is read
   * only if a tree has it and it `matters`. Otherwise it is `UNREAD`.
   */
  async compare(trees: TreeId[], matters: (path: RawPath) => boolean): Promise<Map<RawPath, Sides>[]> {
    const compareEach = async (): Promise<Map<RawPath, Sides>[]> => {
      const { cache, outdated } = this.#top;
      const [edits, ...differing] = await Promise.all([
        this.#edits(),
        ...trees.map((tree) => this.site.objects.compare(tree, cache.tree)),
      ]);
      return differing.map((sides) => {
        for (const [path, now] of edits)
          sides.set(path, [sides.has(path) ? sides.get(path)?.[0] : outdated.get(path), now]);
        return sides as Map<RawPath, Sides>;
      });
    };
    const found = await compareEach();
    const unread = found.flatMap((sides) => [...sides].filter(([, [before, now]]) => before && now === UNREAD));
    const wanted = new Set(unread.map(([path]) => path).filter(matters));
    const bytes = [...wanted].reduce((sum, path) => sum + (this.disk.stat(path)?.size ?? 0), 0);
    if (wanted.size > MANY_FILES || bytes > MANY_BYTES) {
      await this.#refresh((path) => wanted.has(path));
      return compareEach();
    }
    const digests = await this.hash([...wanted]);
    for (const sides of found) {
      for (const path of wanted) sides.set(path, [sides.get(path)?.[0], digests.get(path)]);
    }
    return found;
  }

  /** Returns the tree that `git add -A` would make, with nested repositories as their files. The store keeps it. */
  async snapshot(): Promise<TreeId> {
    await this.#refresh(() => true);
    const tree = await this.site.objects.edit(this.#top.cache.tree, await this.#edits());
    await this.keep(tree);
    return tree;
  }

  /** Copies a tree's contents into the store, from the user's objects or else from the files. */
  async keep(tree: TreeId): Promise<void> {
    const { objects } = this.site;
    const added = await objects.gained(lastKept(objects), tree);
    const lacking = await objects.copyIn(added.map(({ id }) => id));
    const isCopied = (path: RawPath): boolean => this.isFile(path) && (this.disk.stat(path)?.size ?? 0) <= LARGEST_COPY;
    const paths = added.filter(({ path, id }) => lacking.has(id) && isCopied(path)).map(({ path }) => path);
    await this.hash(paths, { store: true });
    keep(objects, tree);
  }

  /** Returns a commit's tree as `snapshot` would give it. `prefix` is that of the repository which has the commit. */
  async treeOf(commit: string, prefix: RawPath = ""): Promise<TreeId> {
    const { objects } = this.site;
    const git = objects.all();
    const { above } = (this.#scans.get(prefix) as RepositoryScan).repository;
    const tree = await withoutOurs(objects, await objects.subtree(commit, above), prefix);

    const inner = [...this.#scans.keys()].filter((one) => one !== prefix && one.startsWith(prefix));
    const folders = inner.map((one) => toText(one.slice(prefix.length, -1)));
    const entries = digestsIn(folders.length > 0 ? await git(["ls-tree", "-z", tree, "--", ...folders]) : []);
    const links = [...entries].filter(([path, digest]) => isGitlink(digest) && inner.includes(`${prefix}${path}/`));
    const atHand = await objects.sizes(links.map(([, digest]) => idOf(digest)));
    const edits: Edits = new Map();
    for (const [folder, digest] of links.filter(([, one]) => atHand.has(idOf(one)))) {
      edits.set(folder, undefined);
      const files = await objects.entries(await this.treeOf(idOf(digest), `${prefix}${folder}/`));
      for (const [path, file] of files) edits.set(`${folder}/${path}`, file);
    }
    return objects.edit(tree, edits);
  }

  get #top(): RepositoryScan {
    return this.#scans.get("") as RepositoryScan;
  }

  #fromEach(pathsOf: (scan: RepositoryScan) => RawPath[]): RawPath[] {
    return [...this.#scans].flatMap(([prefix, scan]) => pathsOf(scan).map((path) => prefix + path));
  }

  async #scan(prefix: RawPath, repository: Repository): Promise<void> {
    const scan = await RepositoryScan.of(this.site.objects, repository, (path) => !isOurs(prefix + path));
    this.#scans.set(prefix, scan);
    for (const [path, gitlink] of scan.nested) {
      if (!(await this.#scanNested(prefix + path)) && gitlink) scan.absent.set(path, gitlink);
    }
  }

  /** Returns false for a folder whose files are not this tree's: another worktree, or another workspace's runs. */
  async #scanNested(path: RawPath): Promise<boolean> {
    if (path.endsWith("/.rsa")) return false;
    const repository = await repositoryOf(join(this.site.folders.tree, toText(path)));
    const enclosing = this.repositories.filter(([prefix]) => path.startsWith(prefix));
    if (repository.above || enclosing.some(([, { shared }]) => shared === repository.shared)) return false;
    if (repository.format !== this.site.repository.format) {
      const cause = `${repository.folder} is a ${repository.format} repository inside one of another hash.`;
      throw new RsaError("scan-failed", `${cause} Move it out, or have git ignore it.`);
    }
    await this.#scan(`${path}/`, repository);
    return true;
  }

  async #refresh(isWanted: (path: RawPath) => boolean): Promise<void> {
    for (const [prefix, scan] of this.#scans)
      await scan.refresh([...scan.stale].filter((one) => isWanted(prefix + one)));
  }

  /** Returns what makes the files of now out of the tree of the outermost cache. */
  async #edits(): Promise<Edits> {
    const edits: Edits = new Map();
    for (const [prefix, { cache, outdated, stale, absent }] of this.#scans) {
      const cached = prefix ? await this.site.objects.entries(cache.tree) : [];
      for (const [path, digest] of cached) edits.set(prefix + path, digest);
      for (const path of outdated.keys()) edits.set(prefix + path, undefined);
      for (const path of stale) edits.set(prefix + path, UNREAD);
      for (const [path, digest] of absent) edits.set(prefix + path, digest);
    }
    return edits;
  }
}
