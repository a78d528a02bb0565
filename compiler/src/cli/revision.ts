// Reads skills from a git commit. Nothing is checked out, so no filter or hook runs.

import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join, posix, relative, sep } from "node:path";
import { getOrMake, LIMITS, RsaError } from "@rsa/schemas";
import { filesInMemory, type SkillFiles } from "../1-parse/files.ts";
import { folderOnDisk, type SkillFolder } from "../1-parse/folders.ts";
import { SourceText } from "../diagnostics/source-text.ts";
import { MANIFEST_FILE, realPath } from "../node/disk.ts";

/** A skill that has moved is the one at the revision with which it shares more than this part of its lines. */
const ALIKE = 0.5;

/** Which files beside one that is asked for are read with it, and how many. */
const LIKELY_NEEDED = /\.(md|hbs|yaml|[cm]?js)$/;
const MOST_BESIDE = 200;

/** Undefined if git fails. */
function git(dir: string, args: string[], input?: string): Buffer | undefined {
  // A git hook's variables name the repository relative to a folder that may not be this one.
  const { GIT_DIR: _dir, GIT_WORK_TREE: _tree, GIT_INDEX_FILE: _index, ...env } = process.env;
  const { status, stdout, error } = spawnSync("git", args, {
    cwd: dir,
    env,
    input,
    maxBuffer: 64 * LIMITS.manifestBytes,
  });
  if (error) throw new RsaError("no-revision", `--against needs git, which failed: ${error.message}.`);
  return status === 0 ? stdout : undefined;
}

export class Revision {
  readonly root: string;
  readonly #commit: string;
  readonly #texts = new Map<string, string | undefined>();
  /** The names in each folder of the commit. */
  #folders?: Map<string, Set<string>>;

  /** The revision `name` of the repository that holds the folder `dir`. */
  constructor(dir: string, name: string) {
    const root = git(dir, ["rev-parse", "--show-toplevel"])?.toString().trimEnd();
    if (!root) throw new RsaError("no-revision", `--against needs a git repository, and git finds none at ${dir}.`);
    const commit = git(root, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`])
      ?.toString()
      .trim();
    if (!commit) {
      const mend =
        "Check the name, or fetch it. In GitHub Actions, give actions/checkout `fetch-depth: 0`, and name `origin/BRANCH`.";
      throw new RsaError("no-revision", `The repository at ${root} has no revision ${name}. ${mend}`);
    }
    this.root = realPath(root);
    this.#commit = commit;
  }

  /** The earlier form of the skill in `dir`, also if its folder has moved. Undefined for a new skill. */
  skillAt(dir: string): SkillFolder | undefined {
    const own = [realPath(dir), dir].map((path) => this.#pathOf(path));
    const path =
      own.find((folder) => this.#text(posix.join(folder, MANIFEST_FILE)) !== undefined) ?? this.#movedTo(dir);
    return path === undefined ? undefined : this.#folder(path);
  }

  /** The earlier text of a file on disk. */
  textAt(file: string): string | undefined {
    return this.#text(this.#pathOf(file));
  }

  #pathOf(file: string): string {
    return relative(this.root, file).replaceAll(sep, "/") || ".";
  }

  #movedTo(dir: string): string | undefined {
    const linesOf = (text = ""): string[] =>
      text
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean);
    const now = new Set(linesOf(readFileSync(join(dir, MANIFEST_FILE), "utf8")));
    const gone = [...this.#listing()]
      .flatMap(([folder, names]) => (names.has(MANIFEST_FILE) ? posix.join(folder, MANIFEST_FILE) : []))
      .filter((path) => !existsSync(join(this.root, path)));
    const scored = gone.map((path) => {
      const shared = linesOf(this.#text(path)).map(
        (line) => now.has(line) && (/^"?name"?:/.test(line) ? "name" : "line"),
      );
      return { path, score: shared.filter(Boolean).length / shared.length + (shared.includes("name") ? 1 : 0) };
    });
    const [best] = scored.filter(({ score }) => score > ALIKE).sort((a, b) => b.score - a.score);
    return best && posix.dirname(best.path);
  }

  #listing(): Map<string, Set<string>> {
    if (this.#folders) return this.#folders;
    const folders = new Map<string, Set<string>>();
    const paths = git(this.root, ["ls-tree", "-r", "-t", "-z", "--name-only", this.#commit])?.toString().split("\0");
    for (const path of paths?.filter(Boolean) ?? [])
      getOrMake(folders, posix.dirname(path), () => new Set()).add(posix.basename(path));
    this.#folders = folders;
    return folders;
  }

  /** A file's text, through any symbolic links of the commit. */
  #text(path: string): string | undefined {
    if (!this.#texts.has(path)) this.#fetch(path);
    return this.#texts.get(path);
  }

  /** Starting git takes longer than reading a skill, so each call also reads files beside the one it is for. */
  #fetch(path: string): void {
    this.#texts.set(path, undefined);
    const folder = posix.dirname(path);
    const names = this.#listing().get(folder);
    if (path.startsWith("../") || names?.has(posix.basename(path)) === false) return;
    const beside = [...(names ?? [])].filter((name) => LIKELY_NEEDED.test(name)).slice(0, MOST_BESIDE);
    const paths = [path, ...beside.map((name) => posix.join(folder, name))].filter((one) => !one.includes("\n"));
    const input = paths.map((one) => `${this.#commit}:${one}\n`).join("");
    let rest = git(this.root, ["cat-file", "--batch", "--follow-symlinks"], input) ?? Buffer.alloc(0);
    for (const one of paths) {
      const start = rest.indexOf("\n") + 1;
      // Each answer but "missing" is a line that ends in a size, and then that many bytes.
      const [, kind, size] = /^(?:[\da-f]+ )?(\w+) (\d+)\n$/.exec(rest.subarray(0, start).toString()) ?? [];
      const end = size === undefined ? start : start + Number(size) + 1;
      this.#texts.set(one, kind === "blob" ? new TextDecoder().decode(rest.subarray(start, end - 1)) : undefined);
      rest = rest.subarray(end);
    }
  }

  #folder(path: string): SkillFolder {
    const holding = (name: string): SkillFiles => {
      const text = this.#text(posix.join(path, name));
      return filesInMemory(path, text === undefined ? {} : { [name]: text });
    };
    const files: SkillFiles = {
      inputs: new Set(),
      list: (folder) => [...(this.#listing().get(posix.join(path, folder)) ?? [])],
      check: (name) => holding(name).check(name),
      read: (name) => holding(name).read(name),
    };
    const beside = (folder: string): SkillFolder => {
      const other = posix.join(path, folder);
      const earlier = this.#folder(other);
      const isTracked = earlier.source instanceof SourceText || this.#listing().has(other);
      // What the commit does not hold, such as an installed package or a submodule, is taken as it is now.
      return isTracked ? earlier : folderOnDisk(join(this.root, other));
    };
    return { id: path, file: posix.join(path, MANIFEST_FILE), source: files.read(MANIFEST_FILE), files, beside };
  }
}
