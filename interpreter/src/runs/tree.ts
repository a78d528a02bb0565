import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { RsaError } from "@rsa/schemas";
import { storedPath } from "../workspace/files.ts";
import type { Head, Host } from "./host.ts";

type Located = Pick<Host, "workspace">;

/** The folder that a run acts in: the workspace, or its counterpart in another git worktree. It may be gone. */
export const lastTreeOf = ({ workspace }: Located, { checkpoint: { tree } }: Head): string =>
  tree === undefined ? workspace : resolve(workspace, tree);

/** Where a run's commands, modules, file gates and deliverables act. No other folder stands in for one that is gone. */
export function treeOf(host: Located, head: Head): string {
  const tree = lastTreeOf(host, head);
  if (head.checkpoint.tree === undefined || existsSync(tree)) return tree;
  throw new RsaError("no-tree", `The run acts in ${tree}, which is gone. Name the worktree to go on in with --tree.`);
}

/** A tree as a run stores it. */
export const storedTree = ({ workspace }: Located, tree: string): string | undefined =>
  storedPath(realpathSync(workspace), tree) || undefined;

/** The view names a tree that is not the workspace. */
export const treeShown = (host: Located, head: Head): { tree?: string } =>
  head.checkpoint.tree === undefined ? {} : { tree: lastTreeOf(host, head) };
