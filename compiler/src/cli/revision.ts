// Reads skills from a git commit. Nothing is checked out, so no filter or hook runs.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join, posix, relative, sep } from "node:path";
import { LIMITS, RsaError } from "@rsa/schemas";
import { filesInMemory, type SkillFiles } from "../1-parse/files.ts";
import { folderOnDisk, type SkillFolder } from "../1-parse/folders.ts";
import { SourceText } from "../diagnostics/source-text.ts";
import { MANIFEST_FILE, realPath } from "../node/disk.ts";

/** A skill that has moved is the one at the revision with which it shares more than this part of its lines. */
const ALIKE = 0.5;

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
  readonly #root: string;
  readonly #commit: string;
  readonly #texts = new Map<string, string | undefined>();
  #paths?: string[];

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
    this.#root = realPath(root);
    this.#commit = commit;
  }

  /** The earlier form of the skill in `dir`, also if its folder has moved. Undefined for a new skill. */
  skillAt(dir: string): SkillFolder | undefined {
    const own = [realPath(dir), dir].map((path) => relative(this.#root, path).replaceAll(sep, "/") || ".");
    const path =
      own.find((folder) => this.#text(posix.join(folder, MANIFEST_FILE)) !== undefined) ?? this.#movedTo(dir);
    return path === undefined ? undefined : this.#folder(path);
  }

  #movedTo(dir: string): string | undefined {
    const linesOf = (text = ""): string[] =>
      text
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean);
    const now = new Set(linesOf(readFileSync(join(dir, MANIFEST_FILE), "utf8")));
    const gone = this.#allPaths().filter(
      (path) => posix.basename(path) === MANIFEST_FILE && !existsSync(join(this.#root, path)),
    );
    const scored = gone.map((path) => {
      const shared = linesOf(this.#text(path)).map(
        (line) => now.has(line) && (/^"?name"?:/.test(line) ? "name" : "line"),
      );
      return { path, score: shared.filter(Boolean).length / shared.length + (shared.includes("name") ? 1 : 0) };
    });
    const [best] = scored.filter(({ score }) => score > ALIKE).sort((a, b) => b.score - a.score);
    return best && posix.dirname(best.path);
  }

  #allPaths(): string[] {
    this.#paths ??= git(this.#root, ["ls-tree", "-r", "-z", "--name-only", this.#commit])?.toString().split("\0") ?? [];
    return this.#paths;
  }

  /** A file's text, through any symbolic links of the commit. */
  #text(path: string): string | undefined {
    if (!this.#texts.has(path)) {
      const isOwn = !path.includes("\n") && !path.startsWith("../");
      const answer = isOwn
        ? git(this.#root, ["cat-file", "--batch", "--follow-symlinks"], `${this.#commit}:${path}\n`)
        : undefined;
      const start = (answer?.indexOf("\n") ?? 0) + 1;
      const isFile = answer && /^[\da-f]+ blob \d+\n$/.test(answer.subarray(0, start).toString());
      this.#texts.set(path, isFile ? new TextDecoder().decode(answer.subarray(start, -1)) : undefined);
    }
    return this.#texts.get(path);
  }

  #folder(path: string): SkillFolder {
    const holding = (name: string): SkillFiles => {
      const text = this.#text(posix.join(path, name));
      return filesInMemory(path, text === undefined ? {} : { [name]: text });
    };
    const files: SkillFiles = {
      inputs: new Set(),
      list: (folder) =>
        this.#allPaths()
          .filter((one) => posix.dirname(one) === posix.join(path, folder))
          .map((one) => posix.basename(one)),
      check: (name) => holding(name).check(name),
      read: (name) => holding(name).read(name),
    };
    const beside = (folder: string): SkillFolder => {
      const other = posix.join(path, folder);
      const earlier = this.#folder(other);
      const isTracked =
        earlier.source instanceof SourceText ||
        this.#allPaths().some((one) => other === "." || one.startsWith(`${other}/`));
      // What the commit does not hold, such as an installed package or a submodule, is taken as it is now.
      return isTracked ? earlier : folderOnDisk(join(this.#root, other));
    };
    return { id: path, file: posix.join(path, MANIFEST_FILE), source: files.read(MANIFEST_FILE), files, beside };
  }
}
