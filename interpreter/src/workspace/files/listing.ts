// Which files a workspace has, by the user's own repositories. They are only read.

import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { advice, messageOf, RsaError } from "@rsa/schemas";
import type { Disk } from "./disk.ts";
import { FileSet } from "./file-set.ts";
import { allEnded, gitIn, type RawPath, toText } from "./git.ts";

/** The ignore rules that stand in no `.gitignore`, by the prefix of each repository's paths: `""`, `"vendor/lib/"`. */
export type Excludes = Record<RawPath, string>;

export interface Listing {
  files: FileSet;
  /** Those of `files` that are not as the cache has them. */
  stale: Set<RawPath>;
  excludes: Excludes;
}

interface Source {
  workspace: string;
  scratch: string;
  disk: Disk;
  /** The paths in the cache, in order, and those whose files were touched since. */
  cache: Promise<[RawPath[], Map<RawPath, unknown>]>;
}

/** The folder that all worktrees of `folder`'s repository share. Throws unless git sees the files in `folder`. */
async function repositoryOf(folder: string): Promise<{ shared: string; isRoot: boolean }> {
  const git = gitIn(folder);
  const [facts = ""] = await git(["rev-parse", "--is-inside-work-tree", "--show-cdup", "--git-common-dir"]);
  const [inside, wayUp, ...shared] = toText(facts).split("\n");
  if (inside !== "true") throw new RsaError("scan-failed", `${folder} is not in a git work tree.`);
  if (wayUp && (await git(["check-ignore", "--no-index", `../${basename(realpathSync(folder))}`])).length > 0)
    throw new RsaError("scan-failed", `git ignores ${folder}.`);
  return { shared: realpathSync(resolve(realpathSync(folder), shared.join("\n"))), isRoot: !wayUp };
}

export async function checkWorkTree(workspace: string): Promise<void> {
  await repositoryOf(workspace).catch((cause) => {
    const next = advice`Install git and run \`git init\` there, or choose another folder with ${{ do: "set", option: "workspace" }}.`;
    const need = "A skill with a file gate needs a git work tree, and a folder in it that git does not ignore.";
    throw new RsaError("not-configured", `${need}\n${messageOf(cause)}`, { cause, next });
  });
}

async function excludesOf(folder: string, shared: string): Promise<string> {
  const [chosen] = await gitIn(folder)(["config", "-z", "--path", "core.excludesFile"]);
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git/ignore");
  const files = [chosen === undefined ? usual : toText(chosen), join(shared, "info/exclude")];
  const present = files
    .filter(Boolean)
    .map((file) => resolve(folder, file))
    .filter(existsSync);
  return present.map((file) => readFileSync(file, "latin1")).join("\n");
}

/** What git tracks or would offer to add, in nested repositories too. With `rules`, by those in place of today's. */
export async function listFiles({ workspace, scratch, disk, cache }: Source, rules?: Excludes): Promise<Listing> {
  const [stale, excludes] = [new Set<RawPath>(), {} as Excludes];
  const found = cache.then(([paths, touched]) => ({ files: new FileSet(paths), touched }));
  const rulesFile = join(scratch, "excludes");
  const ignoring = rules ? ["--exclude-per-directory=.gitignore", "-X", rulesFile] : ["--exclude-standard"];

  async function list(prefix: RawPath, enclosing: string[]): Promise<[RawPath[], string]> {
    const folder = join(workspace, toText(prefix));
    if (rules) writeFileSync(rulesFile, rules[prefix] ?? "", "latin1");
    const { shared, isRoot } = await repositoryOf(folder);
    if (prefix && (!isRoot || enclosing.includes(shared))) return [[], shared];
    const listing = gitIn(folder)(["ls-files", "-coz", ...ignoring, "-x", "!.gitignore"]);
    const [names, own] = await allEnded([listing, excludesOf(folder, shared)]);
    excludes[prefix] = own;
    return [names, shared];
  }

  async function add(prefix: RawPath, enclosing: string[]): Promise<FileSet> {
    const [[names, shared], { files, touched }] = await allEnded([list(prefix, enclosing), found]);
    for (const name of names) {
      const path = prefix + (name.endsWith("/") ? name.slice(0, -1) : name);
      if (path === ".rsa" || path.startsWith(".rsa/")) continue;
      if (files.isCached(path) && !touched.has(path)) files.add(path);
      else if (disk.stat(path)?.isFile() || disk.stat(path)?.isSymbolicLink()) {
        files.add(path);
        stale.add(path);
      } else if (disk.stat(`${path}/.git`)) await add(`${path}/`, [...enclosing, shared]);
    }
    return files;
  }

  return { files: await add("", []), stale, excludes };
}
