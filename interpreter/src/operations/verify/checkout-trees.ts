// The trees of a checkout that is judged once. Building our own cache of its files would cost many times what git needs
// to say which of them are uncommitted. The store is thrown away, so it copies no commit's files.

import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { allEnded, type Git, gitIn, type RawPath, toText } from "../../workspace/files/git.ts";
import { keep } from "../../workspace/files/kept.ts";
import { repositoryOf } from "../../workspace/files/repository.ts";
import { type TreeId, Trees } from "../../workspace/files/trees.ts";
import { isOurs, type Site, withoutOurs } from "../../workspace/files/working-files.ts";

const STATUS = [
  "status",
  "--porcelain",
  "-z",
  "--untracked-files=all",
  "--ignore-submodules=none",
  "--no-renames",
  ".",
];

/** The submodules that are checked out, by their paths from the folder that they lie in. */
type Submodules = Map<RawPath, Submodules>;

export class CheckoutTrees extends Trees {
  readonly #site: Site;
  readonly #git: Git;
  readonly #ofCommits = new Map<string, Promise<TreeId>>();
  #submodules: Promise<Submodules> | undefined;

  constructor(site: Site) {
    super(site);
    this.#site = site;
    this.#git = gitIn(site.folders.tree, { GIT_OPTIONAL_LOCKS: "0" });
  }

  override async ofCommit(commit: string | undefined): Promise<TreeId> {
    if (commit === undefined) return super.ofCommit(commit);
    const tree = this.#ofCommits.get(commit) ?? this.#filesOf(commit);
    this.#ofCommits.set(commit, tree);
    return tree;
  }

  override async snapshot(): Promise<TreeId> {
    const { folders, repository, objects } = this.#site;
    const [[head], records] = await Promise.all([this.#git.lines(["rev-parse", "HEAD"]), this.#git(STATUS)]);
    const pathOf = (record: string): RawPath => record.slice("XY ".length + repository.above.length);
    const differing = records.filter((record) => !isOurs(pathOf(record)));
    if (differing.length === 0) return this.ofCommit(head);
    // Only a scan finds the uncommitted files of a nested repository.
    if (differing.some((record) => existsSync(join(folders.tree, toText(pathOf(record)), ".git")))) {
      keep(objects, await this.ofCommit(head));
      return super.snapshot();
    }
    const index = objects.scratchFile();
    // Git tells by the time of the index which of its entries may be out of date.
    cpSync(repository.index, index, { preserveTimestamps: true });
    const unstaged = differing.filter((record) => record[1] !== " ").map(pathOf);
    const add = ["update-index", "--add", "--remove", "--replace", "--force-write-index", "-z", "--stdin"];
    await objects.inRepository(repository, index)(add, unstaged);
    const [tree = ""] = await objects.all(index).lines(["write-tree", "--missing-ok"]);
    return this.#filesOf(tree);
  }

  protected override async findRepositories(): Promise<void> {
    await this.#findSubmodules();
  }

  /** Returns the files of the workspace in a commit or a tree of the whole repository. */
  async #filesOf(commit: string): Promise<TreeId> {
    const { objects, repository } = this.#site;
    const own = await withoutOurs(objects, await objects.subtree(commit, repository.above));
    return this.#withFilesOf(await this.#findSubmodules(), own);
  }

  #findSubmodules(): Promise<Submodules> {
    const { folders, repository, objects } = this.#site;
    async function submodulesIn(folder: string, above: RawPath): Promise<Submodules> {
      const found: Submodules = new Map();
      const list = join(folder, above.replace(/[^/]+/g, ".."), ".gitmodules");
      const entries = existsSync(list)
        ? await gitIn(folder)(["config", "-z", "-f", list, "--get-regexp", "\\.path$"])
        : [];
      const paths = entries
        .map((entry) => entry.slice(entry.indexOf("\n") + 1))
        .filter((path) => path.startsWith(above));
      for (const path of paths.map((one) => one.slice(above.length))) {
        const inner = join(folder, toText(path));
        if (!existsSync(join(inner, ".git"))) continue;
        objects.borrowFrom(await repositoryOf(inner));
        found.set(path, await submodulesIn(inner, ""));
      }
      return found;
    }
    this.#submodules ??= submodulesIn(folders.tree, repository.above);
    return this.#submodules;
  }

  /** Puts each submodule's files in place of its commit, if that is at hand. Only the folders above it are written. */
  async #withFilesOf(submodules: Submodules, tree: string, folder: RawPath = ""): Promise<TreeId> {
    const { objects } = this.#site;
    if (![...submodules.keys()].some((path) => path.startsWith(folder))) return tree;
    const entries = (await objects.all()(["ls-tree", "-z", tree])).map(async (entry) => {
      const [, type, id = "", name] = /^\d+ (\w+) (\w+)\t(.*)$/s.exec(entry) ?? [];
      const asFolder = (files: TreeId): string => `040000 tree ${files}\t${name}`;
      if (type === "tree") return asFolder(await this.#withFilesOf(submodules, id, `${folder}${name}/`));
      const inner = type === "commit" && submodules.get(folder + name);
      const files = inner && (await objects.all().lines(["rev-parse", "--quiet", "--verify", `${id}^{tree}`]))[0];
      return files ? asFolder(await this.#withFilesOf(inner, files)) : entry;
    });
    return (await objects.own()(["mktree", "-z", "--missing"], await allEnded(entries)))[0] as TreeId;
  }
}
