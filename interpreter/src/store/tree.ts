import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { advice, RsaError } from "@rsa/schemas";
import type { Head } from "../history/head.ts";
import { storedPath } from "../workspace/paths.ts";
import type { Store } from "./store.ts";

type Located = Pick<Store, "workspace">;

/** The folder that a run acts in: the workspace, or its counterpart in another git worktree. It may be gone. */
export const lastTreeOf = ({ workspace }: Located, { checkpoint: { tree } }: Head): string =>
  tree === undefined ? workspace : resolve(workspace, tree);

/** Where a run's commands, modules, file gates and deliverables act. No other folder stands in for one that is gone. */
export function treeOf(store: Located, head: Head): string {
  const tree = lastTreeOf(store, head);
  if (head.checkpoint.tree === undefined || existsSync(tree)) return tree;
  const next = advice`Name the worktree to go on in with ${{ do: "set", option: "tree" }}.`;
  throw new RsaError("no-tree", `The run acts in ${tree}, which is gone.`, { next });
}

/** A tree as a run stores it. */
export const storedTree = ({ workspace }: Located, tree: string): string | undefined =>
  storedPath(realpathSync(workspace), tree) || undefined;

/** The view names a tree that is not the workspace. */
export const treeShown = (store: Located, head: Head): { tree?: string } =>
  head.checkpoint.tree === undefined ? {} : { tree: lastTreeOf(store, head) };
