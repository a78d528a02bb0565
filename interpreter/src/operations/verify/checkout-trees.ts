// The trees of a checkout that is judged once. Building our own cache of its files would cost many times what git needs
// to say that nothing is uncommitted, which in CI is the rule. The store is thrown away, so it copies no commit's files.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { gitIn } from "../../workspace/files/git.ts";
import { keep } from "../../workspace/files/kept.ts";
import { type TreeId, Trees } from "../../workspace/files/trees.ts";
import { isOurs, type Site, withoutOurs } from "../../workspace/files/working-files.ts";
import { repositoryAround } from "../../workspace/worktrees.ts";

const STATUS = ["status", "--porcelain", "-z", "--untracked-files=normal", "--no-renames", "--", "."];

export class CheckoutTrees extends Trees {
  readonly #site: Site;
  /** Only a scan finds the files of submodules. */
  readonly #hasSubmodules: boolean;
  readonly #ofCommits = new Map<string, Promise<TreeId>>();

  constructor(site: Site) {
    super(site);
    this.#site = site;
    const { tree } = site.folders;
    this.#hasSubmodules = existsSync(join(repositoryAround(tree)?.root ?? tree, ".gitmodules"));
  }

  override async ofCommit(commit: string | undefined): Promise<TreeId> {
    if (commit === undefined || this.#hasSubmodules) return super.ofCommit(commit);
    const { objects, repository } = this.#site;
    const tree =
      this.#ofCommits.get(commit) ?? objects.subtree(commit, repository.above).then((top) => withoutOurs(objects, top));
    this.#ofCommits.set(commit, tree);
    return tree;
  }

  override async snapshot(): Promise<TreeId> {
    const { folders, repository, objects } = this.#site;
    const git = gitIn(folders.tree, { GIT_OPTIONAL_LOCKS: "0" });
    const [[head], records] = await Promise.all([git.lines(["rev-parse", "HEAD"]), git(STATUS)]);
    const committed = await this.ofCommit(head);
    const isClean = records.every((record) => isOurs(record.slice("XY ".length + repository.above.length)));
    if (isClean && !this.#hasSubmodules) return committed;
    keep(objects, committed);
    return super.snapshot();
  }

  protected override async findRepositories(): Promise<void> {
    if (this.#hasSubmodules) await super.findRepositories();
  }
}
