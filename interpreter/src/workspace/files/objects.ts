// `.rsa/files` is a git folder of our own, which all worktrees share. It has a copy of each tree that a run may need
// again, contents included, so no `gc` of the user's repository reaches it.
//
// The user's objects are lent to it as alternates, but only for commands that write no object. Git would otherwise
// count on the user's copy of an object, and set the time of its file.

import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { writeAtomically } from "@rsa/compiler/node";
import { rsaFolderOf } from "../rsa-folder.ts";
import { type Digest, digestsIn, type Git, gitIn, idOf, isGitlink, NO_FILE, type RawPath, sidesOf } from "./git.ts";
import type { Repository } from "./repository.ts";

export type TreeId = string;

/** New entries by path. `undefined` removes one. */
export type Edits = Map<RawPath, Digest | undefined>;

/** A larger file is known by its digest alone. A database or a log would otherwise be copied at each baseline. */
export const LARGEST_COPY = 16 << 20;

const EMPTY_TREES: Record<string, TreeId> = {
  sha1: "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
  sha256: "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
};
const SHA256_CONFIG = "[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n";
const NO_USER_SETTINGS = { GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: NO_FILE, GIT_CONFIG_COUNT: "0" };
const DURABLE = ["core.fsync=loose-object,pack,pack-metadata,index", "core.fsyncMethod=batch"];
const WHOLE_INDEX = ["core.sparseCheckout=false", "index.sparse=false"];

export const storeOf = (workspace: string): string => resolve(rsaFolderOf(workspace), "files");

/** Returns the git folder for objects of one hash. */
export const gitFolderOf = (store: string, format: string): string => (format === "sha1" ? store : join(store, format));

/** The objects in the store, and those that the user's repositories lend. */
export class Objects {
  readonly folder: string;
  readonly emptyTree: TreeId;
  readonly #store: string;
  readonly #scratch: string;
  readonly #lenders = new Set<string>();

  constructor(store: string, format: string, scratch: string) {
    this.folder = gitFolderOf(store, format);
    this.emptyTree = EMPTY_TREES[format] as TreeId;
    this.#store = store;
    this.#scratch = scratch;
    for (const name of ["objects/pack", "refs"]) mkdirSync(join(this.folder, name), { recursive: true });
    const layout = { config: format === "sha1" ? "" : SHA256_CONFIG, HEAD: "ref: refs/heads/none\n" };
    for (const [file, text] of Object.entries(layout)) {
      if (!existsSync(join(this.folder, file))) writeAtomically(join(this.folder, file), text);
    }
  }

