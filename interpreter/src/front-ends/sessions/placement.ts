import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { isInside, realPath } from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";
import type { Binding } from "../../workspace/session-bindings.ts";
import { leftoverAround, type Worktree, worktreeAround, worktreesOf } from "../../workspace/worktrees.ts";
import type { Caller } from "./caller.ts";
import { wasAddedSince, wasUsedSince } from "./doubt.ts";

/** Works out which tree a caller means, and asks where that is in doubt. Trees are real paths. */
export class Placement {
  /** The workspace's own tree. */
  readonly home: string;
  /** The tree that the host has the caller in. Undefined outside the repository. */
  readonly reported: string | undefined;
  /** The tree that the caller named. */
  readonly named: string | undefined;
  readonly #caller: Caller;
  readonly #worktrees: Worktree[];

  constructor(workspace: string, caller: Caller) {
    this.#caller = caller;
    this.#worktrees = worktreesOf(workspace);
    this.home = realPath(workspace);
    this.reported = worktreeAround(this.#worktrees, caller.dir)?.dir;
    this.named = caller.tree === undefined ? undefined : this.#treeAt(resolve(caller.dir, caller.tree));
  }

  get trees(): string[] {
    return this.#worktrees.map(({ dir }) => dir);
  }

  /** The tree that the caller named, else the one that their host reports, else the workspace's own. */
  get here(): string {
    return this.named ?? (this.#caller.isPinned ? undefined : this.reported) ?? this.home;
  }

  async ofNewRun(): Promise<string> {
    if (this.named !== undefined) return this.named;
    this.#ruleOutLeftover();
    await this.#ruleOutOthers(this.here, performance.timeOrigin);
    return this.here;
  }

  /**
   * A run follows the session that put it where it is. `binding` is the caller's own, or for a subagent its parent's.
   * `isTaken` says whether another session drives the run.
   */
  async ofRun(tree: string, binding: Binding | undefined, isTaken: () => boolean): Promise<string> {
    const { named, reported } = this;
    if (named !== undefined) return named;
    if (reported === undefined || this.#caller.isPinned) return tree;
    this.#ruleOutLeftover();
    if (reported === tree) {
      if (binding) await this.#ruleOutOthers(tree, binding.since, binding.passedOver);
      return tree;
    }
    if (!existsSync(tree)) return reported;
    if (binding?.tree === tree && binding.from === reported) return tree;
    // The way into a worktree is plain. On the way out, only a hook tells this agent from another of its session.
    const hasMoved = this.#caller.dirFrom === "hook" && binding?.agent === this.#caller.agent && binding?.from === tree;
    const isFree = binding ? binding.tree === tree : !isTaken();
    const entersWorktree = tree === this.home && this.#worktrees.some(({ dir, gitDir }) => dir === reported && gitDir);
    if (isFree && (entersWorktree || hasMoved)) return reported;
    throw this.question(`The run acts in ${tree}, and this call comes from ${reported}.`);
  }

  question(doubt: string): RsaError {
    const how = this.#caller.dirFrom === "command" ? "--tree DIR" : "the argument tree";
    return new RsaError(
      "which-tree",
      `${doubt} Nothing was done. Call again with ${how}: the folder that you work in.`,
    );
  }

  /** The folder is a copy of the project that git no longer knows. Gates would judge the checkout around it instead. */
  #leftoverAround(path: string): string | undefined {
    const worktree = worktreeAround(this.#worktrees, path);
    const leftover = worktree && leftoverAround(worktree, path);
    // A workspace may be such a folder by choice.
    return leftover === undefined || isInside(leftover, this.home) ? undefined : leftover;
  }

  #ruleOutLeftover(): void {
    const leftover = this.#caller.isPinned ? undefined : this.#leftoverAround(this.#caller.dir);
    if (leftover === undefined) return;
    throw this.question(
      `${leftover} looks like what is left of a git worktree. A run would check the files of ${this.reported}, and not the work there, so move that work into a real worktree first.`,
    );
  }

  /** An agent can work in another worktree by its path alone, without its host knowing. */
  async #ruleOutOthers(tree: string, since: number, passedOver: string[] = []): Promise<void> {
    const { dirFrom, session } = this.#caller;
    const isReported = ({ root }: Worktree): boolean =>
      dirFrom === "hook" && root.includes(join("/.claude", "worktrees"));
    const others = this.#worktrees.filter(
      (one) => one.gitDir && one.dir !== tree && !passedOver.includes(one.dir) && !isReported(one),
    );
    if (dirFrom === "command" || session === undefined || others.length === 0) return;
    // Whoever was put in a linked worktree has no cause to use an older one.
    const isInMain = this.#worktrees.some(({ dir, gitDir }) => dir === tree && !gitDir);
    const used = await Promise.all(
      others.map((one) => wasAddedSince(one, since) || (isInMain && wasUsedSince(one, since))),
    );
    const rivals = others.filter((_, index) => used[index]).map(({ dir }) => dir);
    if (rivals.length > 0)
      throw this.question(`Do you work in ${tree}, or in ${rivals.join(" or ")}, which is also in use?`);
  }

  #treeAt(path: string): string {
    const isHome = realPath(path) === this.home;
    const tree = isHome ? this.home : worktreeAround(this.#worktrees, path)?.dir;
    if (tree !== undefined && (isHome || this.#leftoverAround(path) === undefined)) return tree;
    const choices = this.trees.length > 0 ? this.trees : [this.home];
    throw new RsaError("no-tree", `${path} is no worktree of this project. Name one of: ${choices.join(", ")}.`);
  }
}
