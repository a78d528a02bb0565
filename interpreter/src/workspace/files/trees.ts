// Git trees with their contents. Paths are posix, and relative to the run's tree.

import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isInside, realPath } from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";
import { storedPath } from "../paths.ts";
import type { RunFolders } from "../rsa-folder.ts";
import { worktreesOf } from "../worktrees.ts";
import { allBaselines, readBaseline } from "./baseline-file.ts";
import { type Digest, gitIn, idOf, isGitlink, type RawPath, toRaw, toText } from "./git.ts";
import type { Edits, Objects, TreeId } from "./objects.ts";
import { type Difference, differenceOf, inPathOrder } from "./patterns.ts";
import { isOurs, type Site, WorkingFiles, withSite } from "./working-files.ts";
import { writeFiles } from "./write-files.ts";

export type { TreeId };

/** `from` takes a file as that tree has it, or removes it if that tree has none. `undefined` removes it. */
export type TreeEdit = { from: TreeId; path?: string } | { text: string } | undefined;

/** Returns the tree of a commit of the run's repository, even if git has collected the commit since a run started on it. */
export async function treeOfCommit(files: WorkingFiles, commit: string | undefined): Promise<TreeId> {
  const { objects, store } = files.site;
  if (commit === undefined) return objects.emptyTree;
  try {
    return await files.treeOf(commit);
  } catch (error) {
    const kept = allBaselines(store).find((baseline) => baseline.commit === commit);
    if (kept) return kept.tree;
    throw error;
  }
}

/** More would make too long a command line on Windows. */
const MOST_FOLDERS_NAMED = 100;

export class Trees {
  readonly #site: Site;
  readonly #objects: Objects;
  readonly #entries = new Map<TreeId, Map<RawPath, Digest>>();
  #latest: Promise<WorkingFiles> | undefined;

  constructor(site: Site) {
    this.#site = site;
    this.#objects = site.objects;
  }

