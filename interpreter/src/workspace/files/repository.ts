// What we ask of the user's own repositories. They are only read.

import { existsSync, readFileSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { dirname } from "node:path/posix";
import { advice, messageOf, RsaError } from "@rsa/schemas";
import { gitIn, type RawPath, toText } from "./git.ts";

/** A git repository, as seen from a folder of its work tree. */
export interface Repository {
  folder: string;
  /** The folder's path from the top of the work tree: `""`, `"packages/app/"`. */
  above: RawPath;
  /** The git folder that all its worktrees share. */
  shared: string;
  /** The user's index. */
  index: string;
  /** The hash that names its objects: `sha1` or `sha256`. */
  format: string;
}

const FACTS = ["--is-inside-work-tree", "--show-object-format", "--git-common-dir", "--git-path", "index"];

/** Throws unless git sees the files in `folder`. */
export async function repositoryOf(folder: string): Promise<Repository> {
  const git = gitIn(folder);
  const facts = await git.lines(["rev-parse", ...FACTS, "--show-prefix"]);
  const [inside, format = "", shared = "", index = "", above = ""] = facts;
  if (inside !== "true") throw new RsaError("scan-failed", `${folder} is not in a git work tree.`);
  const real = realpathSync(folder);
  if (above && (await git(["check-ignore", "--no-index", `../${basename(real)}`])).length > 0)
    throw new RsaError("scan-failed", `git ignores ${folder}.`);
  const located = (path: RawPath): string => resolve(real, toText(path));
  return { folder, above, shared: realpathSync(located(shared)), index: located(index), format };
}

export async function checkWorkTree(workspace: string): Promise<void> {
  await repositoryOf(workspace).catch((cause) => {
    const next = advice`Install git and run \`git init\` there, or choose another folder with ${{ do: "set", option: "workspace" }}.`;
    const need = "A skill with a file gate needs a git work tree, and a folder in it that git does not ignore.";
    throw new RsaError("not-configured", `${need}\n${messageOf(cause)}`, { cause, next });
  });
}

/** Returns the ignore rules that stand in no `.gitignore`. */
export async function excludesOf({ folder, shared }: Repository): Promise<string> {
  const [chosen] = await gitIn(folder)(["config", "-z", "--path", "core.excludesFile"]);
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git/ignore");
  const files = [chosen === undefined ? usual : toText(chosen), join(shared, "info/exclude")];
  const present = files
    .filter(Boolean)
    .map((file) => resolve(folder, file))
    .filter(existsSync);
  return present.map((file) => readFileSync(file, "latin1")).join("\n");
}

/** Returns a test for whether a sparse checkout explains why a file that is marked `skip-worktree` is missing. */
export async function sparsenessOf({ folder, above }: Repository): Promise<(path: RawPath) => boolean> {
  const git = gitIn(folder, {}, ["core.quotePath=false"]);
  const isOn = async (key: string): Promise<boolean> => (await git.lines(["config", "--type=bool", key]))[0] === "true";
  if (!(await isOn("core.sparseCheckout"))) return () => false;
  if (!(await isOn("core.sparseCheckoutCone"))) return () => true;
  const cones = await git.lines(["sparse-checkout", "list"]);
  return (path) => {
    // A cone has all that is below its folder, and the files that lie directly in the folders above it.
    const parent = `${dirname(above + path)}/`;
    return parent !== "./" && !cones.some((cone) => parent.startsWith(`${cone}/`) || cone.startsWith(parent));
  };
}

/** Returns those of `paths` that an ignore rule matches, whether git tracks them or not. */
export async function ignoredAmong({ folder }: Repository, paths: RawPath[]): Promise<RawPath[]> {
  if (paths.length === 0) return [];
  // Without `./`, git would read a leading colon as the start of a pathspec's options.
  const input = paths.map((path) => `./${path}`);
  const found = await gitIn(folder)(["check-ignore", "--no-index", "-z", "--stdin"], input);
  return found.map((path) => path.slice("./".length));
}
