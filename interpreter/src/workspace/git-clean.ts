// `git clean -fdx` and `git stash --all` take ignored files, but spare a folder that is a repository of its own.
// The few files that this needs are written directly, since starting git would slow down every command.
import { hash } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { realPath, writeAtomically } from "@rsa/compiler/node";
import { inheritedEnv } from "./environment.ts";
import { repositoryAround } from "./worktrees.ts";

const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const SIGNATURE = "rsa <rsa@localhost> 0 +0000";
const COMMIT = `tree ${EMPTY_TREE}\nauthor ${SIGNATURE}\ncommitter ${SIGNATURE}\n\nKeep git clean out of this folder\n`;

/** Stores an object in a repository, and returns its id. */
function writeObject(gitDir: string, type: string, text: string): string {
  const object = `${type} ${text.length}\0${text}`;
  const id = hash("sha1", object);
  const { deflateSync } = process.getBuiltinModule("node:zlib");
  writeAtomically(join(gitDir, "objects", id.slice(0, 2), id.slice(2)), deflateSync(object));
  return id;
}

/** Makes a folder inside a git work tree a repository that the outer one ignores. Elsewhere it does nothing. */
export function shieldFromGitClean(folder: string): void {
  const outer = repositoryAround(dirname(folder));
  if (!outer || !existsSync(join(outer.common, "HEAD"))) return;

  // This comes first, or `git add -A` would meanwhile take the folder for a submodule.
  const path = relative(outer.root, join(realPath(dirname(folder)), basename(folder)));
  const rule = `/${path
    .replaceAll(sep, "/")
    .replace(/[\\*?[]/g, "\\$&")
    .replace(/[\r\n]/g, "?")}`;
  const exclude = join(outer.common, "info/exclude");
  const rules = existsSync(exclude) ? readFileSync(exclude, "utf8") : "";
  if (!rules.split(/\r?\n/).includes(rule)) {
    mkdirSync(dirname(exclude), { recursive: true });
    appendFileSync(exclude, `${/[^\n]$/.test(rules) ? "\n" : ""}${rule}\n`);
  }

  const gitDir = join(folder, ".git");
  if (existsSync(join(gitDir, "HEAD"))) return;
  // Without a commit, `git add` would fail on the folder if that rule were ever lost.
  writeObject(gitDir, "tree", "");
  writeAtomically(join(gitDir, "refs/heads/main"), `${writeObject(gitDir, "commit", COMMIT)}\n`);
  writeAtomically(join(gitDir, "HEAD"), "ref: refs/heads/main\n");
}

/** Whether a project has undone that shield, by tracking a file in the folder or by a `!` rule that takes it in. */
export function isSeenByGit(folder: string): boolean {
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const options = { cwd: dirname(folder), env: inheritedEnv() };
  return existsSync(folder) && spawnSync("git", ["check-ignore", "-q", basename(folder)], options).status === 1;
}