  /** Returns the files as `git add -A` would take them now. The store keeps the tree for 30 days at least. */
  async snapshot(): Promise<TreeId> {
    this.#latest = WorkingFiles.of(this.#site);
    return (await this.#latest).snapshot();
  }

  /** `undefined` gives the empty tree. */
  async ofCommit(commit: string | undefined): Promise<TreeId> {
    return treeOfCommit(await this.#files(), commit);
  }

  async ofBaseline(id: string): Promise<TreeId> {
    const { version, tree } = readBaseline(this.#site.store, id);
    if (version) return tree;
    const mend = "Enter its state again, or start a new run.";
    throw new RsaError("baseline-lost", `An earlier release took this baseline, without the files' contents. ${mend}`);
  }

  async diff(from: TreeId, to: TreeId): Promise<Difference[]> {
    const sides = [...(await this.#objects.compare(from, to))];
    return inPathOrder(sides.flatMap(([path, [before, now]]) => differenceOf(toText(path), before, now)));
  }

  /** Returns each file whose contents differ, with their id in both trees. A missing file has null. */
  async blobs(from: TreeId, to: TreeId): Promise<Map<string, [string | null, string | null]>> {
    const found = new Map<string, [string | null, string | null]>();
    for (const [path, digests] of await this.#objects.compare(from, to)) {
      const [before = null, after = null] = digests.map((digest) => digest && idOf(digest));
      if (before !== after) found.set(toText(path), [before, after]);
    }
    return found;
  }

  /** Returns the id of the contents that merging both sides' edits gives, unless they conflict or are not at hand. */
  async merged(ours: string, base: string, theirs: string): Promise<string | undefined> {
    const objects = this.#objects;
    const atHand = await objects.sizes([ours, base, theirs]);
    if (![ours, base, theirs].every((id) => atHand.has(id))) return undefined;
    const files: string[] = [];
    for (const id of [ours, base, theirs]) {
      const file = objects.scratchFile();
      writeFileSync(file, await objects.all().raw(["cat-file", "blob", id]), "latin1");
      files.push(file);
    }
    // Git exits with an error for a conflict, and for a binary file.
    const text = await objects
      .own()
      .raw(["merge-file", "-p", ...files])
      .catch(() => undefined);
    return text === undefined ? undefined : (await objects.own().raw(["hash-object", "-w", "--stdin"], text)).trim();
  }

  /** Returns the new path of each file that was moved, by its old path. */
  async renames(from: TreeId, to: TreeId): Promise<Map<string, string>> {
    const { before, after } = await this.#narrowed(from, to, () => true);
    const args = ["diff-tree", "-r", "-z", "-M", "--name-status", "--diff-filter=R", before, after];
    const fields = (await this.#objects.all()(args)).map(toText);
    return new Map(fields.flatMap((path, at) => (at % 3 === 1 ? [[path, fields[at + 1] as string]] : [])));
  }

  async paths(tree: TreeId): Promise<string[]> {
    return [...(await this.#entriesOf(tree))].filter(([, digest]) => !isGitlink(digest)).map(([path]) => toText(path));
  }

  /** Returns the paths that lie directly in the folders above these files, and perhaps others. */
  async pathsAround(tree: TreeId, files: string[]): Promise<string[]> {
    const above = files.flatMap((file) => [...file.matchAll(/\//g)].map(({ index }) => file.slice(0, index + 1)));
    const folders = [...new Set(above)].map((folder) => `:(literal)${folder}`);
    if (folders.length > MOST_FOLDERS_NAMED) return this.paths(tree);
    return (await this.#objects.all()(["ls-tree", "-z", "--name-only", tree, "--", ".", ...folders])).map(toText);
  }

  /** Returns a file's text as git would commit it. Throws for a file that was too large to keep. */
  async read(tree: TreeId, path: string): Promise<string | undefined> {
    // One file is not worth listing a large tree for.
    const entries = this.#entries.get(tree) ?? (await this.#objects.entries(tree, path));
    const digest = entries.get(toRaw(path));
    if (digest === undefined || isGitlink(digest)) return undefined;
    await this.findRepositories();
    return toText(await this.#objects.all().raw(["cat-file", "blob", idOf(digest)]));
  }

  async edit(tree: TreeId, edits: Map<string, TreeEdit>): Promise<TreeId> {
    const entries: Edits = new Map();
    for (const [name, edit] of edits) {
      const path = toRaw(name);
      if (edit && "text" in edit) {
        const id = await this.#objects.own().raw(["hash-object", "-w", "--stdin"], toRaw(edit.text));
        const isExecutable = (await this.#entriesOf(tree)).get(path)?.startsWith("100755");
        entries.set(path, `${isExecutable ? 100755 : 100644} ${id.trim()}`);
      } else entries.set(path, edit && (await this.#entriesOf(edit.from)).get(toRaw(edit.path ?? name)));
    }
    return this.#objects.edit(tree, entries);
  }

  /**
   * Writes a tree into an empty folder, as the user's checkout would have its files. It fetches nothing, so it returns
   * the paths whose contents are not at hand. Those are left out, or are LFS pointers.
   */
  async checkout(tree: TreeId, dir: string): Promise<string[]> {
    return writeFiles(await WorkingFiles.of(this.#site), tree, dir);
  }

  /** Returns a unified diff of these files, which no setting of the user's changes. */
  async patch(from: TreeId, to: TreeId, paths: string[], { asText = false } = {}): Promise<string> {
    const wanted = new Set(paths.map(toRaw));
    const { before, after, unkept } = await this.#narrowed(from, to, (path) => wanted.has(path));
    const flags = ["-r", "-p", "-M", "--full-index", ...(asText ? ["--text"] : [])];
    const patch = await this.#objects.all().raw(["diff-tree", ...flags, before, after]);
    return toText(patch + unkept.map((path) => `Files a/${path} and b/${path} differ\n`).join(""));
  }

  /** Returns what git ignores. A folder that is ignored as a whole is named once, with a `/` at its end. */
  async ignored(): Promise<string[]> {
    const tree = realPath(this.#site.folders.tree);
    const others = worktreesOf(tree).filter(({ root }) => root !== tree && isInside(tree, root));
    const worktrees = others.map(({ root }) => `${storedPath(tree, root)}/`);
    const withoutWorktrees = (path: string): string[] => {
      if (worktrees.includes(path)) return [];
      if (!path.endsWith("/") || !worktrees.some((one) => one.startsWith(path))) return [path];
      const inside = readdirSync(join(tree, path), { withFileTypes: true });
      return inside.flatMap((entry) => withoutWorktrees(path + entry.name + (entry.isDirectory() ? "/" : "")));
    };
    const found: string[][] = [];
    for (const [prefix, { folder }] of await this.findRepositories()) {
      const names = await gitIn(folder)(["ls-files", "-oiz", "--exclude-standard", "--directory"]);
      found.push(names.map((name) => toText(prefix + name)));
    }
    return found
      .flat()
      .filter((path) => !isOurs(path) && !path.includes("/.rsa/"))
      .flatMap(withoutWorktrees);
  }

  /** Returns the tree's repository and those nested in it. Once they are found, the contents of their commits can be read. */
  protected async findRepositories(): Promise<WorkingFiles["repositories"]> {
    return (await this.#files()).repositories;
  }

  #files(): Promise<WorkingFiles> {
    this.#latest ??= WorkingFiles.of(this.#site);
    return this.#latest;
  }

  async #entriesOf(tree: TreeId): Promise<Map<RawPath, Digest>> {
    if (!this.#entries.has(tree)) this.#entries.set(tree, await this.#objects.entries(tree));
    return this.#entries.get(tree) as Map<RawPath, Digest>;
  }

  /** Returns two trees of just the wanted files that differ. Git cannot compare the `unkept`, whose contents it lacks. */
  async #narrowed(
    from: TreeId,
    to: TreeId,
    isWanted: (path: RawPath) => boolean,
  ): Promise<{ before: TreeId; after: TreeId; unkept: RawPath[] }> {
    await this.findRepositories();
    const objects = this.#objects;
    const sides = [...(await objects.compare(from, to))].filter(([path]) => isWanted(path));
    const blobsOf = (digests: (Digest | undefined)[]): string[] =>
      digests.flatMap((digest) => (digest && !isGitlink(digest) ? [idOf(digest)] : []));
    const atHand = await objects.sizes(sides.flatMap(([, digests]) => blobsOf(digests)));
    const isKept = ([, digests]: (typeof sides)[number]): boolean => blobsOf(digests).every((id) => atHand.has(id));
    const treeOf = (side: number): Promise<TreeId> =>
      objects.edit(objects.emptyTree, new Map(sides.filter(isKept).map(([path, digests]) => [path, digests[side]])));
    const unkept = sides.filter((one) => !isKept(one)).map(([path]) => path);
    return { before: await treeOf(0), after: await treeOf(1), unkept };
  }
}

export const withTrees = <T>(folders: RunFolders, use: (trees: Trees) => Promise<T>): Promise<T> =>
  withSite(folders, (site) => use(new Trees(site)));
