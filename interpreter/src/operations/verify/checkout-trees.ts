// The trees of a checkout that is judged once. Building our own cache of its files would cost many times what git needs
// to say which of them are uncommitted. The store is thrown away, so it copies no commit's files.

import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { getOrMake } from "@rsa/schemas";
import { Disk } from "../../workspace/files/disk.ts";
import { allEnded, type Git, gitIn, type RawPath, toText } from "../../workspace/files/git.ts";
import { keep } from "../../workspace/files/kept.ts";
import { type Repository, repositoryOf } from "../../workspace/files/repository.ts";
import { type TreeId, Trees } from "../../workspace/files/trees.ts";
import { isOurs, type Site, type WorkingFiles, withoutOurs } from "../../workspace/files/working-files.ts";

const STATUS = ["status", "--porcelain", "-z", "--ignore-submodules=none", "--no-renames"];

type Repositories = WorkingFiles["repositories"];

export class CheckoutTrees extends Trees {
  readonly #site: Site;
  readonly #git: Git;
  /** By a commit, or by the state of the uncommitted files. */
  readonly #trees = new Map<string, Promise<TreeId>>();
  #repositories: Promise<Repositories> | undefined;
  #hidesEdits: Promise<boolean> | undefined;
  #untracked: string[] | undefined;

  constructor(site: Site) {
    super(site);
    this.#site = site;
    this.#git = gitIn(site.folders.tree, { GIT_OPTIONAL_LOCKS: "0" });
  }

  override async ofCommit(commit: string | undefined): Promise<TreeId> {
    if (commit === undefined) return super.ofCommit(commit);
    return getOrMake(this.#trees, commit, () => this.#filesOf(commit));
  }

  override async snapshot(): Promise<TreeId> {
    const { folders, repository, objects } = this.#site;
    const disk = new Disk(folders.tree);
    const status = this.#status();
    this.#hidesEdits ??= this.#mayHideEdits(disk);
    const [[head], records, hidesEdits] = await Promise.all([
      this.#git.lines(["rev-parse", "HEAD"]),
      status,
      this.#hidesEdits,
    ]);
    const pathOf = (record: string): RawPath => record.slice("XY ".length + repository.above.length);
    const differing = records.filter((record) => !isOurs(pathOf(record)));
    // Only a scan finds such edits, or the uncommitted files of a nested repository.
    if (hidesEdits || differing.some((record) => existsSync(join(folders.tree, toText(pathOf(record)), ".git")))) {
      keep(objects, await this.ofCommit(head));
      const tree = await super.snapshot();
      this.#repositories = super.findRepositories();
      return tree;
    }
    if (differing.length === 0) return this.ofCommit(head);
    const key = JSON.stringify([head, differing.map((record) => [record, disk.stat(pathOf(record))?.ctimeMs])]);
    const unstaged = differing.filter((record) => record[1] !== " ").map(pathOf);
    return getOrMake(this.#trees, key, () => this.#indexWith(unstaged));
  }

  /** Untracked files are looked for once. Those that appear later are the output of the tests, and no part of the change. */
  async #status(): Promise<string[]> {
    if (this.#untracked) return [...(await this.#git([...STATUS, "--untracked-files=no", "."])), ...this.#untracked];
    const records = await this.#git([...STATUS, "--untracked-files=all", "."]);
    this.#untracked = records.filter((record) => record.startsWith("??"));
    return records;
  }

  /** `git status` passes over a file that is marked `assume-unchanged`, and over one here that is marked `skip-worktree`. */
  async #mayHideEdits(disk: Disk): Promise<boolean> {
    const marked = `\0${await this.#git.raw(["ls-files", "-vz"])}`.matchAll(/\0([hsS]) ([^\0]+)/g);
    for (const [, tag, path = ""] of marked) if (tag === "h" || disk.stat(path)) return true;
    return false;
  }

  /** Returns the files of the user's index, with these as they are on disk. */
  async #indexWith(paths: RawPath[]): Promise<TreeId> {
    const { repository, objects } = this.#site;
    const index = objects.scratchFile();
    // Git tells by the time of the index which of its entries may be out of date.
    cpSync(repository.index, index, { preserveTimestamps: true });
    const add = ["update-index", "--add", "--remove", "--replace", "--force-write-index", "-z", "--stdin"];
    await objects.inRepository(repository, index)(add, paths);
    const [tree = ""] = await objects.all(index).lines(["write-tree", "--missing-ok"]);
    return this.#filesOf(tree);
  }

  protected override findRepositories(): Promise<Repositories> {
    this.#repositories ??= this.#withSubmodules("", this.#site.repository);
    return this.#repositories;
  }

  /** Returns the files of the workspace in a commit or a tree of the whole repository. */
  async #filesOf(commit: string): Promise<TreeId> {
    const { objects, repository } = this.#site;
    const own = await withoutOurs(objects, await objects.subtree(commit, repository.above));
    const prefixes = (await this.findRepositories()).map(([prefix]) => prefix);
    return this.#withFilesOf(prefixes, own, "");
  }

  /** Returns a repository, and those of its submodules that are checked out. */
  async #withSubmodules(prefix: RawPath, repository: Repository): Promise<Repositories> {
    const { folder, above } = repository;
    this.#site.objects.borrowFrom(repository);
    const found: Repositories = [[prefix, repository]];
    const list = join(folder, above.replace(/[^/]+/g, ".."), ".gitmodules");
    const entries = existsSync(list)
      ? await gitIn(folder)(["config", "-z", "-f", list, "--get-regexp", "\\.path$"])
      : [];
    const paths = entries.map((entry) => entry.slice(entry.indexOf("\n") + 1)).filter((path) => path.startsWith(above));
    for (const path of paths.map((one) => one.slice(above.length))) {
      const inner = join(folder, toText(path));
      if (existsSync(join(inner, ".git")))
        found.push(...(await this.#withSubmodules(`${prefix}${path}/`, await repositoryOf(inner))));
    }
    return found;
  }

  /** Puts each submodule's files in place of its commit, if that is at hand. Only the folders above it are written. */
  async #withFilesOf(prefixes: RawPath[], tree: TreeId, folder: RawPath): Promise<TreeId> {
    const { objects } = this.#site;
    if (!prefixes.some((prefix) => prefix !== folder && prefix.startsWith(folder))) return tree;
    const entries = (await objects.all()(["ls-tree", "-z", tree])).map(async (entry) => {
      const [, type, id = "", name] = /^\d+ (\w+) (\w+)\t(.*)$/s.exec(entry) ?? [];
      const inner = `${folder}${name}/`;
      const isSubmodule = type === "commit" && prefixes.includes(inner);
      const [files] = isSubmodule
        ? await objects.all().lines(["rev-parse", "--quiet", "--verify", `${id}^{tree}`])
        : type === "tree"
          ? [id]
          : [];
      return files ? `040000 tree ${await this.#withFilesOf(prefixes, files, inner)}\t${name}` : entry;
    });
    return (await objects.own()(["mktree", "-z", "--missing"], await allEnded(entries)))[0] as TreeId;
  }
}