  ofFormat(format: string): Objects {
    return new Objects(this.#store, format, this.#scratch);
  }

  borrowFrom({ shared }: Repository): void {
    this.#lenders.add(join(shared, "objects"));
  }

  /** Returns a new path in the scratch folder. */
  scratchFile(): string {
    return join(this.#scratch, randomUUID());
  }

  /** Runs git on the store's own objects, with none of the user's settings. */
  own(index = this.scratchFile(), variables: NodeJS.ProcessEnv = {}): Git {
    const place = { GIT_DIR: this.folder, GIT_INDEX_FILE: index, GIT_ATTR_NOSYSTEM: "1" };
    const settings = [...DURABLE, `core.attributesFile=${NO_FILE}`, "core.quotePath=false"];
    return gitIn(this.folder, { ...NO_USER_SETTINGS, ...place, ...variables }, settings);
  }

  /** The same, with the borrowed objects too. */
  all(index?: string): Git {
    return this.own(index, this.#alternates());
  }

  /** Runs git with a repository's files, settings and filters, but with our index and objects. */
  inRepository({ folder }: Repository, index: string, settings: string[] = []): Git {
    const place = { GIT_INDEX_FILE: index, GIT_OBJECT_DIRECTORY: join(this.folder, "objects"), ...this.#alternates() };
    // Git LFS keeps a copy of each file that it hashes, and would put that into the user's repository.
    const lfs = `lfs.storage=${join(this.#scratch, "lfs")}`;
    return gitIn(folder, place, [...DURABLE, ...WHOLE_INDEX, lfs, ...settings]);
  }

  /** Returns a tree's files, or only those at `path`. */
  async entries(tree: TreeId, path?: string): Promise<Map<RawPath, Digest>> {
    const only = path === undefined ? [] : ["--", `:(literal)${path}`];
    return digestsIn(await this.all()(["ls-tree", "-rz", tree, ...only]));
  }

  /** Returns the entries that differ, each with its digest in `from` and in `to`. */
  async compare(from: TreeId, to: TreeId): Promise<ReturnType<typeof sidesOf>> {
    return sidesOf(from === to ? [] : await this.all()(["diff-tree", "-r", "-z", from, to]));
  }

  /** Returns the files and the folders that are new or other in `to`. */
  async gained(from: TreeId, to: TreeId): Promise<{ path: RawPath; id: string }[]> {
    const args = ["diff-tree", "-r", "-t", "-z", "--diff-filter=d", from, to];
    return [...sidesOf(from === to ? [] : await this.all()(args))].flatMap(([path, [, digest]]) =>
      digest && !isGitlink(digest) ? [{ path, id: idOf(digest) }] : [],
    );
  }

  /** Returns the size of each of these objects that `git` finds. */
  async sizes(ids: Iterable<string>, git = this.all()): Promise<Map<string, number>> {
    const wanted = [...new Set(ids)];
    const lines = wanted.length > 0 ? await git.lines(["cat-file", "--batch-check", "--buffer"], wanted) : [];
    const found = lines.map((line) => line.split(" ")).filter(([, , size]) => size !== undefined);
    return new Map(found.map(([id = "", , size]) => [id, Number(size)]));
  }

  /** Writes these objects into one pack of the store, and returns its name. */
  async pack(ids: string[]): Promise<string> {
    const [name] = await this.all().lines(["pack-objects", "-q", join(this.folder, "objects/pack/pack")], ids);
    return `pack-${name}`;
  }

  /** Copies what it lacks of these objects from the user's repositories. Returns those that they lack too. */
  async copyIn(ids: string[]): Promise<Set<string>> {
    const own = await this.sizes(ids, this.own());
    const lacking = ids.filter((id) => !own.has(id));
    const lent = await this.sizes(lacking);
    const copied = [...lent].filter(([, size]) => size <= LARGEST_COPY).map(([id]) => id);
    if (copied.length > 0) await this.pack(copied);
    return new Set(lacking.filter((id) => !lent.has(id)));
  }

  /** Edits an index file. `above` is put before each path. */
  async editIndex(index: string, edits: Edits, above: RawPath = ""): Promise<void> {
    const none = `0 ${"0".repeat(this.emptyTree.length)}`;
    // Removals come first, since a file may give way to a folder of the same name.
    const ordered = [...edits].sort(([, a], [, b]) => Number(a !== undefined) - Number(b !== undefined));
    const records = ordered.map(([path, digest]) => `${digest ?? none}\t${above}${path}`);
    if (records.length > 0) await this.own(index)(["update-index", "-z", "--index-info"], records);
  }

  /** Returns the tree of an index file, or of the folder `above` in it. */
  async writeTree(index: string, above: RawPath = ""): Promise<TreeId> {
    const [tree = ""] = await this.own(index).lines(["write-tree", "--missing-ok"]);
    return this.subtree(tree, above);
  }

  /** Returns the tree of a folder in a tree or a commit, which is empty if it has no such folder. */
  async subtree(tree: string, above: RawPath): Promise<TreeId> {
    if (!above) return tree;
    const [found = ""] = await this.all().lines(["cat-file", "--batch-check"], [`${tree}:${above.slice(0, -1)}`]);
    return /^(\w+) tree \d+$/.exec(found)?.[1] ?? this.emptyTree;
  }

  /** Returns an index file that holds a tree. */
  async indexOf(tree: TreeId): Promise<string> {
    const index = this.scratchFile();
    await this.all(index)(["read-tree", tree]);
    return index;
  }

  async edit(tree: TreeId, edits: Edits): Promise<TreeId> {
    if (edits.size === 0) return tree;
    const index = await this.indexOf(tree);
    await this.editIndex(index, edits);
    return this.writeTree(index);
  }

  #alternates(): NodeJS.ProcessEnv {
    const quoted = [...this.#lenders].map((folder) => JSON.stringify(folder));
    return { GIT_ALTERNATE_OBJECT_DIRECTORIES: quoted.join(delimiter) };
  }
}
